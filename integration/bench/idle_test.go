//go:build bench && linux

package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

func TestStart(t *testing.T) {
	b := serve(t, "", nil)
	b.newAgents(10)
	var starts samples
	for range rounds(t) {
		waitForQuiet(t)
		starts = append(starts, b.restart())
	}
	table.add(starts.within("**Start** to ready, with the sandbox proved", 1500*time.Millisecond, 500*time.Millisecond))
}

func TestIdle(t *testing.T) {
	// Unlike serve, this leaves the API and the dashboard on.
	f := harness.NewFixture(t, harness.Options{Runtime: harness.OnDocker, NoRateLimits: true, Settings: defaultPool})
	b := &bot{f, f.Serve()}
	b.newAgents(200)
	b.restart()
	b.awaitCaughtUp()

	share := 100 * coresUsed(10*time.Second, func() time.Duration { return processTime(t, b.PID()) })
	resident := memoryMB(t, b.PID(), "VmRSS")
	containers := len(b.containerStates())
	table.add(row{
		measure: "**Idle** with 200 agents: resident memory", value: fmt.Sprintf("%.0f MB", resident),
		ratio: fmt.Sprintf("%.0f MB of it is the program's file", memoryMB(t, b.PID(), "RssFile")),
		must:  "60 MB", aim: "30 MB", verdict: verdict(resident <= 60, resident <= 30),
	},
		row{measure: "Idle: processor", value: fmt.Sprintf("%.2f%% of a core", share), must: "under 0.5%", verdict: verdict(share < 0.5, false)},
		row{measure: "Idle: containers", value: fmt.Sprint(containers), must: "0", verdict: verdict(containers == 0, false)})
}
