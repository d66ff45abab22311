//go:build slow || chaos

package chaos

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/web/api"
)

var (
	answered   = Expectation{Reaction: "✅", Answers: 1}
	stopped    = Expectation{Reaction: "⏹️"}
	gone       = Expectation{}
	goneUnseen = Expectation{NeverRuns: true}
)

// event makes a fault of something that a person does. It makes its own moment, by keeping a job at the model.
func event(name string, happen func(*run)) fault {
	return fault{name, func(r *run) bool { happen(r); return true }}
}

var (
	changedOffline = event("edits and deletions while DisClaw is down", func(r *run) { r.changeMessages(true) })
	continueKilled = event("Continue after a kill", func(r *run) {
		r.continueAfter("❌", func(simdiscord.Message) { r.kill(); r.restart() })
	})
	continueLost = event("Continue after a kill that loses the session", func(r *run) {
		r.continueAfter("❌", func(message simdiscord.Message) { r.kill(); r.loseSession(idOf(message)); r.restart() })
	})
	restored = event("backup and restore", (*run).restore)
)

var personEvents = []fault{
	changedOffline, continueKilled, continueLost, restored,
	event("edits and deletions", func(r *run) { r.changeMessages(false) }),
	event("Continue after /stop", func(r *run) {
		r.continueAfter("⏹️", func(message simdiscord.Message) { r.Command(message.ChannelID, "stop", nil) })
	}),
	event("running message deleted", (*run).deleteRunning),
	event("/steer, then a kill", (*run).steer),
	event("cancelled through the API", (*run).cancel),
	event("access taken away", (*run).revoke),
	event("budget used up", (*run).useUpBudget),
	event("agent changed", (*run).changeAgent),
	event("agent made, with a kill", (*run).makeAgent),
	event("agent deleted", (*run).deleteAgent),
	event("schedule, with a kill", (*run).schedule),
	event("delegation, with a kill", (*run).delegate),
}

var pauseEvents = []fault{
	event("edit in a pause, after a tool", func(r *run) {
		paused := r.pauseAfterTool()
		r.edit(paused)
		r.expect(paused, answered)
	}),
	event("/stop in a pause, after a tool", func(r *run) {
		paused := r.pauseAfterTool()
		r.Command(paused.ChannelID, "stop", nil)
		r.expect(paused, stopped)
	}),
}

func idOf(message simdiscord.Message) string { return jobID.FindString(message.Content) }

func (r *run) anyAgent() string { return r.agents[r.random.IntN(len(r.agents))] }

func (r *run) must(what string, done func() bool) {
	r.T.Helper()
	require.True(r.T, r.awaitWithin(stuckAfter, done), "waiting for %s", what)
}

// expect waits for a message's outcome, so that no later fault changes it.
func (r *run) expect(message simdiscord.Message, want Expectation) {
	r.T.Helper()
	r.expected[idOf(message)] = want
	r.must("the outcome of "+idOf(message), func() bool { return r.isOver(message) })
}

// hold sends a job with a tool, and returns once it waits at the model.
func (r *run) hold(channel string, afterTool bool) (simdiscord.Message, *gate) {
	job := r.newJob()
	g := r.model.gateFor(job, afterTool)
	message := r.say(channel, job, toolRequest)
	r.must(job+" to reach the model", g.reached.Load)
	return message, g
}

// enqueue sends a job and waits until it is stored. By then all that happened before in its channel has been handled.
func (r *run) enqueue(channel string) simdiscord.Message {
	return r.awaitStored(r.say(channel, r.newJob(), justAnswer))
}

func (r *run) awaitStored(message simdiscord.Message) simdiscord.Message {
	r.must(idOf(message)+" to be stored", func() bool { return len(r.Discord.Message(message.ID).Reactions) > 0 })
	return message
}

func (r *run) edit(message simdiscord.Message) {
	r.Discord.Owner().Edit(message, message.Content+" Mind "+r.newWord(idOf(message))+".")
}

func (r *run) awaitPost(channel string, accept func(simdiscord.Message) bool) (found simdiscord.Message) {
	r.T.Helper()
	r.must("a post in "+channel, func() bool {
		return slices.ContainsFunc(r.Discord.BotMessages(channel), func(post simdiscord.Message) bool {
			found = post
			return accept(post)
		})
	})
	return found
}

