package budget_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/budget"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var (
	owner  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member"}

	zone = time.FixedZone("+05:45", (5*60+45)*60)
	// Every test begins an hour before midnight, and a day before the month ends.
	tomorrow  = time.Date(2024, time.May, 31, 0, 0, 0, 0, zone)
	nextMonth = tomorrow.AddDate(0, 0, 1)
)

// A rig is the real orchestrator and store, with the agents "one" and "two", on a fake clock.
type rig struct {
	*orchestrator.Orchestrator
	t       *testing.T
	db      *store.Store
	options budget.Options
	chat    *fakeChat
	service *budget.Service
	// prepare, if set, holds up or spoils the start of a box.
	prepare func(agent string) error
	stop    func()
	sent    int
}

func withRig(t *testing.T, options budget.Options, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(tomorrow) - time.Hour)
		db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "disclaw.db"))
		require.NoError(t, err)
		defer func() { require.NoError(t, db.Close()) }()
		options.Store, options.Location = db, zone
		r := &rig{t: t, db: db, options: options, chat: &fakeChat{marks: map[string]store.Mark{}}, stop: func() {}}
		defer func() { r.stop() }()
		for _, name := range []string{"one", "two"} {
			require.NoError(t, db.AddAgent(t.Context(), &store.Agent{Name: name, Profile: "sandboxed", ChannelID: name, State: store.AgentReady}))
		}
		r.restart()
		test(t, r)
	})
}

func (r *rig) restart() {
	r.stop()
	builtin, err := profiles.Builtin()
	require.NoError(r.t, err)
	folders, err := workspace.Open(r.t.TempDir())
	require.NoError(r.t, err)
	r.Orchestrator = orchestrator.New(orchestrator.Options{
		Store: r.db, Engine: fakeEngine{rig: r}, Chat: r.chat, Workspaces: folders, Profiles: builtin,
		Log:           slog.New(slog.NewTextHandler(r.t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
		Access:        orchestrator.Access{Members: []string{member.ID}},
		MaxConcurrent: 4, SilenceLimit: 24 * time.Hour, RunLimit: 24 * time.Hour, AttachAfter: 8000,
	})
	r.service = budget.Plug(r.Orchestrator, r.options)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- r.Run(ctx) }()
	r.stop = func() {
		cancel()
		require.NoError(r.t, <-ended)
	}
	synctest.Wait()
}

// submit sends a message, from the owner unless it says otherwise, and returns its id.
func (r *rig) submit(message orchestrator.Message) string {
	r.sent++
	message.SourceID, message.Place = fmt.Sprint("message-", r.sent), message.Agent
	if message.From.ID == "" {
		message.From = owner
	}
	require.NoError(r.t, r.Submit(r.t.Context(), message))
	synctest.Wait()
	return message.SourceID
}

func (r *rig) say(agent, text string) string {
	return r.submit(orchestrator.Message{Agent: agent, Text: text})
}

// ask returns the mark that a message has as soon as nothing more happens at once.
func (r *rig) ask(agent, text string) store.Mark { return r.mark(r.say(agent, text)) }

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) setBudget(name string, own *store.Budget) {
	agent, err := r.db.AgentNamed(r.t.Context(), name)
	require.NoError(r.t, err)
	agent.Budget = own
	require.NoError(r.t, r.db.UpdateAgent(r.t.Context(), agent))
}

func (r *rig) mark(message string) store.Mark {
	r.chat.Lock()
	defer r.chat.Unlock()
	return r.chat.marks[message]
}

// posts lists the posts that begin with a sign.
func (r *rig) posts(sign string) []orchestrator.Post {
	r.chat.Lock()
	defer r.chat.Unlock()
	return slices.DeleteFunc(slices.Clone(r.chat.posts), func(p orchestrator.Post) bool { return !strings.HasPrefix(p.Text, sign) })
}

func (r *rig) texts(sign string) (texts []string) {
	for _, post := range r.posts(sign) {
		texts = append(texts, post.Text)
	}
	return texts
}

// A fakeEngine is also its Box. It obeys the words of a prompt: a number is a model request of so
// many cached tokens, a duration is a pause, and "$0.5" is the cost.
type fakeEngine struct {
	orchestrator.Engine
	orchestrator.Box
	rig *rig
}

func (e fakeEngine) Prepare(_ context.Context, plan orchestrator.Plan, _ func(string)) (orchestrator.Box, error) {
	if e.rig.prepare != nil {
		return e, e.rig.prepare(plan.Agent)
	}
	return e, nil
}

func (fakeEngine) Session() string { return "session" }
func (fakeEngine) Close() error    { return nil }

func (fakeEngine) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	outcome := orchestrator.Outcome{Kind: orchestrator.Answered, Text: "done"}
	for word := range strings.FieldsSeq(prompt.Text) {
		var usage store.Usage
		if pause, err := time.ParseDuration(word); err == nil {
			time.Sleep(pause)
		} else if _, err := fmt.Sscan(word, &usage.CacheReadTokens); err == nil {
			host.Meter(usage)
		} else {
			_, _ = fmt.Sscanf(word, "$%g", &outcome.CostUSD) // other words mean nothing
		}
		if ctx.Err() != nil {
			return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
		}
	}
	return outcome, nil
}

type fakeChat struct {
	orchestrator.Chat
	sync.Mutex
	posts []orchestrator.Post
	marks map[string]store.Mark
}

func (*fakeChat) Split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\f' })
}
func (*fakeChat) Typing(context.Context, string) error                   { return nil }
func (*fakeChat) SetReaders(context.Context, orchestrator.Channel) error { return nil }

func (c *fakeChat) Put(_ context.Context, post orchestrator.Post) (string, error) {
	c.Lock()
	defer c.Unlock()
	c.posts = append(slices.DeleteFunc(c.posts, func(p orchestrator.Post) bool { return p.Key == post.Key }), post)
	return post.Key, nil
}

func (c *fakeChat) Mark(_ context.Context, _, message string, _, wanted store.Mark) error {
	c.Lock()
	defer c.Unlock()
	c.marks[message] = wanted
	return nil
}
