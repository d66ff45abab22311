package discord

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/store"
)

func TestPermissionsAreListedAndOneIsTakenBack(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	w.access.Members = []string{"everyone"}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("one")
	permissions := func(args simdiscord.Args) string {
		return w.response(w.Owner().Command("one", "permissions", args)).Content
	}
	require.Contains(t, permissions(nil), "nothing beyond")

	agent, err := w.db.AgentNamed(t.Context(), "one")
	require.NoError(t, err)
	for _, key := range []string{"host registry.test:443", "rm-rf:/workspace/data", "push git.test/a refs/heads/main"} {
		require.NoError(t, w.db.AddApprovals(t.Context(), []store.Approval{{AgentID: agent.ID, Key: key, ApprovedBy: w.Owner().ID, ApprovedAt: time.Now()}}))
	}
	listed := permissions(nil)
	for _, shown := range []string{"connecting to `registry.test:443`", "`rm -r` of `data`", "adding commits to `refs/heads/main`", w.Owner().ID} {
		require.Contains(t, listed, shown)
	}

	choices := w.response(w.Owner().Autocomplete("one", "permissions", "revoke", simdiscord.Args{"revoke": "Registry"})).Choices
	require.Len(t, choices, 1)
	revoke := simdiscord.Args{"revoke": choices[0].Value}
	require.Contains(t, w.response(w.AddMember("member").Command("one", "permissions", revoke)).Content, "admins")
	require.Contains(t, permissions(revoke), "needs consent again for connecting to `registry.test:443`")
	require.Contains(t, permissions(revoke), "no such permission")
	keys, err := w.db.ApprovalKeys(t.Context(), agent.ID)
	require.NoError(t, err)
	require.Equal(t, []string{"push git.test/a refs/heads/main", "rm-rf:/workspace/data"}, keys)
}
