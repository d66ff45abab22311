package orchestrator_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// TestEveryEventInEveryState reads the table in the manual, and brings about each of its cells.
func TestEveryEventInEveryState(t *testing.T) {
	columns, rows := readStateTable(t)
	require.ElementsMatch(t, slices.Collect(maps.Keys(events)), slices.Collect(maps.Keys(rows)), "each event has a row")
	var named []string
	var stored []store.MessageState
	for _, state := range states {
		named, stored = append(named, state.column), append(stored, state.stored)
	}
	require.Equal(t, slices.Compact(named), columns, "each state has a column")
	source, err := os.ReadFile("../store/queue.go")
	require.NoError(t, err)
	declared := regexp.MustCompile(`MessageState = "(\w+)"`).FindAllSubmatch(source, -1)
	require.NotEmpty(t, declared)
	for _, match := range declared {
		require.Contains(t, stored, store.MessageState(match[1]), "each stored state is reached")
	}

	for event, cells := range rows {
		require.Len(t, cells, len(columns), event)
		for _, state := range states {
			outcome := cells[slices.Index(columns, state.column)]
			require.Contains(t, outcomes, outcome, "%s when %s", event, state.column)
			t.Run(event+" when "+state.column+" is "+string(state.stored), func(t *testing.T) {
				withFixture(t, func(t *testing.T, r *fixture) {
					c := newCell(r)
					state.reach(c)
					c.pass(3 * time.Second)
					require.Equal(t, state.stored, c.stored().State)
					c.before, c.postsBefore = c.stored(), c.chat.in("#scout")
					events[event](c)
					c.pass(3 * time.Second)
					outcomes[outcome](c)
					c.requireAtRest()
				})
			})
		}
	}
}

func TestAStopButtonFromBeforeARestoreDoesNotStopTheNewRun(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		c := newCell(r)
		c.run()
		c.pass(3 * time.Second)
		c.restartOnCopy(c.restore)
		c.pass(3 * time.Second)
		old, offer := c.chat.in("#scout")[0], c.chat.in("#scout")[1]
		c.must(c.click(owner, offer, "Run them"))
		c.pass(3 * time.Second)
		require.ErrorIs(t, c.click(owner, old, "Stop"), orchestrator.ErrStale)
		require.Equal(t, store.Running, c.stored().State)

		posts := c.chat.in("#scout")
		c.must(c.click(owner, posts[len(posts)-1], "Stop"))
		require.Equal(t, store.Cancelled, c.stored().State)
	})
}

func readStateTable(t *testing.T) (columns []string, rows map[string][]string) {
	manual, err := os.ReadFile("../docs/reliability.md")
	require.NoError(t, err)
	_, table, found := strings.Cut(strings.ReplaceAll(string(manual), "\r\n", "\n"), "\n| Event |")
	require.True(t, found)
	table, _, _ = strings.Cut(table, "\n\n")
	cells := func(line string) []string { return strings.Split(strings.Trim(line, "| "), " | ") }
	lines, rows := strings.Split(table, "\n"), map[string][]string{}
	for _, line := range lines[2:] {
		rows[cells(line)[0]] = cells(line)[1:]
	}
	return cells(lines[0]), rows
}