// awaitAnswer is for a job that has no message to react to.
func (r *run) awaitAnswer(channel, job string) {
	r.T.Helper()
	r.awaitPost(channel, func(post simdiscord.Message) bool {
		return strings.Contains(post.Content, answerTo(job)) && !hasButton(post, "Stop")
	})
}

func (r *run) changeMessages(offline bool) {
	agent := r.anyAgent()
	running, g := r.hold(agent, false)
	deleted, edited := r.enqueue(agent), r.enqueue(agent)
	if offline {
		r.kill()
	}
	r.edit(running)
	r.Discord.Owner().Delete(deleted)
	r.edit(edited)
	if offline {
		r.restart()
	}
	r.enqueue(agent)
	g.open()
	r.expect(running, answered)
	r.expect(deleted, goneUnseen)
	r.expect(edited, answered)
}

func (r *run) deleteRunning() {
	agent := r.anyAgent()
	running, _ := r.hold(agent, false)
	r.Discord.Owner().Delete(running)
	r.expect(running, gone)
	r.expect(r.enqueue(agent), answered)
}

// continueAfter works in a new thread, where no other job comes between a job and its Continue.
func (r *run) continueAfter(reaction string, interrupt func(simdiscord.Message)) {
	thread := r.newThread(r.anyAgent())
	message, g := r.hold(thread, true)
	interrupt(message)
	r.expect(message, Expectation{Reaction: reaction, Answers: 1})
	g.open()
	post := r.awaitPost(thread, func(post simdiscord.Message) bool { return hasButton(post, "Continue") })
	r.enqueue(r.anyAgent()) // which shows that the bot is connected
	r.Discord.Owner().Click(post, "Continue")
	r.awaitAnswer(thread, idOf(message))
}

// loseSession removes a job's transcript. A kill has the same effect if it comes before the CLI's first write.
func (r *run) loseSession(job string) {
	r.must("the containers to end", func() bool { return len(r.watcher.running()) == 0 })
	transcripts, err := filepath.Glob(r.Path("*", ".disclaw/home/.claude/projects/*/*.jsonl"))
	require.NoError(r.T, err)
	for _, path := range transcripts {
		text, err := os.ReadFile(path)
		require.NoError(r.T, err)
		if strings.Contains(string(text), job) {
			require.NoError(r.T, os.Remove(path))
		}
	}
}

func (r *run) steer() {
	agent := r.anyAgent()
	running, g := r.hold(agent, false)
	r.Command(agent, "steer", simdiscord.Args{"text": "Mind " + r.newWord(idOf(running))})
	r.kill()
	r.restart()
	g.open()
	r.expect(running, answered)
}

func (r *run) cancel() {
	agent := r.anyAgent()
	running, _ := r.hold(agent, false)
	queued := r.enqueue(agent)
	client, err := api.Connect(r.home())
	require.NoError(r.T, err)
	var queue api.Queue
	require.NoError(r.T, client.Call(r.Context(), http.MethodGet, "/api/v1/queue", nil, &queue))
	for _, job := range slices.Concat(queue.Waiting, queue.Running) {
		if id := jobID.FindString(job.Text); id == idOf(queued) || id == idOf(running) {
			require.NoError(r.T, client.Call(r.Context(), http.MethodPost, fmt.Sprintf("/api/v1/messages/%d/cancel", job.ID), nil, new(api.Message)))
		}
	}
	r.expect(queued, Expectation{Reaction: "⏹️", NeverRuns: true})
	r.expect(running, stopped)
}

func (r *run) revoke() {
	agent := r.anyAgent()
	running, g := r.hold(agent, false)
	job := r.newJob()
	member := r.Discord.AddMember("member-" + job)
	r.Command(harness.Management, "access grant", simdiscord.Args{"user": member.ID})
	queued := r.awaitStored(member.Say(agent, job+" is yours. "+justAnswer))
	r.Command(harness.Management, "access revoke", simdiscord.Args{"user": member.ID})
	g.open()
	r.expect(running, answered)
	r.expect(queued, Expectation{Reaction: "❌", NeverRuns: true})
}

func (r *run) useUpBudget() {
	agent := r.anyAgent()
	running, g := r.hold(agent, false)
	queued := r.enqueue(agent)
	r.Command(agent, "agent-config", simdiscord.Args{"daily-runs": 1})
	g.open()
	r.expect(running, answered)
	r.expect(queued, Expectation{Reaction: "❌", NeverRuns: true})
	r.Command(agent, "agent-config", simdiscord.Args{"reset": "budget"})
}

