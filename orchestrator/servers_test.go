package orchestrator_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func newServingCore(t *testing.T, engine simcore.Engine) (*orchestrator.Orchestrator, store.Agent) {
	db, agent := simcore.Store(t), store.Agent{Name: "one", Profile: "developer", State: store.AgentReady}
	require.NoError(t, db.AddAgent(t.Context(), &agent))
	return simcore.New(t, orchestrator.Options{Store: db, Engine: engine, Chat: &simcore.Chat{}}), agent
}

func TestNoServerRunsInATreeThatABackupHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, agent := newServingCore(t, simcore.Engine{Server: simcore.EmptyServer})
		server := simcore.StartServer(t, core, agent)
		held, release := context.WithCancel(t.Context())
		go core.Hold(held, agent.Tree(), "A backup is being made.")
		require.NoError(t, server.Wait(), "a pause is no failure")

		go simcore.StartServer(t, core, agent)
		synctest.Wait()
		assert.Empty(t, core.Servings(agent.ID))
		release()
		synctest.Wait()
		assert.Len(t, core.Servings(agent.ID), 1)
	})
}

func TestAServersStartIsRepeatedAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var starts, ends int
		core, agent := newServingCore(t, simcore.Engine{
			Server: func(ctx context.Context, plan orchestrator.Plan, command string, port int, host orchestrator.ServerHost) (orchestrator.Server, error) {
				if starts++; starts == 1 {
					<-ctx.Done()
					return nil, ctx.Err()
				}
				return simcore.EmptyServer(ctx, plan, command, port, host)
			},
		})
		core.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{
			BeforeServe: func(context.Context, *orchestrator.Serving) (func(), error) { return func() { ends++ }, nil },
		}})
		served, started := core.WatchServers(agent.ID), make(chan orchestrator.Server)
		require.False(t, served())
		go func() { started <- simcore.StartServer(t, core, agent) }()
		synctest.Wait()
		resume := core.PauseServers(agent.Tree())
		assert.Equal(t, 1, ends)
		resume()
		require.NoError(t, (<-started).Close())
		assert.Equal(t, 2, ends)
		assert.True(t, served(), "though none runs now")
	})
}
