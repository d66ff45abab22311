//go:build integration

// Package warm_test shows that an answer never differs because its container was started ahead.
package warm_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const (
	agent        = "scout"
	startedAhead = `"msg":"container started ahead"`
	warmedUp     = `"msg":"the CLI has warmed up"`
	runEnded     = `"msg":"run ended"`
)

var warmInLog = regexp.MustCompile(runEnded + `.*"warm":(true|false)`)

type fixture struct {
	*harness.Fixture

	bot *harness.Process
}

func newFixture(t *testing.T, bound int, profile string, env ...string) *fixture {
	t.Helper()
	base := harness.NewFixture(t, harness.Options{
		NoRateLimits: true, Settings: fmt.Sprintf("warm_containers: %d\nuser_messages_per_minute: 0", bound),
	})
	base.StayFarFromMidnight()
	f := &fixture{Fixture: base, bot: base.Serve(append(env, "DISCLAW_LOG_LEVEL=debug")...)}
	f.NewAgent(agent, profile)
	return f
}

func (f *fixture) eventually(what string, done func() bool) {
	f.T.Helper()
	require.Eventually(f.T, done, time.Minute, 20*time.Millisecond, what)
}

// doAndAwaitLog does something, and waits until the log has one more of each line.
func (f *fixture) doAndAwaitLog(do func(), lines ...string) {
	f.T.Helper()
	before := f.bot.Output()
	do()
	for _, line := range lines {
		f.bot.AwaitCount(line, strings.Count(before, line)+1)
	}
}

// warmUp types in a channel, and waits for the container that this starts.
func (f *fixture) warmUp(channel string) {
	f.T.Helper()
	f.doAndAwaitLog(func() { f.Discord.Owner().Type(channel) }, startedAhead, warmedUp)
}

// ask returns the model's request and whether its container was warm, once the next one is ready.
func (f *fixture) ask(channel, text string) (request simmodel.Request, warm bool) {
	f.T.Helper()
	f.doAndAwaitLog(func() { f.Ask(channel, text) }, runEnded, startedAhead, warmedUp)
	requests := f.Model.Requests()
	runs := warmInLog.FindAllStringSubmatch(f.bot.Output(), -1)
	return requests[len(requests)-1], runs[len(runs)-1][1] == "true"
}

// awaitOneContainer waits until an agent has one container, and returns its id.
func (f *fixture) awaitOneContainer(name string) (id string) {
	f.T.Helper()
	f.eventually("one container of "+name, func() bool {
		ids := f.Containers(name)
		id = strings.Join(ids, "")
		return len(ids) == 1
	})
	return id
}

func (f *fixture) awaitNoContainer(name string) {
	f.T.Helper()
	f.eventually("no container of "+name, func() bool { return len(f.Containers(name)) == 0 })
}
