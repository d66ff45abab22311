//go:build integration

package developer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestAnAgentIsGivenRepositoriesWithTheirSubmodulesAndLFSFiles(t *testing.T) {
	t.Parallel()
	host := harness.NewGitHost(t)
	const attributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n"
	lib := host.Add("lib", files{".gitattributes": attributes, "lib.bin": host.StoreLFS("the library's data")})
	payroll := host.Add("payroll", files{"salaries.txt": "confidential"})
	app := host.Add("app", files{
		".gitattributes": attributes, "logo.bin": host.StoreLFS("a logo"), "lost.bin": harness.LFSPointer("never uploaded"),
		".gitmodules": "[submodule \"a\"]\npath=a payroll\nurl=" + payroll + "\n[submodule \"b\"]\npath=local\nurl=/workspace/lib\n" +
			"[submodule \"c\"]\npath=vendor/lib\nurl=../lib.git\n",
	})
	for path, of := range map[string]string{"a payroll": "payroll", "local": "lib", "vendor/lib": "lib"} {
		host.AddSubmodule("app", path, of)
	}
	f := harness.NewFixture(t, harness.Options{Settings: strings.Replace(longTimeout, "warm_containers: 0\n", "", 1) +
		fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	f.Serve()
	f.NewAgent(agent, "developer")
	configure := func(option, address string) string {
		return f.Command(agent, "agent-config", simdiscord.Args{option: address}).Content
	}
	const fix = "has not been given that repository. An admin can give it with /agent-config repo"

	answer, _ := f.Begin(agent, harness.Shell("git clone "+lib)).End("✅")
	require.Contains(t, answer, fix)
	require.Empty(t, host.Requested())

	f.WriteFile(f.Path(agent, "lib/mine.txt"), "kept")
	require.Contains(t, configure("repo", lib), "has `lib` already, which was left as it is")
	require.Equal(t, "kept", f.ReadFile(agent, "lib/mine.txt"))
	require.Contains(t, configure("repo", host.URL+"/team/nothing.git"), "was not found")

	report := configure("repo", app)
	require.Contains(t, report, "Repositories: `"+lib+"`, `"+app+"`\n")
	require.Contains(t, report, "submodules are empty: `a payroll` from `"+payroll+"`, `local` from `/workspace/lib`.")
	require.Contains(t, report, "only pointers: `lost.bin`.")
	require.Equal(t, "a logo", f.ReadFile(agent, "app/logo.bin"))
	require.Equal(t, "the library's data", f.ReadFile(agent, "app/vendor/lib/lib.bin"))

	push := f.Begin(agent, harness.Shell("cd /workspace/app && printf photo > new.bin && git add new.bin && git commit -qm Photo && git push"))
	upload := push.Question("uploading 1 LFS file")
	require.False(t, host.HasLFS("photo"), "nothing is uploaded before the click")
	f.Discord.Owner().Click(upload, "Allow once")
	push.Click("pushing 1 commit", "Allow once")
	push.End("✅")
	require.True(t, host.HasLFS("photo"))
	require.Equal(t, strings.TrimSpace(harness.LFSPointer("photo")), host.Git("app", "show", "main:new.bin"))
	require.Regexp(t, `^coder \(asked by \w+\) <coder@disclaw.invalid>$`, host.Git("app", "log", "-1", "--format=%an <%ae>"))

	require.Contains(t, configure("remove-repo", app), "no longer has")
	answer, _ = f.Begin(agent, harness.Shell("git -C /workspace/app fetch", "git ls-remote "+lib)).End("✅")
	require.Contains(t, answer, fix)
	require.Contains(t, answer, "refs/heads/main")
	require.NotContains(t, host.Requested(), "payroll")
}

func TestAnAdditionOutlivesAKillAndOpensNoOtherRepository(t *testing.T) {
	t.Parallel()
	host := harness.NewGitHost(t)
	host.Add("app", files{"data": "little"})
	backend, err := url.Parse(host.URL)
	require.NoError(t, err)
	var asked atomic.Bool
	stalled := make(chan struct{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Swap(true) {
			httputil.NewSingleHostReverseProxy(backend).ServeHTTP(w, r)
		} else {
			close(stalled)
			<-r.Context().Done()
		}
	}))
	t.Cleanup(front.Close)
	forge := strings.Replace(front.Listener.Addr().String(), "127.0.0.1", "forge.test", 1)
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout +
		fmt.Sprintf("private_hosts: ['%s=127.0.0.1']\nroutes: [{name: forge, upstream: 'http://%[1]s', secret: FORGE_TOKEN, git: true}]\n", forge)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	bot := f.Serve()
	f.NewAgent(agent, "developer")
	f.Discord.Owner().Command(agent, "agent-config", simdiscord.Args{"repo": "http://" + forge + "/team/app.git"})
	f.AwaitClosed("the clone to begin", stalled)
	waiting := f.Begin(agent, harness.Shell("cat /workspace/app/data", "git clone http://"+forge+"/team/payroll.git"))
	bot.Kill()

	f.Serve()
	waiting.Click(forge, "Allow once")
	answer, _ := waiting.End("✅")
	require.Contains(t, answer, "little")
	require.Contains(t, answer, "DisClaw sends no token: this agent has not been given that repository. An admin can give it")
	require.Contains(t, strings.Join(f.Texts(harness.Management), "\n"), "The repository for **coder** is ready")

	command := func(code int, more ...string) string {
		process := f.Launch(append([]string{"agent", "repo", agent, "http://" + forge + "/team/app"}, more...))
		require.Equal(t, code, process.Wait(), process.Output())
		return process.Output()
	}
	require.Contains(t, command(1), "has that repository already")
	require.Contains(t, command(0, "--remove"), "no longer has")
	require.Contains(t, command(0), "left as it is")
}
