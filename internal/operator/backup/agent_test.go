//go:build unix

package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/store"
)

func TestOneAgentComesBackAndTheOthersStayAsTheyAre(t *testing.T) {
	ctx := t.Context()
	in, db := running(t)
	write(t, in.checkpoints(), "1/index", "alpha's")
	write(t, in.checkpoints(), "2/index", "beta's")
	write(t, in.Settings, settingsFile, "then: 1")
	require.NoError(t, db.AddAgent(ctx, &store.Agent{Name: "unmade", State: store.AgentCreating}))
	file, _ := backUp(t, in)

	agents, err := db.Agents(ctx)
	require.NoError(t, err)
	require.NoError(t, db.EraseAgent(ctx, agents[0]))
	require.NoError(t, db.EraseAgent(ctx, agents[2]))
	require.NoError(t, os.RemoveAll(filepath.Join(in.checkpoints(), "1")))
	beta, err := db.ChangeAgent(ctx, agents[1].ID, func(agent *store.Agent) { agent.Role = "newer" })
	require.NoError(t, err)
	install, err := db.Install(ctx)
	require.NoError(t, err)
	write(t, in.Workspaces, "beta/CLAUDE.md", "newer")
	write(t, in.checkpoints(), "2/index", "newer")
	write(t, in.Settings, settingsFile, "now: 1")
	_, err = RestoreAgent(ctx, in, file, "alpha")
	require.ErrorContains(t, err, "stop the bot")
	require.NoError(t, db.Close())

	before := contents(t, in.Workspaces)
	for name, want := range map[string]string{
		"": "name is empty", "gamma": `no agent named "gamma"`, "../alpha": "no agent named", "beta": "is not overwritten", "alpha": `alpha" exists`,
	} {
		_, err := RestoreAgent(ctx, in, file, name)
		require.ErrorContains(t, err, want)
		require.Equal(t, before, contents(t, in.Workspaces), name)
	}
	_, err = RestoreAgent(ctx, in, file, "unmade")
	require.Error(t, err)

	require.NoError(t, os.RemoveAll(filepath.Join(in.Workspaces, "alpha")))
	killedWhileMoving(t, in)
	report, err := RestoreAgent(ctx, in, file, "alpha")
	require.NoError(t, err)
	require.Equal(t, Report{Created: report.Created, Agents: 1}, report)

	db = openStore(t, in)
	agents, err = db.Agents(ctx)
	require.NoError(t, err)
	require.Len(t, agents, 2)
	require.Contains(t, agents, beta)
	alpha := max(agents[0].ID, agents[1].ID)
	require.Equal(t, map[string]string{"alpha/CLAUDE.md": "I am alpha", "beta/CLAUDE.md": "newer"}, contents(t, in.Workspaces))
	require.Equal(t, map[string]string{fmt.Sprint(alpha, "/index"): "alpha's", "2/index": "newer"}, contents(t, in.checkpoints()))
	require.Equal(t, map[string]string{settingsFile: "now: 1", ".env": secret}, contents(t, in.Settings))
	still, err := db.Install(ctx)
	require.NoError(t, err)
	require.Equal(t, install, still)
}

func TestOneAgentComesBackWithNoAccessThatPeopleLackNow(t *testing.T) {
	ctx := t.Context()
	in, db := running(t)
	agents, err := db.Agents(ctx)
	require.NoError(t, err)
	require.NoError(t, db.AddPermit(ctx, store.Permit{Who: "123456789012345678", AgentID: agents[0].ID}))
	require.NoError(t, db.AddPermit(ctx, store.Permit{Who: "7", AgentID: agents[1].ID}))
	file, _ := backUp(t, in)
	require.NoError(t, db.EraseAgent(ctx, agents[0]))
	now, err := db.Permits(ctx)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	require.NoError(t, os.RemoveAll(filepath.Join(in.Workspaces, "alpha")))

	report, err := RestoreAgent(ctx, in, file, "alpha")
	require.NoError(t, err)
	require.Len(t, report.Notes, 1)
	require.Regexp(t, `\["123456789012345678"\].*/access grant agent:alpha`, report.Notes[0])
	after, err := openStore(t, in).Permits(ctx)
	require.NoError(t, err)
	require.Equal(t, now, after)
}

func TestAKilledRestoreOfOneAgentIsNotTakenBackOnceItIsStored(t *testing.T) {
	in, db := running(t)
	file, _ := backUp(t, in)
	agents, err := db.Agents(t.Context())
	require.NoError(t, err)
	require.NoError(t, db.EraseAgent(t.Context(), agents[1]))
	require.NoError(t, db.Close())
	require.NoError(t, os.RemoveAll(filepath.Join(in.Workspaces, "beta")))
	write(t, in.Workspaces, workspacesStage+"/"+journalFile, `["alpha"]`)

	_, err = RestoreAgent(t.Context(), in, file, "beta")
	require.NoError(t, err)
	require.Equal(t, map[string]string{"alpha/CLAUDE.md": "I am alpha", "beta/CLAUDE.md": "I am beta"}, contents(t, in.Workspaces))
}
