package discord

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestAPrivateThreadNeedsAnAgentThatNobodyElseUses(t *testing.T) {
	w := newRecorder(t)
	admins, team := w.AddRole("admins"), w.AddRole("team")
	author, colleague := w.AddMember("author"), w.AddMember("colleague")
	w.open()
	w.changeAccess("grant", simdiscord.Args{"role": admins, "level": "admin"})
	w.changeAccess("grant", simdiscord.Args{"user": author.ID, "agent": "scribe"})
	thread := author.StartPrivateThread("scribe", "salaries").ID
	say := func(options ...simdiscord.SayOption) simdiscord.Message {
		return author.Say(thread, w.Bot().Mention()+" look", options...)
	}

	for _, other := range []simdiscord.Args{{"user": colleague.ID}, {"role": team, "agent": "scribe"}, {"role": w.GuildID()}} {
		require.NotContains(t, w.changeAccess("grant", other), "private thread")
		w.awaitReaction(say(withFile("salaries.csv", "1")), "❌")
		said := w.said(thread)
		require.Contains(t, said[len(said)-1], "`/new-agent private:true`")
		for command, args := range map[string]simdiscord.Args{
			"steer": {"text": "secret"}, "schedule add": {"when": "in 2h", "prompt": "secret"}, "watch add": {"glob": "*", "prompt": "secret"},
			"schedule edit": {"schedule": "1", "prompt": "secret"},
		} {
			require.Contains(t, w.response(author.Command(thread, command, args)).Content, "does not work in this private thread", command)
		}
		w.changeAccess("revoke", other)
	}
	require.Empty(t, w.askedTexts())
	saved, _ := os.ReadDir(filepath.Join(w.root, "scribe", ".disclaw-inbox"))
	require.Empty(t, saved)

	w.awaitReaction(say(), "✅")
	w.awaitReaction(w.Owner().Say(thread, "an admin joins in"), "✅")
	require.Len(t, w.askedTexts(), 2)

	holding, waiting := w.hold(), say()
	w.awaitReaction(waiting, "👀", "⏳")
	require.Contains(t, w.changeAccess("grant", simdiscord.Args{"user": colleague.ID}), "Work from a private thread is in the workspace of **scribe**")
	w.Owner().Delete(holding)
	w.awaitReaction(waiting, "❌")
	require.Empty(t, w.askedTexts())
}

func TestAnAgentIsNamedOnlyToThoseWhoMaySeeIt(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	w.access.Members = []string{orchestrator.Everyone}
	w.plug = func(orch *orchestrator.Orchestrator, features *commands.Features) {
		features.Schedule = schedule.Plug(orch, schedule.Options{Store: w.db, Location: time.UTC, Log: w.options.Log})
	}
	w.start()
	w.awaitLog("msg=ready")
	isPublic := func(channel, command string, args simdiscord.Args) bool {
		response := w.response(w.Owner().Command(channel, command, args))
		require.Regexp(t, `\*\*(vault|scout|sage)\*\*`, response.Content)
		return !response.Ephemeral
	}
	require.False(t, isPublic("disclaw", "new-agent", simdiscord.Args{"name": "vault", "private": true}))
	require.False(t, isPublic("general", "new-agent", simdiscord.Args{"name": "scout"}))
	require.True(t, isPublic("disclaw", "new-agent", simdiscord.Args{"name": "sage"}))
	daily := simdiscord.Args{"when": "every 24h", "prompt": "report", "agent": "vault"}
	require.False(t, isPublic("general", "schedule add", daily))
	require.False(t, isPublic("scout", "schedule add", daily))
	require.True(t, isPublic("vault", "schedule add", daily))

	member := w.AddMember("member")
	status := func(name string) string {
		return w.response(member.Command("scout", "status", simdiscord.Args{"agent": name})).Content
	}
	require.Equal(t, status("nobody"), status("vault"))
}
