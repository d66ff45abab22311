//go:build bench && linux

package bench_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const (
	// unmeasured rounds give each session a history, and fill the page cache.
	unmeasured = 2

	// The answer comes in two pieces of one length.
	firstWords, lastWords = "These are the first words. ", "And these here are the end."
	// thinking is the time between the two.
	thinking = 150 * time.Millisecond
)

// A contender takes one message to the model, says how long that took, and returns once its work is over.
type contender func(text string) time.Duration

// compare has the contenders take turns in shuffled order, and returns each one's times after the skipped rounds.
func compare(t *testing.T, skipped, measured int, contenders ...contender) []samples {
	times, order := make([]samples, len(contenders)), rand.New(rand.NewPCG(1, 1))
	for round := range skipped + measured {
		for _, i := range order.Perm(len(contenders)) {
			waitForQuiet(t)
			if took := contenders[i](prompt(round)); round >= skipped {
				times[i] = append(times[i], took)
			}
		}
	}
	return times
}

func TestLatency(t *testing.T) {
	for _, profile := range []string{"sandboxed", "developer"} {
		t.Run(profile, func(t *testing.T) { measureLatency(t, profile) })
	}
}

func measureLatency(t *testing.T, profile string) {
	recipe := record(t, profile)
	var replies replyTimes
	times := compare(t, unmeasured, rounds(t), disclaw(t, profile, true, &replies), disclaw(t, profile, false, &replies),
		newCLI(t, recipe, (*session).bare), newCLI(t, recipe, (*session).dockerRun), keptAlive(t, recipe))
	warm, cold, bare, docker, alive := times[0], times[1], times[2], times[3], times[4]

	name := "`" + profile + "`: "
	warmRow, coldRow := warm.row(name+"**warm**, message to model"), cold.row(name+"**cold**, message to model")
	warmRow.ratio = fmt.Sprintf("%.2f × new CLI, %.1f × floor", warm.over(bare), warm.over(alive))
	warmRow.must, warmRow.aim, warmRow.verdict = "0.35 × new CLI", "1.5 × floor", verdict(warm.over(bare) <= 0.35, warm.over(alive) <= 1.5)
	coldRow.ratio = fmt.Sprintf("%.2f × new CLI, %.2f × `docker run`", cold.over(bare), cold.over(docker))
	coldRow.must, coldRow.aim = "1.6 × new CLI, below `docker run`", "1.2 × new CLI"
	coldRow.verdict = verdict(cold.over(bare) <= 1.6 && cold.over(docker) < 1, cold.over(bare) <= 1.2)
	table.add(warmRow, coldRow,
		bare.row(name+"new CLI, no sandbox"), docker.row(name+"`docker run`"), alive.row(name+"one CLI kept alive (the floor)"),
		replies.first.within(name+"model's first text to the post", 100*time.Millisecond, 20*time.Millisecond),
		replies.last.row(name+"model's last text to the post"))
}

// replyTimes run from the model's sending of a piece to the channel's showing it.
type replyTimes struct{ first, last samples }

// A pacedModel gives the same answer to everyone, and notes when it sent each piece of the last.
type pacedModel struct {
	mu   sync.Mutex
	sent [2]time.Time
}

func (m *pacedModel) script(context.Context, simmodel.Request) simmodel.Reply {
	return simmodel.Say(firstWords+lastWords).InChunks(len(firstWords), func(_ context.Context, piece int) {
		harness.Pause(time.Duration(piece) * thinking)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.sent[piece] = time.Now()
	})
}

func (m *pacedModel) sentAt(piece int) time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sent[piece]
}

func answerAtOnce(context.Context, simmodel.Request) simmodel.Reply {
	return simmodel.Say(firstWords + lastWords)
}

func disclaw(t *testing.T, profile string, warm bool, replies *replyTimes) contender {
	var model pacedModel
	settings := noPool
	if warm {
		settings = defaultPool
	}
	b := serve(t, settings, model.script)
	b.NewAgent("agent", profile)
	return func(text string) time.Duration {
		runs, ahead, warmRuns := b.Count(runEnded), b.Count(startedAhead), b.Count(ranWarm)
		earlier := len(b.Discord.BotMessages("agent"))
		began := time.Now()
		require.Equal(t, "✅", b.Outcome(b.Say("agent", text)))
		b.AwaitCount(runEnded, runs+1)
		require.Equal(t, warm && runs > 0, b.Count(ranWarm) > warmRuns, "whether the container was started ahead")
		if warm {
			b.AwaitCount(startedAhead, ahead+1)
			b.awaitRemoval()
		} else {
			b.awaitNoContainers()
		}
		posts := b.Discord.BotMessages("agent")[earlier:]
		if runs >= unmeasured {
			replies.first = append(replies.first, shownAt(t, posts, strings.TrimSpace(firstWords)).Sub(model.sentAt(0)))
			replies.last = append(replies.last, shownAt(t, posts, lastWords).Sub(model.sentAt(1)))
		}
		return arrival(t, b.Model, text).Sub(began)
	}
}

// shownAt is when text could first be read in one of the posts.
func shownAt(t *testing.T, posts []simdiscord.Message, text string) time.Time {
	for _, post := range posts {
		for _, version := range append([]simdiscord.Edit{{At: post.Created, Content: post.Original}}, post.Edits...) {
			if strings.Contains(version.Content, text) {
				return version.At
			}
		}
	}
	require.Failf(t, "the answer was not posted", "no post holds %q", text)
	return time.Time{}
}

func newCLI(t *testing.T, r recipe, command func(*session, context.Context) *exec.Cmd) contender {
	s := r.newSession(t, answerAtOnce)
	return func(text string) time.Duration {
		cmd, began := command(s, t.Context()), time.Now()
		require.NoError(t, askOnce(cmd, text))
		return arrival(t, s.model, text).Sub(began)
	}
}

func keptAlive(t *testing.T, r recipe) contender {
	s := r.newSession(t, answerAtOnce)
	c, err := start(s.bare(context.WithoutCancel(t.Context())))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.end()) })
	return func(text string) time.Duration {
		began := time.Now()
		require.NoError(t, c.ask(text))
		return arrival(t, s.model, text).Sub(began)
	}
}
