package discord

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/agents"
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

func TestAdminsHearOfAGatewayThatStaysDown(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	w.plug = func(*orchestrator.Orchestrator, *commands.Features) { w.bot.offlineLimit = 200 * time.Millisecond }
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("one")
	lift := w.Fail(simdiscord.Fault{Path: "/gateway/bot", Times: simdiscord.Always})
	w.Disrupt(simdiscord.CloseWith(4009))
	missed := w.Owner().Say("one", "hello")
	w.awaitNotice("**Waiting:** The connection to Discord. The bot hears no messages")

	lift()
	w.awaitReaction(missed, "✅")
	w.awaitNotice("**No longer stuck:** The connection to Discord.")
}

func TestAChannelThatCannotBeDeletedHoldsUpOnlyAnAgentOfItsName(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	var features *commands.Features
	w.plug = func(_ *orchestrator.Orchestrator, plugged *commands.Features) { features = plugged }
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("old")
	old, err := w.db.AgentNamed(t.Context(), "old")
	require.NoError(t, err)
	lift := w.Fail(simdiscord.Fault{Method: "DELETE", Path: "/channels/" + old.ChannelID, Times: simdiscord.Always})
	outcome, err := features.Agents.Delete(t.Context(), orchestrator.Operator(), old.ID)
	require.NoError(t, err)
	require.Equal(t, agents.ChannelPending, outcome)
	for _, name := range []string{"old", "other"} {
		_, err := w.core.NewAgent(t.Context(), orchestrator.Operator(), orchestrator.AgentRequest{Name: name, ChannelLater: true})
		require.NoError(t, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() { defer close(ended); features.Agents.Run(ctx) }()
	defer func() { cancel(); <-ended }()
	w.await(func() bool { return slices.Contains(w.channelNames(), "other") })
	namesake, err := w.db.AgentNamed(t.Context(), "old")
	require.NoError(t, err)
	require.Empty(t, namesake.ChannelID)

	lift()
	w.await(func() bool {
		channel, found := w.Channel("old")
		return found && channel.ID != old.ChannelID
	})
}
