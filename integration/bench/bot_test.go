//go:build bench && linux

package bench_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// Lines of the program's log.
const (
	runEnded      = `"msg":"run ended"`
	ranWarm       = `"warm":true`
	startedAhead  = "container started ahead"
	sandboxProved = "sandbox proved"
)

// unthrottled lifts the limits that are there to stop a person who writes as fast as a benchmark.
const unthrottled = "user_messages_per_minute: 0\ndaily_budget: {runs: 0}\nlisten: off\n"

// Settings for what is started ahead. The harness turns that off unless the text names the setting.
const (
	noPool      = "warm_containers: 0\n"
	defaultPool = "warm_containers: auto\n"
)

// A bot is the real program in a fixture of its own.
type bot struct {
	*harness.Fixture
	*harness.Process
}

func serve(t *testing.T, settings string, script simmodel.Script) *bot {
	return serveOn(t, harness.OnDocker, settings, script)
}

func serveOn(t *testing.T, runtime harness.Runtime, settings string, script simmodel.Script, env ...string) *bot {
	f := harness.NewFixture(t, harness.Options{Runtime: runtime, NoRateLimits: true, Script: script, Settings: unthrottled + settings})
	b := &bot{f, f.Serve(env...)}
	b.AwaitOutput(sandboxProved)
	return b
}

// restart returns how long the next process took to be ready, with its sandbox proved.
func (b *bot) restart() time.Duration {
	b.Stop()
	began := time.Now()
	b.Process = b.Serve()
	b.AwaitOutput(sandboxProved)
	return time.Since(began)
}

// awaitCaughtUp waits until the bot has read its channels, which is once a second passes without a request.
func (b *bot) awaitCaughtUp() {
	for requests := -1; requests != len(b.Discord.Requests()); harness.Pause(time.Second) {
		requests = len(b.Discord.Requests())
	}
}

// containerStates lists Docker's word, such as "running", for each of the bot's containers.
func (b *bot) containerStates() (states []string) {
	for line := range strings.Lines(harness.Docker(b.T, "ps", "--all", "--no-trunc", "--format={{.State}} {{.Mounts}}")) {
		if strings.Contains(line, b.Workspaces) {
			states = append(states, strings.Fields(line)[0])
		}
	}
	return states
}

// awaitContainers returns when the first look began that found the containers as wanted.
func (b *bot) awaitContainers(what string, wanted func(states []string) bool) time.Time {
	for began := time.Now(); ; harness.Pause(20 * time.Millisecond) {
		looked, states := time.Now(), b.containerStates()
		if wanted(states) {
			return looked
		}
		require.Less(b.T, time.Since(began), time.Minute, "waiting for %s, but the containers are %q", what, states)
	}
}

// awaitNoContainers makes sure that the next message finds nothing started.
func (b *bot) awaitNoContainers() {
	b.awaitContainers("none to be left", func(states []string) bool { return len(states) == 0 })
}

// awaitRemoval returns when the spent containers were gone. Those started ahead may stay.
func (b *bot) awaitRemoval() time.Time {
	return b.awaitContainers("the removal of spent ones", func(states []string) bool {
		return !slices.Contains(states, "exited") && !slices.Contains(states, "removing")
	})
}

func (b *bot) newAgents(n int) (names []string) {
	for i := range n {
		names = append(names, agentName(i))
		b.NewAgent(names[i], "sandboxed")
	}
	return names
}

// answerAll sends each agent so many messages at once, and waits until every run is over.
func (b *bot) answerAll(agents []string, each int) {
	runs := b.Count(runEnded)
	var messages []simdiscord.Message
	for i := range each {
		for _, agent := range agents {
			messages = append(messages, b.Say(agent, prompt(i)))
		}
	}
	for _, message := range messages {
		require.Equal(b.T, "✅", b.Outcome(message))
	}
	b.AwaitCount(runEnded, runs+len(messages))
}

func prompt(round int) string { return fmt.Sprintf("Question %d: what comes next?", round) }

// arrival is when the model received a prompt.
func arrival(t *testing.T, model *simmodel.Server, said string) time.Time {
	requests := model.Requests()
	require.NotEmpty(t, requests)
	last := requests[len(requests)-1]
	require.Equal(t, said, last.Said())
	require.True(t, last.Contains(prompt(0)), "the session has its history")
	require.False(t, last.Contains("<turn role="), "the history is the session's own")
	return last.Time
}