var states = []struct {
	column string
	stored store.MessageState
	reach  func(*cell)
}{
	{"Cloning", store.Queued, func(c *cell) {
		command, cancel := context.WithTimeout(c.t.Context(), time.Second)
		defer cancel()
		_, err := c.NewAgent(command, owner, orchestrator.AgentRequest{Name: "scout", Repository: "https://example.com/project.git"})
		require.ErrorContains(c.t, err, "not cloned yet")
		c.send(time.Now())
	}},
	{"Offered", store.Offered, func(c *cell) { c.makeAgent("scout"); c.send(time.Now().Add(-48 * time.Hour)) }},
	{"Queued", store.Queued, func(c *cell) { c.makeAgent("scout"); c.say("scout", "ahead"); c.send(time.Now()) }},
	{"Paused", store.Queued, func(c *cell) {
		c.makeAgent("scout")
		c.makeAgent("other")
		c.fail(orchestrator.Limited)
		c.say("other", "ahead")
		c.send(time.Now())
	}},
	{"Running", store.Running, func(c *cell) { c.run() }},
	{"Used a tool", store.Running, func(c *cell) { c.usesTool = true; c.run() }},
	{"Asking", store.Running, func(c *cell) { c.usesTool, c.asks = true, true; c.run() }},
	{"Retrying", store.Queued, func(c *cell) { c.fail(orchestrator.Overloaded); c.run() }},
	{"Partly done", store.Queued, func(c *cell) { c.usesTool = true; c.fail(orchestrator.Limited); c.run() }},
	{"Finished", store.Answered, func(c *cell) { c.release(); c.run() }},
	{"Finished", store.Failed, func(c *cell) {
		c.release()
		c.failure.Store(&failure{orchestrator.Rejected, time.Now().Add(time.Second)})
		c.run()
	}},
	{"Finished", store.Refused, func(c *cell) { c.refuses = true; c.run() }},
	{"Finished", store.Cancelled, func(c *cell) { c.run(); c.must(c.Stop(c.t.Context(), owner, c.agent("scout"))) }},
}

var events = map[string]func(*cell){
	"You edit it":   func(c *cell) { c.must(c.Edit(c.t.Context(), subject, editedText)) },
	"You delete it": func(c *cell) { c.must(c.CancelDeleted(c.t.Context(), subject)) },
	"You write again": func(c *cell) {
		next := c.messageFrom(stranger, "scout", addedText)
		next.SourceID = "next"
		c.submit(next)
	},
	"`/stop`": func(c *cell) {
		if _, err := c.StopIn(c.t.Context(), owner, c.agent("scout"), "#scout"); err != nil {
			require.ErrorContains(c.t, err, "Nothing is running")
		}
	},
	"`/stop` elsewhere": func(c *cell) {
		_, err := c.StopIn(c.t.Context(), owner, c.agent("scout"), "thread")
		require.ErrorContains(c.t, err, "Nothing is running")
	},
	"`/stop agent:`": func(c *cell) {
		if err := c.Stop(c.t.Context(), owner, c.agent("scout")); err != nil {
			require.ErrorContains(c.t, err, "Nothing is running")
		}
	},
	"`/steer`": func(c *cell) {
		addition := c.message("scout", addedText)
		addition.Origin = store.FromCommand
		_, err := c.Steer(c.t.Context(), addition)
		c.must(err)
	},
	"**Cancel**": func(c *cell) {
		c.must(c.Cancel(c.t.Context(), subject, orchestrator.StoppedBy(orchestrator.Operator())))
	},
	"Usage limit": func(c *cell) { c.fail(orchestrator.Limited) },
	"Crash":       func(c *cell) { c.restartOnCopy(os.Rename) },
	"Restore": func(c *cell) {
		c.restartOnCopy(c.restore)
		if c.before.Began && !c.before.State.Finished() {
			kept := slices.DeleteFunc(slices.Clone(c.postsBefore), func(post store.Content) bool { return strings.Contains(post.Text, "partly done") })
			c.untouched = len(kept)
			c.pass(3 * time.Second)
			require.Equal(c.t, kept, c.chat.in("#scout")[:len(kept)])
		}
	},
	"Agent changed": func(c *cell) {
		_, err := c.opts.Store.ChangeAgent(c.t.Context(), c.agent("scout").ID, func(agent *store.Agent) { agent.Model = newModel })
		c.must(err)
	},
	"Agent deleted": func(c *cell) {
		ctx := c.t.Context()
		agent, err := c.opts.Store.ChangeAgent(ctx, c.agent("scout").ID, func(agent *store.Agent) { agent.State = store.AgentDeleting })
		c.must(err)
		if err := c.Stop(ctx, owner, agent); err != nil {
			require.ErrorContains(c.t, err, "Nothing is running")
		}
		c.must(c.WithLock(ctx, agent, func() error { return c.opts.Store.EraseAgent(ctx, agent) }))
	},
	"Access revoked": func(c *cell) { require.Equal(c.t, 1, c.revoke(owner, orchestrator.Permit{Who: stranger.ID})) },
}

