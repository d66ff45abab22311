//go:build integration

package reload_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestSettingsAndProfilesChangeWithoutARestart(t *testing.T) {
	const secret = "a-password-added-later"
	f := harness.NewFixture(t, harness.Options{Settings: "monthly_budget: {runs: 1}", NoRateLimits: true})
	team := f.Discord.AddRole("team")
	member := f.Discord.AddMember("member", team)
	f.StayFarFromMidnight()
	f.Serve()
	f.NewAgent("scout", "sandboxed")
	f.Ask("scout", "hello")
	require.Equal(t, "❌", f.Outcome(f.Say("scout", "over the budget")))

	told := func(text string) {
		t.Helper()
		f.Await(text, func() bool {
			return slices.ContainsFunc(f.Texts(harness.Management), func(post string) bool { return strings.Contains(post, text) })
		})
	}
	path := filepath.Join(f.Dir, "disclaw.yaml")
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	save := func(text string) { // as an editor on Windows does
		f.WriteFile(path+".new", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
		require.NoError(t, os.Rename(path+".new", path))
	}
	raised := strings.Replace(string(written), "runs: 1", "runs: 9", 1)
	save("streaming: perhaps\n" + raised)
	told("disclaw.yaml:1`")
	require.Equal(t, "❌", f.Outcome(f.Say("scout", "still over the budget")))

	f.SetVariables("DB_PASSWORD=" + secret)
	save(raised + "access: {members: [" + team + "]}\nvariables: [{name: DB_PASSWORD, agents: [scout]}]\nmanagement_channel: other\n")
	f.WriteFile(filepath.Join(f.Dir, "profiles.d", "sandboxed", "profile.yaml"), "description: Rhymes.")
	f.WriteFile(filepath.Join(f.Dir, "profiles.d", "sandboxed", "CLAUDE.md"), "Answer in rhyme.")
	told("Settings reloaded: `monthly_budget`, `access`, `variables`. ⚠️ Restart DisClaw to apply the change to `management_channel`.")
	told("Profiles reloaded: `sandboxed`")
	f.Await("the channel to open", func() bool { return member.CanSee("scout") })
	require.Equal(t, "✅", f.Outcome(member.Say("scout", simmodel.Steps(simmodel.Say("It is "+secret)))))
	require.Contains(t, strings.Join(f.Texts("scout"), "\n"), "It is [secret DB_PASSWORD]")
	require.Contains(t, f.ReadFile("scout", "CLAUDE.md"), "Answer in rhyme.")

	save(raised + "access: {members: [1]}\nvariables: [{name: DB_PASSWORD, agents: [scout]}]\ndisk_reserve_mb: 100000000\n")
	f.Await("the channel to close", func() bool { return !member.CanSee("scout") })
	told("once 100000000 MB (`disk_reserve_mb`) are free")
	require.Equal(t, 1, f.Discord.Identifies())
}
