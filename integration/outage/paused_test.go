//go:build integration

package outage_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestATurnThatALimitHasPausedTakesAnEditAndAStop(t *testing.T) {
	t.Parallel()
	f := newFixture(t, longTimeout)
	f.setScript(func(_ context.Context, request simmodel.Request) simmodel.Reply {
		switch name, isTask := strings.CutPrefix(request.Said(), "write "); {
		case isTask && request.Step() == 0:
			return simmodel.Together(simmodel.Say("Writing "+name), write(name))
		case name == "second.md":
			return simmodel.UsageLimit("five_hour", time.Now().Add(time.Hour))
		case request.Contains("make it blue"):
			return simmodel.Say("It is blue.")
		}
		return simmodel.UsageLimit("five_hour", time.Now().Add(6*time.Second))
	})
	f.Serve()
	f.NewAgent(agent, "sandboxed")

	edited := f.Say(agent, "write first.md")
	f.awaitPost(agent, "partly done")
	f.Discord.Owner().Edit(edited, "make it blue")
	f.requireAnswered(edited)
	require.Len(t, f.posts(agent, "It is blue."), 1)
	require.Empty(t, f.posts(agent, "partly done"))

	stopped := f.Say(agent, "write second.md")
	f.awaitPost(agent, "partly done")
	require.Contains(t, f.Command(agent, "stop", nil).Content, "Stopping")
	require.Equal(t, "⏹️", f.Outcome(stopped))
	require.Len(t, f.posts(agent, "Writing second.md"), 1)
	receipt := f.awaitPost(agent, "Stopped by")
	require.Contains(t, receipt.Content, "1 file changed")
	require.FileExists(t, f.Path(agent, "second.md"))
	_, err := f.Discord.Owner().Click(receipt, "Undo").Await(f.Context())
	require.NoError(t, err)
	f.awaitPost(agent, "undid the turn")
	require.NoFileExists(t, f.Path(agent, "second.md"))
}