// Each outcome lets the message go on to its end, and checks what the person and the agent have seen.
var outcomes = map[string]func(*cell){
	"runs": func(c *cell) { c.requireAnswered() },
	"runs again": func(c *cell) {
		c.requireAnswered()
		require.Equal(c.t, []string{sentText, sentText}, c.engine.asked())
	},
	"new text": func(c *cell) {
		c.requireAnswered()
		require.Equal(c.t, editedText, c.lastTurn().Text)
	},
	"corrected": func(c *cell) {
		c.requireAnswered()
		require.Equal(c.t, []string{"I have corrected my message. It now reads:\n\n" + editedText}, c.additions())
	},
	"added": func(c *cell) {
		c.requireAnswered()
		require.Equal(c.t, []string{addedText}, c.additions())
		require.NotContains(c.t, c.engine.asked(), addedText)
	},
	"queued": func(c *cell) {
		if !c.before.State.Finished() {
			c.requireAnswered()
		}
		c.finish()
		require.Contains(c.t, c.chat.texts("#scout"), "re: "+addedText)
		require.True(c.t, c.before.State == store.Offered || c.lastTurn().Text == addedText, "it runs last")
	},
	"the answer": func(c *cell) {
		require.Equal(c.t, store.ReactionDone, c.chat.reactionOn("next"))
		c.requireAnswered()
		require.Equal(c.t, addedText, c.heard)
		require.NotContains(c.t, c.engine.asked(), addedText)
	},
	"waits": func(c *cell) {
		c.proceed()
		require.Equal(c.t, store.ReactionWaiting, c.chat.reactionOn(subject))
		require.Contains(c.t, c.shown("#scout"), "usage limit is reached")
		c.requireAnswered()
	},
	"offered": func(c *cell) {
		require.Equal(c.t, store.Offered, c.stored().State)
		require.Contains(c.t, c.shown("#scout"), "held back")
		c.requireAnswered()
	},
	"old settings": func(c *cell) {
		c.requireAnswered()
		require.NotEqual(c.t, newModel, c.lastTurn().Model)
	},
	"new settings": func(c *cell) {
		c.requireAnswered()
		require.Equal(c.t, newModel, c.lastTurn().Model)
	},
	"dropped": func(c *cell) {
		require.Equal(c.t, store.ReactionStopped, c.chat.reactionOn(subject))
		c.finish()
		require.NotContains(c.t, c.engine.asked(), sentText)
		require.Empty(c.t, c.stored().Text)
	},
	"stopped": func(c *cell) { c.requireEnded(store.ReactionStopped, "⏹️ Stopped", c.usesTool) },
	"failed":  func(c *cell) { c.requireEnded(store.ReactionFailed, "❌ Interrupted", false) },
	"refused": func(c *cell) {
		c.finish()
		if c.before.Began {
			c.requireEnded(store.ReactionFailed, "❌ This did not go on, because your access was revoked", c.usesTool)
			return
		}
		require.Equal(c.t, store.ReactionFailed, c.chat.reactionOn(subject))
		require.Contains(c.t, c.shown("#scout"), "did not run, because your access was revoked")
		require.NotContains(c.t, c.engine.asked(), sentText)
	},
	"erased": func(c *cell) {
		asked := c.engine.asked()
		c.release()
		c.pass(time.Hour)
		require.Equal(c.t, slices.Contains(asked, sentText), c.before.Began)
		require.NotContains(c.t, c.engine.asked()[len(asked):], sentText)
		_, err := c.opts.Store.MessageFrom(c.t.Context(), subject)
		require.ErrorIs(c.t, err, store.ErrNotFound)
	},
	"–": func(c *cell) {
		reaction := c.chat.reactionOn(subject)
		c.finish()
		require.Equal(c.t, c.before, c.stored())
		require.Equal(c.t, c.postsBefore, c.chat.in("#scout"))
		require.Equal(c.t, c.before.ShownReaction, reaction)
	},
}

