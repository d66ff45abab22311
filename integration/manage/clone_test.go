//go:build integration

package manage_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestACloneThatIsTooLargeLeavesNothing(t *testing.T) {
	t.Parallel()
	host, data := harness.NewGitHost(t), make([]byte, 30<<20)
	_, _ = rand.Read(data)
	large, small := host.Add("large", map[string]string{"data": string(data)}), host.Add("small", map[string]string{"data": "little"})
	f := harness.NewFixture(t, harness.Options{Settings: fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]", host.URL)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	f.WriteFile(filepath.Join(f.Dir, "profiles.d/tight/profile.yaml"), "extends: developer\nlimits: {workspace_mb: 10}")
	f.Serve()
	f.AwaitSession(1)
	create := func(repository string) string {
		return f.Command(harness.Management, "new-agent", simdiscord.Args{"name": "shop", "profile": "tight", "repo": repository}).Content
	}

	require.Contains(t, create(large), "more than the 10 MB")
	_, hasChannel := f.Discord.Channel("shop")
	require.False(t, hasChannel)
	require.NoDirExists(t, f.Path("shop", ""))

	require.Contains(t, create(small), "is ready")
	require.Equal(t, "little", f.ReadFile("shop", "small/data"))
	channel, _ := f.Discord.Channel("shop")
	require.Contains(t, f.ReadFile("shop", "agent.yaml"), channel.ID)
	_, err := os.Lstat(f.Path("shop", ".disclaw/clone"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestAnAgentOutlivesAKillDuringItsClone(t *testing.T) {
	t.Parallel()
	host := harness.NewGitHost(t)
	repository := host.Add("app", map[string]string{"data": "little"})
	address, err := url.Parse(host.URL)
	require.NoError(t, err)
	var asked, back atomic.Bool
	stalled := make(chan struct{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case back.Load():
			httputil.NewSingleHostReverseProxy(address).ServeHTTP(w, r)
		case asked.Swap(true):
			panic(http.ErrAbortHandler)
		default:
			close(stalled)
			<-r.Context().Done()
		}
	}))
	t.Cleanup(front.Close)
	f := harness.NewFixture(t, harness.Options{Settings: fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]", front.URL)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	awaitReport := func(text string) {
		f.Await(text, func() bool { return strings.Contains(strings.Join(f.Texts(harness.Management), "\n"), text) })
	}
	bot := f.Serve()
	f.AwaitSession(1)
	f.Discord.Owner().Command(harness.Management, "new-agent", simdiscord.Args{"name": "shop", "repo": strings.Replace(repository, host.URL, front.URL, 1)})
	f.AwaitClosed("the clone to begin", stalled)
	waiting := f.Say("shop", "hello")
	bot.Kill()

	f.Serve()
	awaitReport("could not finish making **shop**")
	require.Equal(t, "❌", f.Outcome(waiting))

	back.Store(true)
	require.Equal(t, "✅", f.Outcome(f.Say("shop", "and now?")))
	require.Equal(t, "little", f.ReadFile("shop", "app/data"))
	awaitReport("I have finished making **shop**")
}
