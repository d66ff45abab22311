package discord

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestNewAgentLinksItsOneChannel(t *testing.T) {
	w := running(t)
	w.AddChannel("scribe") // somebody else's
	for range 2 {          // the category, then the channel
		w.Fail(simdiscord.Fault{Method: "POST", Path: "/channels", Kind: simdiscord.StoreThen502})
	}
	role := "Takes notes. " + strings.Repeat("🖋", 980)
	reply := w.response(w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"name": " Scribe", "role": role, "profile": "sandboxed"}))

	require.Equal(t, []string{"general", "disclaw", "scribe", "DisClaw agents", "scribe"}, w.channelNames())
	channel := w.Channels()[4]
	require.Equal(t, "**scribe** is ready, with the `sandboxed` profile. Talk to it in <#"+channel.ID+">.", reply.Content)
	require.Regexp(t, "^Takes notes.*… · DisClaw agent scribe$", channel.Topic)

	require.Contains(t, w.response(w.Owner().Command("disclaw", "new-agent", nil)).Content, "**developer-1**")
}

func TestNewAgentRefusals(t *testing.T) {
	w := running(t)
	require.Contains(t, w.response(w.AddMember("stranger").Command("disclaw", "new-agent", nil)).Content, "do not have access")
	require.Contains(t, w.response(w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"name": "../etc"})).Content, "name")
	const repo = "https://git.example/team/app.git"
	require.Contains(t, w.response(w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"repo": repo})).Content, "Cannot clone https://git.example/team/app")
	w.SetPermissions(w.BotRoleID(), simdiscord.InvitePermissions&^simdiscord.ManageChannels)
	require.Contains(t, w.response(w.Owner().Command("disclaw", "new-agent", nil)).Content, "Manage Channels")
	require.Equal(t, []string{"general", "disclaw", "DisClaw agents"}, w.channelNames())
}

func TestProfilesAreSuggestedToMembersOnly(t *testing.T) {
	w := running(t)
	typed := simdiscord.Args{"profile": "Sand"}
	choices := w.response(w.Owner().Autocomplete("disclaw", "new-agent", "profile", typed)).Choices
	require.Len(t, choices, 1)
	require.Equal(t, "sandboxed", choices[0].Value)
	require.Empty(t, w.response(w.AddMember("stranger").Autocomplete("disclaw", "new-agent", "profile", typed)).Choices)
}

func TestAProfilesLabelStandsForIt(t *testing.T) {
	w := running(t)
	touched := w.response(w.Owner().Autocomplete("disclaw", "new-agent", "profile", simdiscord.Args{"profile": "sandboxed"})).Choices[0].Name
	made := w.response(w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"name": "scribe", "profile": touched}))
	require.Contains(t, made.Content, "with the `sandboxed` profile")
}
