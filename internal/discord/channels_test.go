package discord

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func (w *world) categoryOf(name string) simdiscord.Channel {
	w.t.Helper()
	channel, _ := w.Channel(name)
	category, found := w.Channel(channel.ParentID)
	require.True(w.t, found)
	return category
}

// vaultReaders lists whom #vault is shown to, which must be hidden from the rest.
func (w *world) vaultReaders() (ids []string) {
	w.t.Helper()
	channel, _ := w.Channel("vault")
	require.Contains(w.t, channel.Overwrites, simdiscord.Overwrite{ID: w.GuildID(), Deny: simdiscord.ViewChannel})
	for _, o := range channel.Overwrites {
		if o.Allow&simdiscord.ViewChannel != 0 {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

func TestChannelsGoInACategory(t *testing.T) {
	w := newWorld(t, simdiscord.Options{})
	first := w.start()
	w.awaitLog("msg=ready")
	w.addAgent("first")
	category := w.categoryOf("first")
	require.Equal(t, "DisClaw agents", category.Name)

	w.RenameChannel(category.ID, "Crew")
	first.stop()
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("second")
	require.Equal(t, category.ID, w.categoryOf("second").ID)

	w.DeleteChannel(category.ID)
	w.addAgent("third")
	require.Equal(t, "DisClaw agents", w.categoryOf("third").Name)
}

func TestAFullCategoryIsFollowedByAnother(t *testing.T) {
	w := running(t)
	client := w.newBot().client
	create := func(channel api.Channel) string {
		made, err := client.CreateChannel(t.Context(), w.GuildID(), channel)
		require.NoError(t, err)
		return made.ID
	}
	adopted := create(api.Channel{Type: api.ChannelCategory, Name: "DISCLAW AGENTS"})
	for i := range 49 {
		create(api.Channel{Name: fmt.Sprint("other-", i), ParentID: adopted})
	}
	w.addAgent("last")
	w.addAgent("next")
	require.Equal(t, adopted, w.categoryOf("last").ID)
	require.Equal(t, "DisClaw agents 2", w.categoryOf("next").Name)
}

func TestAPrivateChannelFollowsAccess(t *testing.T) {
	w := newWorld(t, simdiscord.Options{})
	team, member := w.AddRole("team"), w.AddMember("member")
	const absent = "100000000000000001"
	w.access.Members = []string{team, "everyone", absent}
	first := w.start()
	w.awaitLog("msg=ready")
	made := w.response(w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"name": "vault", "private": true}))
	require.Contains(t, made.Content, "Only those with access")
	always := []string{w.BotID(), w.Owner().ID}
	require.ElementsMatch(t, append(always, team), w.vaultReaders())
	w.awaitMark(w.Owner().Say("vault", "hello"), "✅")

	args := simdiscord.Args{"user": member.ID, "agent": "vault"}
	reply := w.changeAccess("grant", args)
	require.Contains(t, reply, "lacks Manage Roles")
	require.Contains(t, reply, "add "+member.Mention()+", who cannot see it yet")
	w.SetOverwrite("vault", member.ID, simdiscord.ViewChannel, 0)
	require.NotContains(t, w.changeAccess("grant", args), "⚠️")
	require.Contains(t, w.changeAccess("revoke", args), "remove "+member.Mention()+", who **can still read it**")

	w.SetPermissions(w.BotRoleID(), simdiscord.InvitePermissions|simdiscord.ManageRoles)
	require.NotContains(t, w.changeAccess("revoke", args), "⚠️")
	require.ElementsMatch(t, append(always, team), w.vaultReaders())
	require.NotContains(t, w.changeAccess("grant", args), "⚠️")
	require.ElementsMatch(t, append(always, team, member.ID), w.vaultReaders())

	first.stop()
	w.access.Members = nil
	w.start()
	w.await(func() bool { return len(w.vaultReaders()) == 3 })
	require.ElementsMatch(t, append(always, member.ID), w.vaultReaders())
}