const (
	subject                         = "the message"
	sentText, editedText, addedText = "look into it", "look into that", "SQLite"
	findings, conclusion            = "Here is what I found.", "That is all."
	newModel                        = "opus"
)

// A failure is how every turn ends until a time.
type failure struct {
	kind  orchestrator.OutcomeKind
	until time.Time
}

// A cell is one message of a member's, and an agent that holds every turn open until it is released.
type cell struct {
	*fixture
	usesTool, asks, refuses bool
	failure                 atomic.Pointer[failure]
	released                chan struct{}
	release                 func()
	toolCalls, untouched    int
	heard                   string
	// before and postsBefore are as the event found them.
	before      store.Message
	postsBefore []store.Content
}

func newCell(r *fixture) *cell {
	c := &cell{fixture: r, released: make(chan struct{})}
	c.release = sync.OnceFunc(func() { close(c.released) })
	r.opts.Streaming, r.opts.Engine, r.engine.script = true, slowCloner{r.engine, c}, c.play
	r.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{BeforeReceipt: offerUndo, BeforeRun: func(_ context.Context, run *orchestrator.Run) error {
		if c.refuses && run.Message.SourceID == subject {
			return orchestrator.Problem("Not today.")
		}
		return nil
	}}}}
	r.start()
	r.grant(orchestrator.Permit{Who: stranger.ID})
	return c
}

// A slowCloner ends a clone only when its cell is released.
type slowCloner struct {
	*fakeEngine
	cell *cell
}

func (e slowCloner) Clone(ctx context.Context, _ orchestrator.Plan, _ string) (orchestrator.Cloned, error) {
	return orchestrator.Cloned{}, e.cell.await(ctx)
}

func (c *cell) await(ctx context.Context) error {
	select {
	case <-c.released:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (c *cell) play(ctx context.Context, t turn) orchestrator.Outcome {
	said, answer := "", "re: "+t.Text
	if t.Text == sentText || t.Text == editedText {
		said, answer = findings+"\n\n", conclusion
		t.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: findings})
		if c.usesTool && !t.Decide(ctx, orchestrator.Action{Name: "Write"}).Refused {
			c.toolCalls++
		}
		if c.asks {
			heard, _ := t.Ask(ctx, whichDatabase)
			c.heard = heard.Text
		}
	} else if strings.HasPrefix(t.Text, "Continue") {
		answer = conclusion
	}
	if c.failure.Load() == nil && c.await(ctx) != nil || ctx.Err() != nil {
		return orchestrator.Outcome{Kind: orchestrator.Interrupted}
	}
	if f := c.failure.Load(); f != nil && time.Now().Before(f.until) {
		return orchestrator.Outcome{Kind: f.kind, RetryAt: f.until}
	}
	t.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: said + answer})
	return answered(answer)
}

func (c *cell) must(err error) {
	c.t.Helper()
	require.NoError(c.t, err)
}

func (c *cell) fail(kind orchestrator.OutcomeKind) {
	c.failure.Store(&failure{kind, time.Now().Add(10 * time.Minute)})
}

func (c *cell) makeAgent(name string) {
	_, err := c.NewAgent(c.t.Context(), owner, orchestrator.AgentRequest{Name: name, Profile: "sandboxed"})
	c.must(err)
}

func (c *cell) send(at time.Time) {
	message := c.messageFrom(stranger, "scout", sentText)
	message.SourceID, message.SentAt = subject, at
	c.submit(message)
}

func (c *cell) run() {
	c.makeAgent("scout")
	c.send(time.Now())
}

func (c *cell) stored() store.Message {
	message, err := c.opts.Store.MessageFrom(c.t.Context(), subject)
	c.must(err)
	return message
}

// restartOnCopy goes on from the database and the chat of this moment, so nothing that the old process does later counts.
func (c *cell) restartOnCopy(install func(snapshot, path string) error) {
	snapshot, _, err := store.Snapshot(c.t.Context(), c.database)
	c.must(err)
	chat := &fakeChat{}
	c.chat.set(func(old *fakeChat) {
		chat.posts, chat.created, chat.reactions, chat.channels = slices.Clone(old.posts), old.created, maps.Clone(old.reactions), old.channels
	})
	c.stop()
	path := filepath.Join(c.t.TempDir(), "disclaw.db")
	c.must(install(snapshot, path))
	db, err := store.Open(c.t.Context(), path)
	c.must(err)
	c.t.Cleanup(func() { c.must(db.Close()) })
	c.opts.Store, c.opts.Chat, c.chat = db, chat, chat
	c.start()
	c.pass(0)
}