func (r *run) changeAgent() {
	agent := r.anyAgent()
	running, g := r.hold(agent, false)
	queued := r.enqueue(agent)
	r.Command(agent, "agent-config", simdiscord.Args{"role": "Mind " + r.newWord(idOf(queued))})
	g.open()
	r.expect(running, answered)
	r.expect(queued, answered)
}

// makeAgent writes to an agent as soon as it has a channel, which is while its repository is cloned.
func (r *run) makeAgent() {
	r.enqueue(r.anyAgent())
	agent := fmt.Sprintf("agent-%d", 1000+r.jobs)
	r.Discord.Owner().Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "repo": r.repository})
	r.must("the channel of "+agent, func() bool { _, exists := r.Discord.Channel(agent); return exists })
	message := r.say(agent, r.newJob(), justAnswer)
	r.kill()
	r.restart()
	r.agents = append(r.agents, agent)
	r.expect(message, answered)
}

func (r *run) deleteAgent() {
	r.enqueue(r.anyAgent())
	agent := fmt.Sprintf("agent-%d", 1000+r.jobs)
	r.NewAgent(agent, "developer")
	running, _ := r.hold(agent, false)
	queued := r.enqueue(agent)
	r.Discord.Owner().Click(r.Command(harness.Management, "delete-agent", simdiscord.Args{"name": agent}).Message, "Delete")
	r.expect(running, gone)
	r.expect(queued, goneUnseen)
}

func (r *run) schedule() {
	agent := r.anyAgent()
	r.enqueue(agent)
	job := r.newJob()
	r.Command(agent, "schedule add", simdiscord.Args{"when": "in 1s", "prompt": job + " is yours."})
	r.crashWhen(r.after(r.upTo(2 * time.Second)))
	r.expected[job] = Expectation{Answers: 1}
	r.awaitAnswer(agent, job)
}

// delegate kills the program while the other agent works. That job is answered once in each channel.
func (r *run) delegate() {
	lead, other := r.agents[0], r.agents[1]
	r.enqueue(lead)
	r.Command(lead, "agent-config", simdiscord.Args{"link": other})
	job := r.newJob()
	g := r.model.gateFor(job, false)
	r.expect(r.say(lead, r.newJob(), "Have "+other+" do "+job+"."), answered)
	r.must(job+" to reach the model", g.reached.Load)
	r.kill()
	r.restart()
	g.open()
	r.expected[job] = Expectation{Answers: 2}
	r.awaitAnswer(lead, job)
}

// pauseAfterTool returns a message that has called its tool, and then met the usage limit.
func (r *run) pauseAfterTool() simdiscord.Message {
	thread := r.newThread(r.anyAgent())
	message, g := r.hold(thread, true)
	r.model.limitUsage(limitLasts)
	g.open()
	r.awaitPost(thread, func(post simdiscord.Message) bool { return strings.Contains(post.Content, "usage limit") })
	return message
}

// restore moves to a new installation with messages in the queue, and accepts the offers to run them.
func (r *run) restore() {
	r.awaitLateSweep()
	r.enqueue(r.anyAgent())
	require.Zero(r.T, r.program.Stop())
	backup := filepath.Join(r.T.TempDir(), "backup.tar.gz")
	require.Zero(r.T, r.Launch([]string{"backup", backup}).Wait())
	require.NoError(r.T, os.RemoveAll(r.home()))
	r.Workspaces = r.T.TempDir()
	r.send(1)
	require.Zero(r.T, r.Launch([]string{"restore", backup}).Wait())
	r.followInstall()
	sessions := r.Discord.Identifies()
	r.program = r.Launch([]string{"serve"}, r.dockerHost())
	r.must("the bot to connect", func() bool { return r.Discord.Identifies() > sessions && r.Discord.Connected() })

	clicked := map[string]bool{}
	r.must("the offered messages to run", func() bool {
		for _, message := range r.pending {
			for _, post := range r.Discord.BotMessages(message.ChannelID) {
				if hasButton(post, "Run them") && !clicked[post.ID] {
					clicked[post.ID] = true
					r.Discord.Owner().Click(post, "Run them")
				}
			}
		}
		return r.open() == 0
	})
}
