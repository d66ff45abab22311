//go:build bench && linux

package bench_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestUndo(t *testing.T) {
	measureGrowth(t, undoAndDelete, "Undo", "Undo with every path in the way", "Delete an agent")
}

// undoAndDelete takes one sample of each measure, with the real orchestrator, store and features.
func undoAndDelete(t *testing.T, files int, into []costs) {
	ctx, stop := context.WithCancel(t.Context())
	root, db, by := t.TempDir(), simcore.Store(t), orchestrator.Operator()
	agent := store.Agent{Name: "scout", Profile: "sandboxed", State: store.AgentReady}
	require.NoError(t, db.AddAgent(ctx, &agent))
	eachFile := func(change func(name string, i int) error) {
		for i := range files {
			assert.NoError(t, change(filepath.Join(root, agent.Name, fmt.Sprint(i/100), fmt.Sprint(i)), i))
		}
	}
	eachFile(func(name string, i int) error {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		return os.WriteFile(name, fmt.Append(nil, "file ", i), 0o644)
	})

	folders, ended := simcore.Workspaces(t, root), make(chan struct{})
	orch := simcore.New(t, orchestrator.Options{Store: db, Chat: discardChat{}, Workspaces: folders, Engine: simcore.Engine{
		Turn: func(ctx context.Context, _ orchestrator.Plan, _ orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
			host.Decide(ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Bash"})
			eachFile(func(name string, _ int) error { return os.Remove(name) })
			return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Deleted."}, nil
		},
	}})
	checkpoints := checkpoint.Plug(orch, checkpoint.Options{Store: db, Dir: t.TempDir(), WorkspacesRoot: root, Log: simcore.Log(t)})
	manager := agents.Plug(orch, agents.Options{Store: db, Workspaces: folders, RemoveCheckpoints: checkpoints.Remove, Log: simcore.Log(t)})
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{
		AfterRun: func(context.Context, *orchestrator.Run, orchestrator.Outcome) { ended <- struct{}{} },
	}})
	stopped := make(chan error)
	go func() { stopped <- orch.Run(ctx) }()
	defer func() { stop(); require.NoError(t, <-stopped) }()
	deleteAll := func(id string) {
		require.NoError(t, orch.Submit(ctx, orchestrator.Message{SourceID: id, Agent: agent.Name, ChannelID: agent.Name, Text: "Delete all.", From: by}))
		<-ended
	}

	deleteAll("first")
	into[0].measure(t, func() {
		told, err := checkpoints.Undo(ctx, by, agent, agent.Name)
		require.NoError(t, err)
		require.Contains(t, render.Worded(told).Text, "Restored: `0/0`")
	})

	deleteAll("second")
	eachFile(func(name string, _ int) error { return unix.Mkfifo(name, 0o644) }) // which no checkpoint can hold
	question, err := checkpoints.Undo(ctx, by, agent, agent.Name)
	require.NoError(t, err)
	require.Equal(t, "Undo anyway", question.Buttons[0].Label)
	into[1].measure(t, func() {
		_, err := orch.Press(ctx, by, question.Buttons[0].Action, nil)
		require.NoError(t, err)
	})
	undone, err := db.Checkpoints(ctx, agent.Tree())
	require.NoError(t, err)
	require.True(t, undone[0].Undone && !undone[0].IsTurn())

	into[2].measure(t, func() {
		_, err := manager.AskToDelete(ctx, by, agent.ID, "")
		require.NoError(t, err)
		_, err = manager.Delete(ctx, by, agent.ID)
		require.NoError(t, err)
	})
	require.NoDirExists(t, filepath.Join(root, agent.Name))
}
