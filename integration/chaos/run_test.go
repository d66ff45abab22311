//go:build slow || chaos

package chaos

import (
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/store"
)

const (
	// momentLimit is how long a fault waits for its moment.
	momentLimit = 40 * time.Second
	// stuckAfter is how long a run may go without a new outcome.
	stuckAfter = 2 * time.Minute
	// sweepLimit is longer than the time between two of the program's sweeps.
	sweepLimit = 6 * time.Minute
)

const justAnswer = "Just answer."

const settings = `
max_concurrent_agents: %d
user_messages_per_minute: 0
daily_budget: {runs: 0}
routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]
`

// A plan is the size of a run. The seed decides the order of its faults, and who is asked what.
type plan struct {
	agents, cap, messages int
	faults                []fault
	// seed gives way to CHAOS_SEED.
	seed uint64
	// engine is needed by the faults that restart it.
	engine *engine
}

type run struct {
	*harness.Fixture
	random  *rand.Rand
	model   *model
	docker  *client.Client
	engine  *engine
	relay   *harness.Relay
	watcher *watcher
	program *harness.Process
	// changed tells of the model, Docker and the clock. Discord has a channel of its own.
	changed chan struct{}

	install, repository string
	// agents have their channels checked, and threads holds the ids of each one's threads.
	agents  []string
	threads map[string][]string
	// unsent is drawn ahead, so that timing cannot change it.
	unsent []plannedMessage
	// jobs counts the ids that were given out, and planned the messages that were sent from unsent.
	jobs, planned int
	// pending holds the messages that had no outcome at the last look.
	pending  []simdiscord.Message
	words    map[string]string
	expected map[string]Expectation
	killed   []time.Time
}

type plannedMessage struct {
	channel, text string
	hasFile       bool
}

func (p plan) execute(t *testing.T) {
	seed := p.seed
	if given := os.Getenv("CHAOS_SEED"); given != "" {
		var err error
		seed, err = strconv.ParseUint(given, 10, 64)
		require.NoError(t, err, "CHAOS_SEED must be a whole number")
	}
	t.Logf("CHAOS_SEED=%d", seed)
	r := p.begin(t, rand.New(rand.NewPCG(seed, 0)))
	began, injected := time.Now(), map[string]int{}
	r.random.Shuffle(len(p.faults), func(i, j int) { p.faults[i], p.faults[j] = p.faults[j], p.faults[i] })
	for i, f := range p.faults {
		// Work keeps pace with the faults, so that each meets a busy queue.
		r.send(p.messages*(i+1)/len(p.faults) - r.planned)
		if !r.awaitOpenAtMost(2 * p.agents) {
			break
		}
		if !f.inject(r) {
			f.name += " (missed its moment)"
		}
		injected[f.name]++
		t.Logf("%s %s", time.Now().Format("15:04:05.000"), f.name)
	}
	assert.True(t, r.awaitOpenAtMost(0), "no message got an outcome for %s", stuckAfter)
	r.awaitLateSweep()
	assert.Zero(t, r.program.Stop(), "the exit code after SIGTERM")

	evidence := r.evidence(p.cap)
	report := Check(evidence)
	t.Logf("CHAOS_SEED=%d took %s\n%s", seed, time.Since(began).Round(time.Second), summary(evidence, report, injected))
	for _, violation := range report.Violations {
		t.Error(violation)
	}
	// Failing every message, or running one at a time, would break no rule.
	assert.GreaterOrEqual(t, report.Messages, p.messages)
	assert.Greater(t, report.Answered, report.Failed)
	assert.Positive(t, report.ToolCalls)
	assert.Greater(t, report.MaxAtWork, 1)
}

