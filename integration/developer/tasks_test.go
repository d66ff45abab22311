//go:build integration

package developer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestThreeTasksWorkAtOnceAndEachCommitsOnlyItsOwnChange(t *testing.T) {
	t.Parallel()
	host := harness.NewGitHost(t)
	lib := host.Add("lib", files{"lib.txt": "the library"})
	app := host.Add("app", files{
		".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "logo.bin": host.StoreLFS("a logo"),
		".gitmodules": "[submodule \"lib\"]\npath=lib\nurl=../lib.git\n",
	})
	host.AddSubmodule("app", "lib", "lib")
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout + fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	f.Serve()
	f.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "profile": "developer", "repo": app})
	f.Command(agent, "agent-config", simdiscord.Args{"repo": lib})
	host.Commit("app", "Pushed after the clone", files{"late.txt": "late"})

	threads := map[string]string{}
	start := func(name string) string {
		// Each commits all that it sees, once all three have written their file.
		return "Add " + name + "\n" + harness.Shell("echo "+name+" > "+name+".txt; until [ $(ls ../*/new-*.txt | wc -l) = 3 ]; do sleep 0.1; done; "+
			"git add -A && git commit -qm "+name+" && echo done: $(git branch --show-current) $(git show --name-only --format=) after $(git log -1 --format=%s HEAD~) "+
			"with $(cat logo.bin lib/lib.txt) in $HOME")
	}
	for _, name := range []string{"new-a", "new-b"} {
		threads[name] = regexp.MustCompile(`\d+`).FindString(f.Command(agent, "task", simdiscord.Args{"prompt": start(name)}).Content)
	}
	require.Contains(t, f.Command(agent, "agent-config", simdiscord.Args{"threads": "tasks"}).Content, "each new message in the channel starts a task")
	written := f.Say(agent, start("new-c"))
	threads["new-c"] = written.ID
	require.Equal(t, "✅", f.Outcome(written))

	for name, id := range threads {
		var said string
		f.Await("the answer of "+name, func() bool {
			said = strings.Join(f.Texts(id), "\n")
			return strings.Contains(said, "done: disclaw/")
		})
		thread, _ := f.Discord.Channel(id)
		require.Equal(t, "Add "+name, thread.Name)
		require.Regexp(t, "on the branch `disclaw/add-"+name+"-\\w{4}` from `main`", said)
		require.Regexp(t, "done: disclaw/add-"+name+`-\w{4} `+name+".txt after Pushed after the clone with a logothe library in /workspace/.disclaw/home", said)
		require.NotContains(t, said, "⚠️")
	}
	stray, err := filepath.Glob(f.Path(agent, "app/*.txt"))
	require.NoError(t, err)
	require.Empty(t, stray, "the agent's own tree is as it was")

	write := func(path string) string {
		return simmodel.Steps(simmodel.Call("Write", harness.File{Path: path, Content: "text"}), simmodel.EchoResults())
	}
	require.Contains(t, f.Ask(threads["new-a"], write("/workspace/app/other.txt")), "outside this task's folder")
	f.Command(agent, "agent-config", simdiscord.Args{"threads": "off"})
	require.Contains(t, f.Ask(agent, write("/workspace/.tasks/other.txt")), "change only in their own threads")
	_, err = os.Stat(f.Path(agent, ".tasks/other.txt"))
	require.ErrorIs(t, err, os.ErrNotExist)
}
