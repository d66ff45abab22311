//go:build unix

package trust_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
)

func TestHooksThatAPreviewChangesWhileABoxStartsAreNotTrusted(t *testing.T) {
	withFixture(t, "developer", func(t *testing.T, f *fixture) {
		f.write(settings, hooks)
		f.turn()
		require.NoError(t, f.press(admin, f.lastNotice()))
		simcore.StartServer(t, f.Orchestrator, f.agent)

		var boxes int
		f.starting = func() { boxes++; f.write("app/server.log", "GET /") }
		require.True(t, f.turn().Setup.Trusted)
		require.Equal(t, 1, boxes, "a log costs no box")

		f.starting = func() { f.write(settings, `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"./other"}]}]}}`) }
		require.False(t, f.turn().Setup.Trusted)
	})
}