func (p plan) begin(t *testing.T, random *rand.Rand) *run {
	r := &run{
		random: random, engine: p.engine, changed: make(chan struct{}, 1),
		threads: map[string][]string{}, words: map[string]string{}, expected: map[string]Expectation{},
	}
	r.model = &model{notify: r.notify, gates: map[string]*gate{}, openAt: map[time.Time]time.Time{}}
	host := harness.NewGitHost(t)
	r.repository = host.Add("app", map[string]string{"README.md": "An app."})
	r.Fixture = harness.NewFixture(t, harness.Options{Script: r.model.script, Settings: fmt.Sprintf(settings, p.cap, host.URL)})
	r.SetVariables("FORGE_TOKEN=" + host.Token)
	var err error
	r.docker, err = client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.docker.Close() })
	r.relay, r.watcher = harness.NewRelay(t), newWatcher(t, r.docker, r.notify)
	r.followInstall()
	r.relay.Open()
	r.program = r.Serve(r.dockerHost())
	for i := range p.agents {
		r.agents = append(r.agents, fmt.Sprintf("agent-%d", i))
		r.NewAgent(r.agents[i], "developer")
		r.newThread(r.agents[i])
	}
	// Faults send a few messages of their own, beyond the plan.
	for range p.messages + 2*len(p.faults) {
		agent := r.agents[random.IntN(p.agents)]
		r.unsent = append(r.unsent, plannedMessage{
			channel: []string{agent, agent, r.threads[agent][0]}[random.IntN(3)],
			text:    []string{justAnswer, toolRequest}[random.IntN(2)], hasFile: random.IntN(10) == 0,
		})
	}
	// The first message may have to wait for an image to be built.
	require.Equal(t, "✅", r.Outcome(r.say(r.agents[0], r.newJob(), justAnswer)))
	return r
}

func (r *run) home() string { return filepath.Join(r.Dir, ".disclaw") }

func (r *run) database() string { return filepath.Join(r.home(), "disclaw.db") }

func (r *run) dockerHost() string { return "DOCKER_HOST=" + r.relay.Host() }

// followInstall opens the database ahead of the program, to learn the label of this run's containers.
func (r *run) followInstall() {
	db, err := store.Open(r.T.Context(), r.database())
	require.NoError(r.T, err)
	defer db.Close()
	r.install, err = db.Install(r.T.Context())
	require.NoError(r.T, err)
	r.watcher.follow(r.install, time.Now())
}

func (r *run) newThread(agent string) string {
	id := r.Discord.Owner().StartThread(agent, agent+" aside").ID
	r.threads[agent] = append(r.threads[agent], id)
	return id
}

func (r *run) newJob() string {
	r.jobs++
	return fmt.Sprintf("job%04d", r.jobs)
}

// newWord returns a word that the model must read before it answers a job.
func (r *run) newWord(job string) string {
	r.words[job] = strings.Replace(job, "job", "word", 1)
	return r.words[job]
}

func (r *run) say(channel, job, text string, options ...simdiscord.SayOption) simdiscord.Message {
	r.pending = append(r.pending, r.Say(channel, job+" is yours. "+text, options...))
	return r.pending[len(r.pending)-1]
}

// send sends the next messages of the plan.
func (r *run) send(count int) {
	for ; count > 0 && len(r.unsent) > 0; count-- {
		job, next := r.newJob(), r.unsent[0]
		var options []simdiscord.SayOption
		if next.hasFile {
			options = append(options, simdiscord.WithFiles(simdiscord.File{Name: r.newWord(job) + ".csv", Data: []byte("a,b")}))
		}
		r.say(next.channel, job, next.text, options...)
		r.unsent, r.planned = r.unsent[1:], r.planned+1
	}
}

// isOver reports whether a message has a final reaction, or is gone.
func (r *run) isOver(message simdiscord.Message) bool {
	now := r.Discord.Message(message.ID)
	reactions := strings.Join(now.Reactions, "")
	return now.ID == "" || reactions != "" && !strings.ContainsAny(reactions, "👀⏳")
}

// open counts the messages that are not over.
func (r *run) open() int {
	r.pending = slices.DeleteFunc(r.pending, r.isOver)
	return len(r.pending)
}

// awaitOpenAtMost waits until no more than so many messages are open. It gives up if the program is stuck.
func (r *run) awaitOpenAtMost(limit int) bool {
	for open := r.open(); open > limit; open = r.open() {
		if !r.awaitWithin(stuckAfter, func() bool { return r.open() < open }) {
			return false
		}
	}
	return true
}

// await waits for a fault's moment, and keeps the agents in work meanwhile.
func (r *run) await(moment func() bool) bool {
	for over := r.after(momentLimit); !over(); {
		if r.awaitWithin(time.Second, moment) {
			return true
		}
		if r.open() == 0 {
			r.send(1)
		}
	}
	return false
}

func (r *run) upTo(d time.Duration) time.Duration { return time.Duration(r.random.Int64N(int64(d))) }

func (r *run) notify() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// after returns a condition that becomes true when d has passed.
func (r *run) after(d time.Duration) func() bool {
	due := time.Now().Add(d)
	time.AfterFunc(d, r.notify)
	return func() bool { return !time.Now().Before(due) }
}

