package checkpoint

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A fixture calls the hooks as the orchestrator would.
type fixture struct {
	*Service
	t     *testing.T
	agent store.Agent
	// task and channelID say where the turns run.
	task      store.Task
	channelID string
}

func (f fixture) tree() agentTree { return agentTree{f.agent, f.task} }

func (f fixture) message(id int64) store.Message {
	return store.Message{ID: id, Tree: f.tree().id(), ChannelID: f.channelID, Conversation: f.channelID}
}

func newFixture(t *testing.T) fixture {
	db, err := store.Open(t.Context(), simcore.Database(t))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	f := fixture{t: t, channelID: "here", agent: store.Agent{Name: "scout", Profile: "developer", State: store.AgentReady, CreatedAt: time.Now()}}
	f.Service = Plug(orchestrator.New(orchestrator.Options{}), Options{Store: db, Dir: t.TempDir(), WorkspacesRoot: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, db.AddAgent(t.Context(), &f.agent))
	require.NoError(t, os.Mkdir(f.workspace(f.agent), 0o700))
	return f
}

// run writes files, given as name and text in turn, for the message with this id.
func (f fixture) run(messageID int64, files ...string) (receipt orchestrator.Receipt) {
	ctx, run := f.t.Context(), &orchestrator.Run{Agent: f.agent, Task: f.task, Message: f.message(messageID), Log: f.opts.Log}
	f.beginTurn(ctx, run, &orchestrator.Prompt{})
	require.Zero(f.t, f.awaitCheckpoint(ctx, run, orchestrator.Action{}))
	for ; len(files) > 0; files = files[2:] {
		name := filepath.Join(f.workspace(f.agent), files[0])
		require.NoError(f.t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(f.t, os.WriteFile(name, []byte(files[1]), 0o600))
	}
	f.countChanges(ctx, run, &receipt)
	f.endTurn(ctx, run, orchestrator.Outcome{})
	return receipt
}

func (f fixture) kept() []store.Checkpoint {
	checkpoints, err := f.store.Checkpoints(f.t.Context(), f.tree().id())
	require.NoError(f.t, err)
	return checkpoints
}

func (f fixture) lastDiff() store.Content {
	content, err := f.diff(f.tree(), f.kept()[0])
	require.NoError(f.t, err)
	return render.Worded(content)
}

func TestAPausedMessageIsOneTurnAndOneWithoutChangesIsNone(t *testing.T) {
	f := newFixture(t)
	require.Equal(t, []string{"1 file changed"}, f.run(1, "a", "first").Notes)
	require.Equal(t, []string{"2 files changed"}, f.run(1, "b", "second").Notes)
	require.Zero(t, f.run(2, "node_modules/c", "ignored"))
	require.Len(t, f.kept(), 1)
}

func TestARunGoesOnWithoutACheckpointAndSaysSo(t *testing.T) {
	f := newFixture(t)
	tooLarge := orchestrator.Receipt{Notes: []string{"Cannot be undone: the workspace is too large for a checkpoint"}}
	require.Equal(t, tooLarge, f.run(1, ".gitignore", strings.Repeat("rule\n", 6000)), "by its end")
	require.Equal(t, tooLarge, f.run(2, ".gitignore", ""), "at its start")
	require.NoError(t, os.RemoveAll(f.workspace(f.agent)))
	require.Equal(t, orchestrator.Receipt{Notes: []string{"Cannot be undone: the checkpoint failed"}}, f.run(3, "a", "text"))
	require.Empty(t, f.kept())
}

func TestTheOldestCheckpointsMakeRoom(t *testing.T) {
	const size = 100_000
	f := newFixture(t)
	for id := range int64(6) {
		f.run(id, "data", rand.Text()+strings.Repeat("x", size))
	}
	all := f.kept()
	require.NoError(t, f.prune(t.Context(), f.tree(), 4, 100*size))
	require.Equal(t, all[:4], f.kept())
	require.NoError(t, f.prune(t.Context(), f.tree(), 4, 3.5*size))
	require.Equal(t, all[:2], f.kept())
	require.NoError(t, f.prune(t.Context(), f.tree(), 4, 1))
	require.Equal(t, all[:1], f.kept())
	require.Len(t, f.lastDiff().Files, 1)
	_, err := f.diff(f.tree(), all[2])
	require.ErrorIs(t, err, errGone)
}

func TestADiffHidesSecretsAndCannotLeaveItsFence(t *testing.T) {
	f := newFixture(t)
	f.run(1, ".env", "KEY=secret\n-- a/x\n")
	f.run(2, ".env", "KEY=secret\n++ b/x\nsecret", "a/.ENV.local", "secret", "b", "", "c", "shown\n", "prod.env", "secret\n")
	text := f.lastDiff().Text
	require.NotRegexp(t, `(?m)secret$`, text)
	require.Equal(t, 3, strings.Count(text, "Not shown"), text)
	require.Contains(t, text, "File b added\n--- /dev/null\n+++ b/c\n@@ -0,0 +1 @@\n+shown\n")

	f.run(3, "c", "```\n@everyone")
	require.NotContains(t, f.lastDiff().Text, "everyone")
	require.Contains(t, string(f.lastDiff().Files[0].Data), "+```\n+@everyone")

	var many []string
	for range 100 {
		many = append(many, strings.Repeat("n", 150)+rand.Text(), "text")
	}
	f.run(4, many...)
	require.Contains(t, f.lastDiff().Text, "and 98 more")
	require.Less(t, notice.Length(f.lastDiff().Text), 1800)
}

func TestOnlySessionsThatSawATurnAreToldOfItsUndo(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	for _, channelID := range []string{"earlier", "own", "later"} {
		require.NoError(t, f.store.AddMessage(ctx, &store.Message{
			SourceID: channelID, AgentID: f.agent.ID, Conversation: channelID, ChannelID: channelID, SentAt: time.Now(), AdmittedAt: time.Now(), State: store.Queued,
		}, store.Reply{}, nil))
		message, _, err := f.store.Claim(ctx, time.Now(), nil)
		require.NoError(t, err)
		require.NoError(t, f.store.BeginRun(ctx, message, &store.Run{StartedAt: time.Now()}, "session-"+channelID))
		require.NoError(t, f.store.End(ctx, store.Ending{Transition: store.Answer, Message: message}))
	}
	for range 12 {
		require.NoError(t, f.store.BeginUndo(ctx, &store.Checkpoint{Key: rand.Text(), AgentID: f.agent.ID, Tree: f.agent.Tree(), MessageID: 2, ChannelID: "own"}, "undone"))
	}
	require.NoError(t, f.store.ForgetSession(ctx, f.agent.ID, "own"))
	for conversation, want := range map[string]int{"earlier": 0, "own": 0, "later": 10} {
		notes, err := f.store.UndoNotes(ctx, f.agent.ID, conversation)
		require.NoError(t, err)
		require.Len(t, notes, want, conversation)
	}
}

func TestOnlyACallThatMayWriteWaitsForTheCheckpoint(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	read := orchestrator.Action{Kind: orchestrator.UseTool, Name: "Read"}
	givenUp, giveUp := context.WithCancel(ctx)
	giveUp()
	begin := func(id int64, setup orchestrator.Setup, prompt orchestrator.Prompt) *orchestrator.Run {
		run := &orchestrator.Run{Agent: f.agent, Profile: &profiles.Profile{}, Setup: setup, Message: f.message(id), Log: f.opts.Log}
		f.beginTurn(ctx, run, &prompt)
		return run
	}

	snaps := f.lock(f.tree()) // which holds up every snapshot
	plain := begin(1, orchestrator.Setup{}, orchestrator.Prompt{})
	hooked := begin(2, orchestrator.Setup{Trusted: true}, orchestrator.Prompt{})
	command := begin(3, orchestrator.Setup{}, orchestrator.Prompt{IsCommand: true})
	resumed := begin(4, orchestrator.Setup{}, orchestrator.Prompt{})
	resumed.Message.CalledTool = true
	require.True(t, f.awaitCheckpoint(givenUp, resumed, read).Refused)
	require.Zero(t, f.awaitCheckpoint(givenUp, plain, read))
	require.True(t, f.awaitCheckpoint(givenUp, plain, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Bash"}).Refused)
	require.True(t, f.awaitCheckpoint(givenUp, hooked, read).Refused)
	require.True(t, f.awaitCheckpoint(givenUp, command, read).Refused)
	snaps.mu.Unlock()
	f.endTurn(ctx, resumed, orchestrator.Outcome{})
	f.endTurn(ctx, hooked, orchestrator.Outcome{})
	f.endTurn(ctx, command, orchestrator.Outcome{})

	var receipt orchestrator.Receipt
	require.NoError(t, os.WriteFile(filepath.Join(f.workspace(f.agent), "by-hand"), nil, 0o600))
	f.countChanges(ctx, plain, &receipt)
	f.endTurn(ctx, plain, orchestrator.Outcome{})
	require.Zero(t, receipt, "a turn that only read has changed nothing")
	require.Empty(t, f.kept())
}
