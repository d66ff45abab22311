package agents_test

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A sparingEngine counts its spares, which take a second to exit.
type sparingEngine struct {
	simcore.Engine
	t      *testing.T
	root   string
	spares atomic.Int32
}

func (e *sparingEngine) KeepSpare(ctx context.Context, plan orchestrator.Plan) error {
	e.spares.Add(1)
	defer e.spares.Add(-1)
	<-ctx.Done()
	time.Sleep(time.Second)
	assert.DirExists(e.t, filepath.Join(e.root, plan.Agent), "a workspace outlasts the containers that mount it")
	return ctx.Err()
}

type awayChat struct{ agents.Chat }

func (awayChat) Ready() bool { return false }

func TestDeletingAnAgentLeavesNoSpare(t *testing.T) {
	for name, channelID := range map[string]string{
		"of a run in its channel": "scout", "of a run in a task": "ready", "of a task whose worktree could not be made": "new",
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				admin, db := orchestrator.Person{ID: "1", Name: "owner", Owner: true}, simcore.Store(t)
				engine := &sparingEngine{t: t, root: t.TempDir()}
				engine.Turn = func(ctx context.Context, _ orchestrator.Plan, _ orchestrator.Prompt, _ orchestrator.Host) (orchestrator.Outcome, error) {
					<-ctx.Done()
					return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
				}
				agent := store.Agent{Name: "scout", Profile: "developer", ChannelID: "scout", State: store.AgentReady}
				require.NoError(t, db.AddAgent(t.Context(), &agent))
				require.NoError(t, os.Mkdir(filepath.Join(engine.root, agent.Name), 0o755))
				simcore.ReadyTask(t, db, agent, "ready")
				require.NoError(t, db.AddTask(t.Context(), &store.Task{AgentID: agent.ID, ThreadID: "new", Name: "new", Branch: "new", State: store.TaskPreparing}, 2))

				folders := simcore.Workspaces(t, engine.root)
				core := simcore.New(t, orchestrator.Options{Store: db, Engine: engine, Chat: &simcore.Chat{}, Workspaces: folders, WarmBoxes: 2})
				service := agents.Plug(core, agents.Options{Store: db, Workspaces: folders, Chat: awayChat{}, Log: simcore.Log(t)})
				core.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{PrepareTask: func(_ context.Context, run *orchestrator.Run) (store.Task, error) {
					if run.Task.State == store.TaskPreparing {
						return run.Task, orchestrator.Problem("Git failed.")
					}
					return run.Task, nil
				}}})
				defer simcore.Start(t, core)()
				require.NoError(t, core.Submit(t.Context(), orchestrator.Message{SourceID: "1", Agent: agent.Name, ChannelID: channelID, From: admin, Text: "work"}))
				simcore.Pass(5 * time.Second)
				require.EqualValues(t, 1, engine.spares.Load())

				_, err := service.Delete(t.Context(), admin, agent.ID)
				require.NoError(t, err)
				require.Zero(t, engine.spares.Load())
				require.NoDirExists(t, filepath.Join(engine.root, agent.Name))
				simcore.Pass(5 * time.Second)
				require.Zero(t, engine.spares.Load(), "and none starts later")
			})
		})
	}
}
