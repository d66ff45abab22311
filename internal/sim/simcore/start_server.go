package simcore

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// EmptyServer is an Engine.Server for tests in which only its running matters.
func EmptyServer(context.Context, orchestrator.Plan, string, int, orchestrator.ServerHost) (orchestrator.Server, error) {
	return NewServer(http.NotFoundHandler()), nil
}

// StartServer starts a server in an agent's own tree, until the test ends at the latest.
func StartServer(t *testing.T, core *orchestrator.Orchestrator, agent store.Agent) orchestrator.Server {
	server, err := core.Serve(t.Context(), agent, agent.Tree(), "npm run dev", 5173)
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}
