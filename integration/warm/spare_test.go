//go:build integration

package warm_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const (
	spareStarted = `"msg":"spare container started"`
	spareUsed    = `"msg":"spare container used"`
	queuedText   = "the queued message"
)

// A queue has a message that the model holds up, another behind it, and a spare for that.
type queue struct {
	*fixture

	messages []simdiscord.Message
	spare    string
	release  chan struct{}
}

func newQueue(t *testing.T) *queue {
	t.Helper()
	q := &queue{release: make(chan struct{})}
	base := harness.NewFixture(t, harness.Options{
		NoRateLimits: true, Settings: "warm_containers: 1\nuser_messages_per_minute: 0",
		Script: func(ctx context.Context, _ simmodel.Request) simmodel.Reply {
			select {
			case <-q.release:
			case <-ctx.Done():
			}
			return simmodel.Say("Done.")
		},
	})
	base.StayFarFromMidnight()
	q.fixture = &fixture{Fixture: base, bot: base.Serve("DISCLAW_LOG_LEVEL=debug")}
	q.NewAgent(agent, "sandboxed")
	q.messages = []simdiscord.Message{q.Say(agent, "the slow message"), q.Say(agent, queuedText)}
	q.bot.AwaitOutput(spareStarted)
	q.Await("the model's request", func() bool { return len(q.Model.Requests()) == 1 })
	containers := q.Running(agent)
	require.Len(t, containers, 2)
	containers = slices.DeleteFunc(containers, func(id string) bool {
		return strings.Contains(q.Exec(id, "sh", "-c", "cat /proc/[0-9]*/cmdline; true"), "stream-json")
	})
	require.Len(t, containers, 1, "only one has a CLI")
	q.spare = containers[0]
	return q
}

func (q *queue) finish() {
	q.T.Helper()
	close(q.release)
	for _, message := range q.messages {
		require.Equal(q.T, "✅", q.Outcome(message))
	}
}

func TestTheRequestIsTheSameQueuedAndCold(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.doAndAwaitLog(q.finish, spareUsed, startedAhead, warmedUp)
	ahead := q.Model.Requests()[1]
	require.True(t, ahead.Contains("the slow message"))

	transcripts, err := filepath.Glob(q.Path(agent, ".disclaw/home/.claude/projects/*/*.jsonl"))
	require.NoError(t, err)
	require.Len(t, transcripts, 1)
	transcript, err := os.ReadFile(transcripts[0])
	require.NoError(t, err)
	before, _, _ := strings.Cut(string(transcript), queuedText)
	q.WriteFile(transcripts[0], before[:strings.LastIndexByte(before, '\n')+1])
	cold, warm := q.ask(agent, queuedText)
	require.False(t, warm, "the transcript has changed")
	require.Equal(t, bytesOf(cold), bytesOf(ahead))
}

func TestAKilledSpareCostsTheMessageNothing(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.KillContainer(q.spare)
	q.Await("the spare's removal", func() bool { return !slices.Contains(q.Containers(agent), q.spare) })
	q.finish()
	q.bot.AwaitCount(runEnded, 2)
	require.Len(t, q.Model.Requests(), 2)
}

func TestASpareIsSweptAfterACrash(t *testing.T) {
	t.Parallel()
	q := newQueue(t)
	q.bot.Kill()
	q.bot = q.Serve()
	q.finish()
	q.Await("the sweep", func() bool { return !slices.Contains(q.Containers(agent), q.spare) })
}