// awaitWithin checks done after each change in Discord, the model or Docker, until limit has passed.
func (r *run) awaitWithin(limit time.Duration, done func() bool) bool {
	for timeout := time.After(limit); ; {
		discordChanged := r.Discord.Changed()
		if done() {
			return true
		}
		select {
		case <-discordChanged:
		case <-r.changed:
		case <-timeout:
			return false
		}
	}
}

// awaitLateSweep comes before a stop. Docker finishes a creation that a killed program had asked for, and
// if that outlasts the next program's first sweep, only its second removes the container.
func (r *run) awaitLateSweep() {
	r.awaitWithin(sweepLimit, func() bool {
		return !slices.ContainsFunc(r.watcher.containers(), func(c Container) bool {
			return c.Started.IsZero() && c.Removed.IsZero() && slices.ContainsFunc(r.killed, func(kill time.Time) bool {
				return c.Created.After(kill) && c.Created.Before(kill.Add(orphanLimit))
			})
		})
	})
}

func (r *run) evidence(limit int) Evidence {
	// The last events may still be on their way.
	r.awaitWithin(orphanLimit, func() bool {
		return !slices.ContainsFunc(r.watcher.containers(), func(c Container) bool { return c.Removed.IsZero() })
	})
	e := Evidence{
		Channels: map[string][]simdiscord.Message{}, Ledgers: map[string][]string{},
		Words: r.words, Expected: r.expected, Containers: r.watcher.containers(), Kills: r.killed, Cap: limit,
	}
	for _, agent := range r.agents {
		ledger, err := os.ReadFile(r.Path(agent, ledgerFile))
		require.True(r.T, err == nil || os.IsNotExist(err), err)
		e.Channels[agent], e.Ledgers[agent] = r.Discord.Messages(agent), strings.Fields(string(ledger))
		for _, thread := range r.threads[agent] {
			e.Channels[agent] = append(e.Channels[agent], r.Discord.Messages(thread)...)
		}
		slices.SortFunc(e.Channels[agent], func(a, b simdiscord.Message) int { return strings.Compare(a.ID, b.ID) })
	}
	r.model.mu.Lock()
	defer r.model.mu.Unlock()
	for _, request := range r.Model.Requests() {
		task := taskOf(request)
		assert.NotEmpty(r.T, task.job, "the model was asked %q in a conversation with no job", request.Prompt())
		hasWord := r.words[task.job] != "" && request.Contains(r.words[task.job])
		e.Requests = append(e.Requests, Request{request.Time, task.agent, task.job, hasWord, r.model.openAt[request.Time]})
	}
	slices.SortFunc(e.Requests, func(a, b Request) int { return a.At.Compare(b.At) })

	db, err := sql.Open("sqlite", r.database())
	require.NoError(r.T, err)
	defer db.Close()
	require.NoError(r.T, db.QueryRowContext(r.T.Context(), "PRAGMA integrity_check").Scan(&e.Integrity))
	return e
}

func summary(e Evidence, r Report, injected map[string]int) string {
	notices := map[string]int{}
	for agent, channel := range e.Channels {
		for _, j := range jobsIn(channel) {
			for _, at := range j.failures {
				text, _ := harness.Split(channel[at].Content)
				notices[fmt.Sprintf("%.50s… (its tool ran: %t)", text, slices.Contains(e.Ledgers[agent], j.id))]++
			}
		}
	}
	var text strings.Builder
	for _, counts := range []map[string]int{injected, notices} {
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(&text, "%4d  %s\n", counts[name], name)
		}
	}
	fmt.Fprintf(&text, "%d messages to %d agents: %d answered, %d failed with a notice, %d ended by an event\n",
		r.Messages, len(e.Channels), r.Answered, r.Failed, r.Ended)
	fmt.Fprintf(&text, "%d jobs met an event, and %d had a word added\n", len(e.Expected), len(e.Words))
	fmt.Fprintf(&text, "%d tool calls, %d model requests, %d containers, at most %d of %d agents at work\n",
		r.ToolCalls, len(e.Requests), len(e.Containers), r.MaxAtWork, e.Cap)
	fmt.Fprintf(&text, "%d kills left %d containers running, for %s at most\n", len(e.Kills), r.Orphans, r.SlowestOrphan.Round(time.Millisecond))
	fmt.Fprintf(&text, "integrity check: %s; violations: %d", e.Integrity, len(r.Violations))
	return text.String()
}
