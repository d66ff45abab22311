package discord

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestSchedulesBelongToTheirAuthorsAndToAdmins(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	team := w.AddRole("team")
	member := w.AddMember("member", team)
	w.access.Members = []string{team}
	w.plug = func(orch *orchestrator.Orchestrator, features *commands.Features) {
		features.Schedule = schedule.Plug(orch, schedule.Options{Store: w.db, Location: time.UTC, Log: w.options.Log})
	}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("one")
	use := func(by *simdiscord.Person, verb string, args simdiscord.Args) string {
		return w.response(by.Command("one", "schedule "+verb, args)).Content
	}
	offered := func(to *simdiscord.Person, verb string) (names []string) {
		for _, choice := range w.response(to.Autocomplete("one", "schedule "+verb, "schedule", simdiscord.Args{"schedule": ""})).Choices {
			names = append(names, choice.Name)
		}
		return names
	}

	assert.Contains(t, use(member, "list", nil), "has no schedules")
	assert.Contains(t, use(member, "add", simdiscord.Args{"when": "soon", "prompt": "x"}), "every weekday at 9am")
	assert.Equal(t, "⏰ Added schedule 1 to **one**: `2100-01-01 00:00` · once (UTC) · may stay quiet\nNext: Fri 2100-01-01 00:00 UTC (for you, <t:4102444800:F>)\n```\nGreet\n```",
		use(w.Owner(), "add", simdiscord.Args{"when": "2100-01-01 00:00", "prompt": "Greet", "quiet": true}))
	assert.Contains(t, use(member, "add", simdiscord.Args{"when": "every 2h", "prompt": "Look", "keep-session": true}), "keeps its session")
	assert.Equal(t, []string{"2 · every 2h · Look"}, offered(member, "remove"))
	assert.Len(t, offered(w.Owner(), "remove"), 2)
	assert.Empty(t, offered(w.Owner(), "resume"))
	assert.Contains(t, use(member, "remove", simdiscord.Args{"schedule": "1"}), "belongs to owner")
	assert.Contains(t, use(member, "remove", simdiscord.Args{"schedule": "Look"}), "no such schedule")
	assert.Contains(t, use(member, "resume", simdiscord.Args{"schedule": "2"}), "not paused")

	for _, verb := range []string{"pause", "run"} {
		assert.Contains(t, use(member, verb, simdiscord.Args{"schedule": "1"}), "belongs to owner")
	}
	assert.Contains(t, use(member, "edit", simdiscord.Args{"schedule": "1", "quiet": false}), "belongs to owner")
	assert.Contains(t, use(member, "edit", simdiscord.Args{"schedule": "2"}), "Nothing would change")
	assert.Contains(t, use(member, "edit", simdiscord.Args{"schedule": "2", "keep-session": false}), "runs as member: `every 2h`")
	assert.Contains(t, use(member, "run", simdiscord.Args{"schedule": "2"}), "Sent schedule 2")
	assert.Contains(t, use(member, "pause", simdiscord.Args{"schedule": "2"}), "Paused schedule 2")
	assert.Contains(t, use(member, "list", nil), "**1** · `2100-01-01 00:00` · next <t:4102444800:f> · by owner · may stay quiet\n`Greet`\n"+
		"**2** · `every 2h` · ⏸️ paused, because member paused it · by member")
	assert.Equal(t, []string{"2 · every 2h · Look"}, offered(member, "resume"))
	assert.Contains(t, use(member, "resume", simdiscord.Args{"schedule": "2 · every 2h · Look"}), "Resumed schedule 2")
	assert.Equal(t, "Removed schedule 2.", use(w.Owner(), "remove", simdiscord.Args{"schedule": "2"}))
	assert.NotContains(t, use(member, "list", nil), "Look")
}
