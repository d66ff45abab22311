//go:build kubernetes

package helm_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// The backup is one that a released DisClaw wrote under Compose.
func TestABackupFromComposeGoesOnUnderRestrictedPodSecurity(t *testing.T) {
	const agent, policy = "scout", "networkLock=policy"
	released := filepath.Join(harness.Checkout(), "integration/shipped/testdata/b0cd11d")
	f := newFixture(t, harness.Options{Settings: "retention: {messages_days: 0, audit_days: 0, transcripts_days: 0}"})
	text, err := os.ReadFile(filepath.Join(released, "discord.json"))
	require.NoError(t, err)
	var server simdiscord.State
	require.NoError(t, json.Unmarshal(text, &server))
	f.Discord.Load(server)
	r := prepare(f, "enforced-helm-", "restricted")

	require.Contains(t, r.install(policy, "maintenance=true"), "disclaw restore /data/backup.tar.gz")
	r.kubectl("cp", filepath.Join(released, "backup.tar.gz"), pod+":/data/backup.tar.gz")
	restored := r.disclaw("restore", "/data/backup.tar.gz")
	require.Contains(t, restored, "Restored 1 agent")
	require.Contains(t, restored, "It is saved as /data/restored-settings/disclaw.yaml")
	r.kubectl("exec", pod, "--", "rm", "/data/backup.tar.gz")
	require.Empty(t, r.kubectl("exec", pod, "--", "find", "/workspaces", "/data", "-mindepth", "1", "!", "-uid", "1000"))
	require.Zero(t, r.Discord.Identifies(), "the bot is stopped")

	r.install(policy)
	r.AwaitSession(1)
	r.Discord.Owner().Click(r.awaitPost(agent, "this was queued"), "Run them")
	r.awaitPost(agent, "You said: this was queued")
	notes := harness.File{Path: "/workspace/notes.md"}
	require.Contains(t, r.Ask(agent, simmodel.Steps(simmodel.Call("Read", notes), simmodel.EchoResults())), "Monday")
	requests := r.Model.Requests()
	last := requests[len(requests)-1]
	require.True(t, last.Contains("the first message"), "the model is reminded of the first message")
	require.False(t, last.Contains(`<turn role=`), "by its session, not by the fallback")
	r.Ask(agent, simmodel.Steps(simmodel.Call("Read", notes), simmodel.Call("Write", harness.File{Path: notes.Path, Content: "Sunday"})))
	require.Equal(t, "Sunday", r.ReadFile(agent, "notes.md"))

	// Settings and profiles change with no restart.
	identifies := r.Discord.Identifies()
	r.run("sed", "-i", "$a max_concurrent_agents: 7", "disclaw.yaml")
	r.run("sed", "-i", `s/^\( *\)extends: sandboxed/&\n\1description: Takes notes./`, "images.yaml")
	r.install(policy)
	r.kubectl("annotate", "pod", pod, "refresh=now") // The kubelet would otherwise look within a minute or two.
	r.awaitPost(harness.Management, "Settings reloaded: `max_concurrent_agents`")
	r.awaitPost(harness.Management, "Profiles reloaded: `"+ownProfile+"`")
	require.Equal(t, identifies, r.Discord.Identifies())

	require.Contains(t, r.disclaw("backup", "/data/backup.tar.gz"), "Backed up 1 agent")
	require.Contains(t, r.kubectl("exec", pod, "--", "tar", "-tf", "/data/backup.tar.gz"), "profiles.d/"+ownProfile+"/profile.yaml")

	r.run("helm", "uninstall", "disclaw", "--namespace", r.namespace)
	require.Equal(t, "disclaw-data disclaw-workspaces disclaw-agents",
		r.kubectl("get", "persistentvolumeclaims,networkpolicies", "--output=jsonpath={.items[*].metadata.name}"))
	require.Empty(t, r.kubectl("get", "persistentvolumeclaims", "--output=jsonpath={.items[*].metadata.deletionTimestamp}"))
}