func (c *cell) restore(snapshot, path string) error {
	file, err := os.Open(snapshot)
	c.must(err)
	defer file.Close()
	restoration, err := store.BeginRestore(c.t.Context(), path)
	c.must(err)
	defer restoration.Close()
	_, err = restoration.Stage(c.t.Context(), file)
	c.must(err)
	return restoration.Commit()
}

// proceed does what the message waits for, unless that is time.
func (c *cell) proceed() {
	c.release()
	for _, post := range c.chat.in("#scout") {
		for _, button := range post.Buttons {
			if button.Label == "Run them" && c.stored().State == store.Offered || button.Label == whichDatabase.Options[0].Label && c.stored().State == store.Running {
				c.must(c.click(owner, post, button.Label))
			}
		}
	}
	c.pass(time.Minute)
}

func (c *cell) finish() {
	c.proceed()
	c.pass(time.Hour)
}

func (c *cell) lastTurn() (last turn) {
	for _, t := range c.engine.turns {
		if t.Agent == "scout" {
			last = t
		}
	}
	return last
}

// posts are those in the agent's channel, without the drafts that a restore has to leave as they are.
func (c *cell) posts() []store.Content { return c.chat.in("#scout")[c.untouched:] }

func (c *cell) count(text string) (count int) {
	for _, post := range c.posts() {
		count += strings.Count(post.Text, text)
	}
	return count
}

// additions are what the message's last run was told besides its prompt.
func (c *cell) additions() []string {
	added := slices.Clone(c.engine.steered)
	for _, part := range c.lastTurn().Parts {
		added = append(added, part.Text)
	}
	return added
}

func (c *cell) requireAnswered() {
	c.finish()
	require.Equal(c.t, store.ReactionDone, c.chat.reactionOn(subject))
	require.Equal(c.t, 1, c.count(findings), c.shown("#scout"))
	require.Equal(c.t, 1, c.count(conclusion), c.shown("#scout"))
}

// requireEnded checks that a message which ran has ended already, and has kept all that it had.
func (c *cell) requireEnded(reaction store.Reaction, why string, canUndo bool) {
	require.Equal(c.t, reaction, c.chat.reactionOn(subject))
	asked := c.engine.asked()
	c.finish()
	require.Equal(c.t, asked, c.engine.asked(), "it does not go on later")
	require.Equal(c.t, sentText, c.stored().Text)
	require.Equal(c.t, 1, c.count(findings), c.shown("#scout"))

	posts := c.chat.in("#scout")
	at := slices.IndexFunc(posts, func(post store.Content) bool { return strings.HasPrefix(post.Text, why) })
	require.GreaterOrEqual(c.t, at, 0, c.shown("#scout"))
	require.Contains(c.t, posts[at].Footer, "tokens")
	require.Equal(c.t, "Continue", posts[at].Buttons[0].Label)
	if canUndo {
		require.Contains(c.t, posts[at].Footer, "1 file changed")
		require.Equal(c.t, "Undo", posts[at].Buttons[1].Label)
	}
}

// requireAtRest checks what holds at the end of every cell.
func (c *cell) requireAtRest() {
	backlog, err := c.opts.Store.Backlog(c.t.Context())
	c.must(err)
	require.Zero(c.t, backlog)
	require.LessOrEqual(c.t, c.toolCalls, 1)
	if _, err := c.AgentNamed(c.t.Context(), "scout"); err != nil {
		return // its channel goes with it
	}
	require.NotContains(c.t, c.shown("#scout"), "partly done")
	for _, post := range c.posts() {
		require.False(c.t, slices.ContainsFunc(post.Buttons, func(b store.Button) bool { return b.Label == "Stop" }), "a status line is left: %+v", post)
	}
}
