//go:build bench && linux

package bench_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestNewTask(t *testing.T) {
	const files, rounds, agent = 10_000, 5, "coder"
	host, content := harness.NewGitHost(t), map[string]string{}
	for i := range files {
		content[fmt.Sprintf("%d/%d.txt", i/100, i)] = strings.Repeat(fmt.Sprintln("line of file", i), 50)
	}
	address := host.Add("app", content)
	f := harness.NewFixture(t, harness.Options{
		NoRateLimits: true, Settings: unthrottled + fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL),
	})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	process := f.Serve()
	process.AwaitOutput(sandboxProved)
	f.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "profile": "developer", "repo": address})

	var ready, asked samples
	for round := range rounds {
		began := time.Now()
		thread := regexp.MustCompile(`\d+`).FindString(f.Command(agent, "task", simdiscord.Args{"prompt": prompt(round)}).Content)
		f.Await("the task's worktree", func() bool { return strings.Contains(strings.Join(f.Texts(thread), "\n"), "Working in") })
		ready = append(ready, time.Since(began))
		process.AwaitCount(runEnded, round+1)
		requests := f.Model.Requests()
		require.Equal(t, prompt(round), requests[len(requests)-1].Said())
		asked = append(asked, requests[len(requests)-1].Time.Sub(began))
	}
	table.add(ready.within("New task on 10,000 files, `/task` to its worktree", 2*time.Second, time.Second), asked.row("New task on 10,000 files, `/task` to model"))
}
