package discord

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/store"
)

// oldInvite is what a bot has that was invited before the link asked for Manage Roles.
const oldInvite = simdiscord.InvitePermissions &^ simdiscord.ManageRoles

func (w *fixture) idOf(name string) string {
	w.t.Helper()
	channel, found := w.Channel(name)
	require.True(w.t, found, name)
	return channel.ID
}

// requireSeenBy also requires that the bot sees the channel.
func (w *fixture) requireSeenBy(channel string, readers []*simdiscord.Person, others ...*simdiscord.Person) {
	w.t.Helper()
	for _, p := range append(readers, w.Bot()) {
		require.True(w.t, p.CanSee(channel), "%s cannot see #%s", p.Name, channel)
	}
	for _, p := range others {
		require.False(w.t, p.CanSee(channel), "%s can see #%s", p.Name, channel)
	}
}

// notices lists the posts in #disclaw that hold a text, without the answers to commands.
func (w *fixture) notices(text string) (texts []string) {
	for _, post := range w.BotMessages("disclaw") {
		if !post.Ephemeral && strings.Contains(post.Content, text) {
			texts = append(texts, post.Content)
		}
	}
	return texts
}

func (w *fixture) awaitNotice(text string) {
	w.t.Helper()
	w.await(func() bool { return len(w.notices(text)) > 0 })
}

// awaitReaderSync returns once the channels have been checked and all notices so far are posted.
func (w *fixture) awaitReaderSync() {
	w.t.Helper()
	w.changeAccess("revoke", simdiscord.Args{"role": w.BotRoleID()})
	pointers := len(w.notices("No agent listens"))
	w.Owner().Say("disclaw", "hello?")
	w.await(func() bool { return len(w.notices("No agent listens")) > pointers })
}

func (w *fixture) overwriteCalls() int {
	return len(slices.DeleteFunc(w.Requests(), func(request string) bool { return !strings.Contains(request, "/permissions/") }))
}

// withOpenChannels stores agents as an earlier release made them, and gives them and #disclaw open
// channels. Names that begin with "vault" are private, and their overwrites are left to the caller.
func (w *fixture) withOpenChannels(names ...string) {
	w.t.Helper()
	db, err := store.Open(w.t.Context(), w.database)
	require.NoError(w.t, err)
	w.AddChannel("disclaw")
	for _, name := range names {
		require.NoError(w.t, db.AddAgent(w.t.Context(), &store.Agent{
			Name: name, Profile: "sandboxed", ChannelID: w.AddChannel(name).ID, Private: strings.HasPrefix(name, "vault"),
			State: store.AgentReady, CreatedAt: time.Now(),
		}))
	}
	require.NoError(w.t, db.Close())
}

func TestChannelsAreSeenByThoseWhoMayUseThem(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	team := w.AddRole("team")
	colleague, guest, stranger := w.AddMember("colleague", team), w.AddMember("guest"), w.AddMember("stranger")
	w.access.Members = []string{"100000000000000001"} // who is not in the server
	first := w.start()
	w.awaitLog("msg=ready")
	w.addAgent("scout")
	w.response(w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"name": "vault", "private": true}))
	people := []*simdiscord.Person{colleague, guest, stranger}
	sees := func() (seen []string) {
		for _, p := range people {
			channels := slices.DeleteFunc([]string{"disclaw", "scout", "vault"}, func(channel string) bool { return !p.CanSee(channel) })
			seen = append(seen, strings.Join(channels, " "))
		}
		return seen
	}
	require.Equal(t, []string{"", "", ""}, sees())

	for _, step := range []struct {
		verb string
		args simdiscord.Args
		want []string
	}{
		{"grant", simdiscord.Args{"role": team}, []string{"scout vault", "", ""}},
		{"grant", simdiscord.Args{"user": guest.ID, "agent": "vault"}, []string{"scout vault", "vault", ""}},
		{"grant", simdiscord.Args{"role": w.GuildID()}, []string{"scout vault", "scout vault", "scout"}},
		{"revoke", simdiscord.Args{"role": team}, []string{"scout", "scout vault", "scout"}},
		{"grant", simdiscord.Args{"role": team, "agent": "scout"}, []string{"scout", "scout vault", "scout"}},
		{"revoke", simdiscord.Args{"role": w.GuildID()}, []string{"scout", "vault", ""}},
		{"grant", simdiscord.Args{"user": guest.ID, "level": "admin"}, []string{"scout", "disclaw scout vault", ""}},
		{"revoke", simdiscord.Args{"user": guest.ID}, []string{"scout", "", ""}},
	} {
		require.NotContains(t, w.changeAccess(step.verb, step.args), "⚠️")
		require.Equal(t, step.want, sees(), step.verb, step.args)
	}
	require.Contains(t, w.response(colleague.Command("general", "help", nil)).Content, "`/list-agents`")
	w.awaitReaction(colleague.Say("scout", "hello"), "✅")

	first.stop()
	w.access.Members = []string{stranger.ID}
	w.start()
	w.await(func() bool { return slices.Equal(sees(), []string{"scout", "", "scout vault"}) })
	require.Empty(t, w.notices("⚠️"))
}

