package setup

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simgithub"
)

func TestAGitHubTokenIsCheckedSavedAndKept(t *testing.T) {
	f, github := newFixture(t, simdiscord.Options{}), simgithub.New(t)
	f.write(".env", "GITHUB_SERVER_URL="+github.URL+"\n")
	require.True(t, f.answer(token, "1", key, "UTC", "0", "", key, "github_pat_expired", github.Token))
	f.assertSaid("Pull requests", "not sent to GitHub", "GitHub rejected that token", `works, as "`+simgithub.Owner+`"`)
	require.NotContains(t, f.output.String(), github.Token)

	require.True(t, f.answer("", "", "", "", "", ""))
	f.assertSaid("keep the one that is set")
	require.Equal(t, github.Token, f.config().GitHubToken())
}
