package web

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const knownSecret = "sk-test-0123456789abcdef"

// withFiles returns a server whose agent "one" has these files, and its workspace's folder.
func withFiles(t *testing.T, contents map[string]string) (fixture, string) {
	db, top, secrets := simcore.Store(t), t.TempDir(), &secret.Set{}
	secrets.Add("API_KEY", knownSecret)
	require.NoError(t, db.AddAgent(t.Context(), &store.Agent{Name: "one", Profile: "sandboxed", ChannelID: "one", State: store.AgentReady}))
	for name, content := range contents {
		name = filepath.Join(top, "one", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
	}
	root, log := simcore.Workspaces(t, top), simcore.Log(t)
	core := simcore.New(t, orchestrator.Options{Store: db, Engine: simcore.Engine{}, Chat: &simcore.Chat{}, Workspaces: root, Secrets: secrets})
	return fixture{testServer: testServer{Plug(core, Options{
		Store: db, Files: files.Plug(core, files.Options{Store: db, Workspaces: root, Log: log}), Metrics: http.NotFoundHandler(), Token: testToken, Log: log,
	})}, t: t}, filepath.Join(top, "one")
}
