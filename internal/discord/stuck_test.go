package discord

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// runningWithCore is running, for a test that calls the orchestrator too.
func runningWithCore(t *testing.T) (w *fixture, core *orchestrator.Orchestrator) {
	t.Helper()
	w = newFixture(t, simdiscord.Options{})
	w.access.Members = []string{"everyone"}
	w.plug = func(orch *orchestrator.Orchestrator, _ *commands.Features) { core = orch }
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("one")
	return w, core
}

func TestStatusShowsMembersWhatIsStuckForTheirAgentAndAdminsAll(t *testing.T) {
	w, core := runningWithCore(t)
	for what, agent := range map[string]string{"for all": "", "for one": "one", "for another": "vault"} {
		core.SetStuck(what, orchestrator.Stuck{What: notice.Markdown(what), Why: notice.Markdown("Do this."), Agent: agent})
	}
	forMember := w.response(w.AddMember("member").Command("one", "status", nil)).Content
	require.Contains(t, forMember, "**Stuck:** for all. Do this.")
	require.Contains(t, forMember, "for one")
	require.Contains(t, forMember, "is not running")
	require.NotContains(t, forMember, "for another")
	require.Contains(t, w.response(w.Owner().Command("disclaw", "status", nil)).Content, "for another")
}

func TestAFileThatAlwaysGetsA500HoldsUpNoLaterPost(t *testing.T) {
	w, core := runningWithCore(t)
	agent, err := core.AgentNamed(t.Context(), "one")
	require.NoError(t, err)
	lift := w.Fail(simdiscord.Fault{Contains: `"filename":"report.pdf"`, Times: simdiscord.Always})
	report := store.Content{Text: "The report", Files: []store.File{{Name: "report.pdf", Data: []byte("%PDF")}}}
	require.NoError(t, core.Announce(t.Context(), "report", agent.ChannelID, report))
	w.awaitReaction(w.Owner().Say("one", "later"), "✅")
	shown := func() simdiscord.Message {
		posts := w.BotMessages("one")
		return posts[len(posts)-2]
	}
	require.Equal(t, "The report\n-# Could not be attached: report.pdf", shown().Content)

	lift()
	w.await(func() bool { return len(shown().Files) == 1 })
	require.Equal(t, "The report", shown().Content)
}
