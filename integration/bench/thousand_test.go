//go:build bench && linux

package bench_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/store"
)

// TestThousandRuns has one process carry that many runs on a simulated runtime. All but one work
// on and on; the last is a message whose dispatch is timed.
func TestThousandRuns(t *testing.T) {
	const limitMB = 1000
	runs := size(t, "BENCH_SIMULATED_RUNS", 1000)
	others := int64(runs - 1)
	c := serveCrowd(t, runs)
	idle := c.timeDispatch()

	var messages []simdiscord.Message
	for i := 1; i < runs; i++ {
		messages = append(messages, c.Say(agentName(i), keepWorking))
		harness.Pause(stepTime / time.Duration(runs)) // so that their steps do not all begin together
	}
	c.Await("every run to be at work", func() bool { return c.guests.working.Load() == others })
	harness.Pause(stepTime)

	if os.Getenv(profileVariable) != "" {
		c.Signal(syscall.SIGUSR1)
	}
	began, used, steps, requests := time.Now(), processTime(t, c.PID()), c.guests.steps.Load(), len(c.Discord.Requests())
	busy := c.timeDispatch()
	seconds := time.Since(began).Seconds()
	cores, stepRate := (processTime(t, c.PID())-used).Seconds()/seconds, float64(c.guests.steps.Load()-steps)/seconds
	requestRate := float64(len(c.Discord.Requests())-requests) / seconds
	require.Equal(t, others, c.guests.working.Load(), "no run has ended early")

	c.guests.finish.Store(true)
	c.AwaitCount(runEnded, len(idle)+len(busy)+len(messages))
	for _, message := range messages {
		require.Equal(t, "✅", c.Outcome(message))
	}
	assert.Zero(t, c.Count(`"level":"ERROR"`))

	peak, ratio, pace := memoryMB(t, c.PID(), "VmHWM"), busy.over(idle), stepRate*stepTime.Seconds()/float64(others)
	dispatch := busy.row("Dispatch among them, from a message's storing to its prompt")
	dispatch.ratio, dispatch.must, dispatch.verdict = fmt.Sprintf("%.2f × idle", ratio), "2 ×", verdict(ratio <= 2, false)
	table.add(row{
		measure: fmt.Sprintf("**%d runs at once** on a simulated runtime: most resident memory", runs), value: fmt.Sprintf("%.0f MB", peak),
		must: "under 1,000 MB", verdict: verdict(peak < limitMB, false),
	}, dispatch, idle.row("The same dispatch, idle"), row{
		// Runs that are held up would make the other figures look better.
		measure: "Their steps", value: fmt.Sprintf("%.0f a second", stepRate), ratio: fmt.Sprintf("%.2f × unhindered", pace),
		must: "0.9 ×", verdict: verdict(pace >= 0.9, false),
	},
		row{measure: "DisClaw's processor time for them", value: fmt.Sprintf("%.2f cores", cores)},
		row{measure: "Requests to Discord meanwhile", value: fmt.Sprintf("%.0f a second", requestRate), must: "50", verdict: verdict(requestRate <= 50, false)})
}

// A crowd is DisClaw with many agents, on a simRuntime.
type crowd struct {
	bot
	t      *testing.T
	guests *simGuests
	db     *sql.DB
}

func serveCrowd(t *testing.T, agents int) *crowd {
	guests, model := serveGuests(t), httptest.NewServer(http.HandlerFunc(streamStep))
	t.Cleanup(model.Close)
	// The month's budget is checked for every request, but is out of reach.
	settings := fmt.Sprintf("%smonthly_budget: {usd: 100000}\nmax_concurrent_agents: %d", unthrottled, agents)
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Runtime: harness.OnDocker, Settings: settings})
	home := t.TempDir()
	f.SetVariables("ANTHROPIC_BASE_URL=" + model.URL)
	program, err := os.Executable()
	require.NoError(t, err)
	f.Program = program
	env := []string{"DISCLAW_HOME=" + home, guestsVariable + "=" + guests.socket, profileVariable + "=" + os.Getenv(profileVariable)}
	// The bot makes its own channel first. The agents' are more than Discord would let it make.
	f.Serve(env...).Stop()

	path := filepath.Join(home, "disclaw.db")
	db, err := store.Open(t.Context(), path)
	require.NoError(t, err)
	for i := range agents {
		agent := store.Agent{Name: agentName(i), ChannelID: f.Discord.AddChannel(agentName(i)).ID, Profile: "developer", State: store.AgentReady}
		require.NoError(t, db.AddAgent(t.Context(), &agent))
		f.WriteFile(f.Path(agent.Name, "CLAUDE.md"), "Keep the tests passing.\n")
	}
	require.NoError(t, db.Close())

	c := &crowd{bot: bot{f, f.Serve(env...)}, t: t, guests: guests}
	c.AwaitOutput(sandboxProved)
	c.AwaitCount("profile files updated", agents)
	c.awaitCaughtUp()
	c.db, err = sql.Open("sqlite", "file:"+path+"?mode=ro&_pragma=busy_timeout(5000)")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.db.Close()) })
	return c
}

// timeDispatch sends the first agent one message after another, over at least the time of a step.
// Each costs four requests to Discord, which count towards its limit, so there are three a second.
func (c *crowd) timeDispatch() (times samples) {
	count := 3 * int(stepTime.Seconds())
	for range count {
		harness.Pause(stepTime / time.Duration(count))
		message := c.Say(agentName(0), answerNow)
		require.Equal(c.t, "✅", c.Outcome(message))
		var stored bun.NullTime // which is read from the clock just before the row is written
		require.NoError(c.t, c.db.QueryRow("SELECT admitted_at FROM messages WHERE source_id = ?", message.ID).Scan(&stored))
		times = append(times, (<-c.guests.prompted).Sub(stored.Time))
	}
	return times
}
