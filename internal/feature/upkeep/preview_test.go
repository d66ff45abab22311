package upkeep_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/store"
)

func (f *fixture) tryToServe() error {
	server, err := f.Serve(f.t.Context(), f.agent, f.agent.Tree(), "npm run dev", 5173)
	if err != nil {
		return err
	}
	return server.Close()
}

func TestBelowTheReserveAPreviewIsStoppedAndDoesNotStart(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		server := simcore.StartServer(t, f.Orchestrator, f.agent)
		f.leave(99)
		require.ErrorContains(t, server.Wait(), "nearly full")
		require.ErrorContains(t, f.tryToServe(), "nearly full")
		f.leave(1000)
		require.NoError(t, f.tryToServe())
	})
}

func TestAPreviewIsHeldToTheWorkspacesLimit(t *testing.T) {
	withFixture(t, config.Retention{}, func(t *testing.T, f *fixture) {
		server := simcore.StartServer(t, f.Orchestrator, f.agent)
		require.Equal(t, store.ReactionDone, f.chat.ReactionOn(f.say("hello")))
		simcore.Pass(time.Hour)
		require.Len(t, f.Servings(f.agent.ID), 1)

		require.NoError(t, f.grow(3))
		f.leave(997)
		require.ErrorContains(t, server.Wait(), "over its limit of 2 MB")
		require.ErrorContains(t, f.tryToServe(), "workspace_mb")
		require.NoError(t, os.RemoveAll(filepath.Join(f.folder, "junk")))
		require.NoError(t, f.tryToServe())
	})
}
