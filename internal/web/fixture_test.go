package web

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/audit"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// testZone's midnight is not that of UTC, in which a test's clock begins at one.
var testZone = time.FixedZone("Test/East", 3*60*60)

// A fixture is the server with the real orchestrator and store, with the agents "one" and "two", on a fake clock.
type fixture struct {
	testServer
	t *testing.T
}

// An agentScript is what an agent does with a message. It returns the answer.
type agentScript func(ctx context.Context, text string, host orchestrator.Host) string

func withFixture(t *testing.T, script agentScript, test func(t *testing.T, f fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db := simcore.Store(t)
		for _, name := range []string{"one", "two"} {
			require.NoError(t, db.AddAgent(t.Context(), &store.Agent{Name: name, Profile: "sandboxed", ChannelID: name, State: store.AgentReady}))
		}
		server, _ := plugServer(t, db, script, budget.Options{Daily: store.Budget{Runs: 100}, Monthly: store.Budget{USD: 9}})
		defer simcore.Start(t, server.core)()
		test(t, fixture{testServer{server}, t})
	})
}

func (script agentScript) turn(ctx context.Context, _ orchestrator.Plan, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	answer := script(ctx, prompt.Text, host)
	if ctx.Err() != nil {
		return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: answer}, nil
}

// plugServer returns a server whose orchestrator is not yet running.
func plugServer(t *testing.T, db *store.Store, script agentScript, limits budget.Options) (server *Server, workspaces string) {
	workspaces = t.TempDir()
	root, log := simcore.Workspaces(t, workspaces), simcore.Log(t)
	core := simcore.New(t, orchestrator.Options{Store: db, Engine: simcore.Engine{Turn: script.turn}, Chat: &simcore.Chat{}, Workspaces: root, Secrets: &secret.Set{}})
	limits.Store, limits.Location = db, testZone
	budgets := budget.Plug(core, limits)
	audit.Plug(core, db)
	return Plug(core, Options{
		Store: db, Budget: budgets, Manage: agents.Plug(core, agents.Options{Store: db, Workspaces: root, Chat: offlineChat{}, Budget: budgets, Log: log}),
		DiscordConnected: func() bool { return true }, Metrics: http.NotFoundHandler(), Token: testToken, Location: testZone, Log: log,
	}), workspaces
}

// say sends a message, and lets its run come as far as it can.
func (f fixture) say(agent, channel, text string) {
	require.NoError(f.t, f.core.Submit(f.t.Context(), orchestrator.Message{
		SourceID: rand.Text(), Agent: agent, ChannelID: channel, ChannelName: channel, From: orchestrator.Operator(), Text: text,
	}))
	synctest.Wait()
}

func read[Out any](f fixture, path string, args ...any) (out Out) {
	f.t.Helper()
	response := f.request(http.MethodGet, "/api/v1"+fmt.Sprintf(path, args...), testToken, "")
	require.Equal(f.t, http.StatusOK, response.Code, response.Body.String())
	require.NoError(f.t, json.Unmarshal(response.Body.Bytes(), &out))
	return out
}

func (f fixture) post(body, path string, args ...any) (status int) {
	defer synctest.Wait()
	return f.request(http.MethodPost, "/api/v1"+fmt.Sprintf(path, args...), testToken, body).Code
}