func TestChannelsThatAreMadeAgainAreClosed(t *testing.T) {
	w := running(t)
	member, stranger := w.AddMember("member"), w.AddMember("stranger")
	w.response(w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"name": "vault", "private": true}))
	w.changeAccess("grant", simdiscord.Args{"user": member.ID})
	w.DeleteChannel("disclaw")
	w.awaitLog("has been made again")
	w.requireSeenBy("disclaw", nil, member, stranger)

	w.DeleteChannel("vault")
	w.awaitNotice("The channel of a private agent")
	require.Empty(t, w.notices("vault"))
	posts := w.BotMessages("disclaw")
	w.response(w.Owner().Click(posts[len(posts)-1], "Recreate channel"))
	w.await(func() bool { return member.CanSee("vault") })
	w.requireSeenBy("vault", nil, stranger)
}

func TestABotWithoutManageRolesSaysSoOnceAndCatchesUpWhenItMay(t *testing.T) {
	for name, allow := range map[string]func(w *fixture, manager string){
		"invited again": func(w *fixture, _ string) { w.SetPermissions(w.BotRoleID(), simdiscord.InvitePermissions) },
		"given a role":  func(w *fixture, manager string) { w.Bot().SetRoles(w.BotRoleID(), manager) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newFixture(t, simdiscord.Options{Permissions: oldInvite})
			manager, member, leaver, stranger := w.AddRole("manager"), w.AddMember("member"), w.AddMember("leaver"), w.AddMember("stranger")
			w.SetPermissions(manager, simdiscord.ManageRoles)
			w.access.Members = []string{member.ID}
			w.withOpenChannels("old", "showcase")
			first := w.start()
			w.awaitNotice("lacks Manage Roles")
			w.changeAccess("grant", simdiscord.Args{"user": leaver.ID})
			w.addAgent("new")
			w.requireSeenBy("new", []*simdiscord.Person{member, leaver}, stranger)
			reply := w.changeAccess("revoke", simdiscord.Args{"user": leaver.ID})
			require.Contains(t, reply, "remove "+leaver.Mention()+", who **can still read it**")
			require.Contains(t, reply, "first add <@"+w.BotID()+">; switch on Private Channel")

			first.stop()
			w.start()
			w.awaitLog("msg=ready")
			w.awaitLog("msg=ready")
			w.awaitReaderSync()
			require.Len(t, w.notices("⚠️"), 1)
			require.Contains(t, w.notices("⚠️")[0], "permissions=309506198608")
			require.Zero(t, w.overwriteCalls())

			w.SetOverwrite("showcase", stranger.ID, 0, simdiscord.SendMessages)
			w.awaitNotice("<#" + w.idOf("showcase") + ">: Somebody set the permissions by hand") // so no sync has older channels and newer roles
			allow(w, manager)
			w.await(func() bool { return !leaver.CanSee("new") && !stranger.CanSee("old") && member.CanSee("old") })
			w.requireSeenBy("disclaw", nil, member, stranger)
			w.awaitReaderSync()
			require.True(t, stranger.CanSee("showcase"))
		})
	}
}

