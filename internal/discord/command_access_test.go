package discord

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func (w *fixture) changeAccess(verb string, args simdiscord.Args) string {
	w.t.Helper()
	return w.response(w.Owner().Command("disclaw", "access "+verb, args)).Content
}

func TestAccessIsGrantedListedAndRevoked(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	team, staff := w.AddRole("team"), w.AddRole("staff")
	member := w.AddMember("member", team)
	w.access.Members = []string{staff}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("scout")

	require.Equal(t, "Granted:\n- <@&"+team+">: member of **scout**", w.changeAccess("grant", simdiscord.Args{"role": team, "agent": "scout"}))
	w.awaitReaction(member.Say("scout", "hello"), "✅")
	require.Contains(t, w.changeAccess("grant", simdiscord.Args{"user": member.ID, "level": "admin"}), member.Mention()+": admin")
	w.changeAccess("grant", simdiscord.Args{"role": w.GuildID()})
	w.awaitReaction(w.AddMember("stranger").Say("scout", "hello"), "✅")
	require.Equal(t, "Who has access:\n"+
		"- The server's and the application's owners: admin (to change this, edit `access.admins` in disclaw.yaml)\n"+
		"- <@&"+staff+">: member of all agents (to change this, edit `access.members` in disclaw.yaml)\n"+
		"- <@&"+team+">: member of **scout**\n"+
		"- "+member.Mention()+": admin\n"+
		"- Everyone: member of all agents but the private ones", w.changeAccess("list", nil))

	own := w.response(member.Command("disclaw", "access revoke", simdiscord.Args{"user": member.ID})).Content
	require.Contains(t, own, "Revoked:\n- "+member.Mention()+": admin\nStill in force:\n- Everyone")
	require.Regexp(t, "^Nothing was revoked(?s:.*)`access.members` in disclaw.yaml", w.changeAccess("revoke", simdiscord.Args{"role": staff}))
	require.Regexp(t, "^Nothing was revoked(?s:.*)`access.admins` in disclaw.yaml", w.changeAccess("revoke", simdiscord.Args{"user": w.Owner().ID}))

	require.Contains(t, w.changeAccess("grant", nil), "either a `user` or a `role`")
	require.Contains(t, w.changeAccess("grant", simdiscord.Args{"user": member.ID, "role": team}), "either a `user` or a `role`")
	require.Contains(t, w.changeAccess("grant", simdiscord.Args{"role": team, "agent": "nobody"}), "no agent of that name")
	require.Contains(t, w.changeAccess("grant", simdiscord.Args{"role": team, "agent": "scout", "level": "admin"}), "Leave out `agent`")
}
