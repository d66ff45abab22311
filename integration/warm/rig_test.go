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
	runEnded     = `"msg":"run ended"`
)

var warmth = regexp.MustCompile(runEnded + `.*"warm":(true|false)`)

type rig struct {
	*harness.World

	bot *harness.Process
}

func newRig(t *testing.T, bound int, profile string, env ...string) *rig {
	t.Helper()
	w := harness.NewWorld(t, harness.Options{
		NoRateLimits: true, Settings: fmt.Sprintf("warm_containers: %d\nuser_messages_per_minute: 0", bound),
	})
	r := &rig{World: w, bot: w.Serve(env...)}
	r.NewAgent(agent, profile)
	return r
}

func (r *rig) eventually(what string, done func() bool) {
	r.T.Helper()
	require.Eventually(r.T, done, time.Minute, 20*time.Millisecond, what)
}

func (r *rig) logged(text string) int { return strings.Count(r.bot.Output(), text) }

// andLogs does something, and waits until the log has one more of each line.
func (r *rig) andLogs(do func(), lines ...string) {
	r.T.Helper()
	before := r.bot.Output()
	do()
	for _, line := range lines {
		r.eventually(line, func() bool { return r.logged(line) > strings.Count(before, line) })
	}
}

// warmUp types in a channel, and waits for the container that this starts.
func (r *rig) warmUp(channel string) {
	r.T.Helper()
	r.andLogs(func() { r.Discord.Owner().Type(channel) }, startedAhead)
}

// ask returns the model's request and whether its container was warm, once the next one is ready.
func (r *rig) ask(channel, text string) (request simmodel.Request, warm bool) {
	r.T.Helper()
	r.andLogs(func() { r.Ask(channel, text) }, runEnded, startedAhead)
	requests := r.Model.Requests()
	runs := warmth.FindAllStringSubmatch(r.bot.Output(), -1)
	return requests[len(requests)-1], runs[len(runs)-1][1] == "true"
}

// only waits until an agent has one container, and returns its id.
func (r *rig) only(name string) (id string) {
	r.T.Helper()
	r.eventually("one container of "+name, func() bool {
		ids := r.Containers(name)
		id = strings.Join(ids, "")
		return len(ids) == 1
	})
	return id
}

func (r *rig) awaitNone(name string) {
	r.T.Helper()
	r.eventually("no container of "+name, func() bool { return len(r.Containers(name)) == 0 })
}