func TestChannelsThatWereSetByHandAreLeftAloneAndNamedOnce(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	member, stranger := w.AddMember("member"), w.AddMember("stranger")
	w.withOpenChannels("plain", "showcase", "locked")
	w.SetOverwrite("plain", w.GuildID(), 0, 0)
	w.SetOverwrite("showcase", w.GuildID(), 0, simdiscord.SendMessages)
	w.SetOverwrite("showcase", w.BotRoleID(), simdiscord.SendMessages, 0)
	w.SetOverwrite("locked", w.BotRoleID(), simdiscord.ViewChannel, 0)
	w.SetOverwrite("locked", w.GuildID(), 0, simdiscord.ViewChannel)
	overwrites := func() [][]simdiscord.Overwrite {
		showcase, _ := w.Channel("showcase")
		locked, _ := w.Channel("locked")
		return [][]simdiscord.Overwrite{showcase.Overwrites, locked.Overwrites}
	}
	before, named := overwrites(), "<#"+w.idOf("locked")+"> <#"+w.idOf("showcase")+">: Somebody set the permissions by hand"
	first := w.start()
	w.awaitNotice(named)
	require.Contains(t, w.changeAccess("grant", simdiscord.Args{"user": member.ID}), named)
	w.requireSeenBy("plain", []*simdiscord.Person{member}, stranger)
	first.stop()
	w.start()
	w.awaitLog("msg=ready")
	w.awaitLog("msg=ready")
	w.awaitReaderSync()
	require.Len(t, w.notices("⚠️"), 1)
	w.changeAccess("grant", simdiscord.Args{"role": w.GuildID()})
	w.changeAccess("revoke", simdiscord.Args{"role": w.GuildID()})
	require.Equal(t, before, overwrites())

	w.RemoveOverwrites("showcase")
	w.await(func() bool { return member.CanSee("showcase") && !stranger.CanSee("showcase") })
}

func TestWhatAPersonChangesInAClosedChannelStays(t *testing.T) {
	w := running(t)
	member, auditor, stranger := w.AddMember("member"), w.AddMember("auditor"), w.AddMember("stranger")
	w.addAgent("scout")
	w.SetOverwrite("scout", auditor.ID, simdiscord.ViewChannel, 0)
	w.awaitNotice("without access: " + auditor.Mention())
	w.changeAccess("grant", simdiscord.Args{"user": member.ID})
	w.requireSeenBy("scout", []*simdiscord.Person{member, auditor}, stranger)
	w.changeAccess("revoke", simdiscord.Args{"user": member.ID})
	w.requireSeenBy("scout", []*simdiscord.Person{auditor}, member, stranger)

	w.SetOverwrite("scout", w.GuildID(), 0, 0) // Private Channel is switched off
	w.awaitNotice("Somebody set the permissions by hand")
	require.True(t, stranger.CanSee("scout"))
}

func TestAPrivateChannelKeepsOnlyThoseWithAccessAndTheBot(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	bots, intruder := w.AddRole("bots"), w.AddMember("intruder")
	w.Bot().SetRoles(w.BotRoleID(), bots)
	w.withOpenChannels("vault-1", "vault-2")
	for channel, wayIn := range map[string]string{"vault-1": w.BotRoleID(), "vault-2": bots} {
		w.SetOverwrite(channel, wayIn, simdiscord.ViewChannel, 0)
		w.SetOverwrite(channel, intruder.ID, simdiscord.ViewChannel, 0)
		w.SetOverwrite(channel, w.GuildID(), 0, simdiscord.ViewChannel)
	}
	w.start()
	w.await(func() bool { return !intruder.CanSee("vault-1") && !intruder.CanSee("vault-2") })
	w.requireSeenBy("vault-2", nil, w.AddMember("other bot", bots))
	w.awaitReaction(w.Owner().Say("vault-1", "hello"), "✅")
}

