package discord

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestModelAndEffortAreCheckedShownAndTakenBack(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	w.access.Members = []string{"everyone"}
	w.plug = func(orch *orchestrator.Orchestrator, features *commands.Features) {
		features.Budget = budget.Plug(orch, budget.Options{Store: w.db, Location: time.UTC, Log: w.options.Log})
	}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("one")
	member := w.AddMember("member")
	use := func(name string, args simdiscord.Args) string {
		return w.response(member.Command("one", name, args)).Content
	}
	plain := use("status", nil)

	require.Contains(t, use("model", simdiscord.Args{"name": "opsu"}), "Did you mean opus?")
	require.Contains(t, use("effort", simdiscord.Args{"level": "hihg"}), "Did you mean high?")
	require.Contains(t, use("model", simdiscord.Args{"name": "opus"}), "Ask an admin")
	require.Equal(t, plain, use("status", nil))
	require.Contains(t, use("model", simdiscord.Args{"name": "haiku"}), "is `haiku`")

	agent, err := w.db.AgentNamed(t.Context(), "one")
	require.NoError(t, err)
	_, err = w.db.ChangeAgent(t.Context(), agent.ID, func(agent *store.Agent) { agent.Budget = &store.Budget{USD: 5} })
	require.NoError(t, err)
	require.Contains(t, use("model", simdiscord.Args{"name": "opus"}), "is `opus`")
	require.Contains(t, use("effort", simdiscord.Args{"level": "Max"}), "is `max`")
	require.Regexp(t, "Model here: `opus`.*\nEffort here: `max`", use("status", nil))

	require.Contains(t, use("model", simdiscord.Args{"name": "default"}), "is `sonnet`")
	require.Contains(t, use("effort", simdiscord.Args{"level": "default"}), "Claude Code's default")
	require.Equal(t, plain, use("status", nil))
}

func TestHelpFitsOnePhoneScreen(t *testing.T) {
	const columns, rows = 36, 22
	w := running(t)
	help := w.response(w.Owner().Command("general", "help", nil)).Content
	used := 0
	for line := range strings.Lines(strings.NewReplacer("`", "", "*", "").Replace(help)) {
		width := columns
		for word := range strings.FieldsSeq(line) {
			if width += 1 + len(word); width > columns {
				used, width = used+1, len(word)
			}
		}
	}
	require.LessOrEqual(t, used, rows, help)
}
