package consent

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestAGrantForAnExactCommandNamesIt(t *testing.T) {
	db, agent := simcore.Store(t), store.Agent{Name: "one", Profile: "developer", State: store.AgentReady}
	require.NoError(t, db.AddAgent(t.Context(), &agent))
	for _, r := range []request{
		{subject: "cd app &&\n  cat $dir/.env", needs: []guard.Need{{Key: "exact:1"}, {Key: "run:cat"}}},
		{subject: strings.Repeat("long ", 1000), needs: []guard.Need{{Key: "exact:2"}}},
		{needs: []guard.Need{{Key: "exact:3"}}}, // as an earlier release stored it
	} {
		require.NoError(t, db.AddApprovals(t.Context(), r.approvals(agent, orchestrator.Person{ID: "1"})))
	}
	approvals, err := db.Approvals(t.Context(), agent.ID)
	require.NoError(t, err)
	covers := map[string]string{}
	for _, approval := range approvals {
		covers[approval.Key] = describe(approval)
	}
	require.Equal(t, "the exact command `cd app && cat $dir/.env`", covers["exact:1"])
	require.Equal(t, "running `cat` with any arguments", covers["run:cat"])
	require.Less(t, notice.Length(covers["exact:2"]), 2*maxSubjectLength)
	require.Equal(t, "one exact command", covers["exact:3"])
}