func TestClosingGoesOnAfterAStopBetweenAnyTwoCalls(t *testing.T) {
	const calls = 7 // the bot, @everyone and the owner in both channels, and the member in one
	for done := range calls {
		t.Run(fmt.Sprint(done), func(t *testing.T) {
			w := newFixture(t, simdiscord.Options{})
			member, successor, stranger := w.AddMember("member"), w.AddMember("successor"), w.AddMember("stranger")
			w.access.Members = []string{member.ID}
			w.withOpenChannels("scout")
			lift := w.Fail(simdiscord.Fault{Contains: "/permissions/", Skip: done, Kind: simdiscord.StoreThenStall})
			first := w.start()
			w.await(func() bool { return w.overwriteCalls() > done })
			first.stop()
			lift()

			w.access.Members = []string{successor.ID}
			w.start()
			w.await(func() bool { return successor.CanSee("scout") && !stranger.CanSee("scout") })
			w.awaitReaderSync()
			w.requireSeenBy("scout", nil, member)
			w.requireSeenBy("disclaw", nil, member, successor, stranger)
			require.Empty(t, w.notices("⚠️"))
		})
	}
}

func TestAFailedChangeIsTriedAgainUnasked(t *testing.T) {
	w := running(t)
	member := w.AddMember("member")
	w.addAgent("scout")
	w.changeAccess("grant", simdiscord.Args{"user": member.ID})
	lift := w.Fail(simdiscord.Fault{Contains: "/permissions/", Times: simdiscord.Always})
	require.Contains(t, w.changeAccess("revoke", simdiscord.Args{"user": member.ID}), "will keep trying")
	lift()
	w.await(func() bool { return !member.CanSee("scout") })
}

func TestChannelsFollowTheOwners(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	founder, buyer, developer, viewer := w.AddMember("founder"), w.AddMember("buyer"), w.AddMember("developer"), w.AddMember("viewer")
	w.TransferGuild(founder)
	w.SetTeamRole(developer, "developer")
	w.SetTeamRole(viewer, "read_only")
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("scout")
	w.requireSeenBy("scout", []*simdiscord.Person{founder, developer, w.Owner()}, buyer, viewer)
	require.Contains(t, w.response(viewer.Command("general", "new-agent", nil)).Content, "do not have access")
	require.Contains(t, w.response(developer.Command("disclaw", "access list", nil)).Content, "Who has access")

	w.SetTeamRole(developer, "read_only")
	w.TransferGuild(buyer)
	w.await(func() bool { return !founder.CanSee("scout") && !developer.CanSee("scout") })
	w.requireSeenBy("disclaw", []*simdiscord.Person{buyer, w.Owner()}, founder, developer)
	require.Contains(t, w.response(developer.Command("general", "access list", nil)).Content, "do not have access")
}

func TestChannelsThatMatchCostNoCalls(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	stranger := w.AddMember("stranger")
	var names []string
	for i := range 30 {
		names = append(names, fmt.Sprint("agent-", i))
	}
	w.withOpenChannels(names...)
	first := w.start()
	w.awaitLog("msg=ready")
	w.awaitReaderSync()
	require.False(t, slices.ContainsFunc(names, stranger.CanSee))
	first.stop()

	before := len(w.Requests())
	w.start()
	w.awaitLog("msg=ready")
	w.awaitReaderSync()
	for _, request := range w.Requests()[before:] {
		require.NotRegexp(t, `/permissions/|/channels/\d+$|/members/`+w.Owner().ID, request)
	}
}

func TestMoreReadersThanDiscordAllows(t *testing.T) {
	w := newFixture(t, simdiscord.Options{Permissions: oldInvite})
	var crowd []*simdiscord.Person
	for i := range 998 {
		crowd = append(crowd, w.AddMember(fmt.Sprint("member-", i)))
		w.access.Members = append(w.access.Members, crowd[i].ID)
	}
	w.start()
	w.awaitLog("msg=ready")
	require.Contains(t, w.response(w.Owner().Command("disclaw", "new-agent", nil)).Content, "Give the bot Manage Roles, or grant access to a role")

	w.SetPermissions(w.BotRoleID(), simdiscord.InvitePermissions)
	w.addAgent("scout")
	w.awaitNotice("A channel can list 1,000 users and roles")
	require.Contains(t, w.notices("1,000")[0], "add "+crowd[997].Mention())
	w.requireSeenBy("scout", crowd[:997], w.AddMember("stranger"))
}
