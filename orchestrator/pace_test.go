package orchestrator_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
)

type slowChat struct{ *fakeChat }

func (slowChat) Pace() orchestrator.Pace {
	return orchestrator.Pace{Edit: time.Second, Typing: time.Second, Drafts: 2, Typings: 1}
}

func TestManyRunsShareTheChatsPaceAndNoAnswerWaitsForIt(t *testing.T) {
	const runs, seconds, burst = 12, 20, 2
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.Streaming, r.opts.MaxConcurrent, r.opts.Chat = true, runs, slowChat{r.chat}
		r.engine.script = func(_ context.Context, t turn) orchestrator.Outcome {
			for i := range seconds {
				t.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: strings.Repeat("a", i+1)})
				time.Sleep(time.Second)
			}
			return answered(strings.Repeat("a", seconds) + "!")
		}
		var agents []string
		for i := range runs {
			agents = append(agents, fmt.Sprint("agent-", i))
		}
		r.start(agents...)
		for _, agent := range agents {
			r.say(agent, "hello")
		}

		r.pass(seconds*time.Second - time.Millisecond)
		drafts := 0
		require.Len(t, r.chat.posts, runs)
		for _, post := range r.chat.posts {
			require.GreaterOrEqual(t, len(post.edits), 2, "each run has had its turns")
			drafts += len(post.edits)
		}
		require.LessOrEqual(t, drafts, 2*(seconds+burst))
		require.LessOrEqual(t, len(r.chat.typing), seconds+burst)

		r.pass(time.Second + time.Millisecond) // the time between two edits
		for _, agent := range agents {
			require.Contains(t, r.onlyText("#"+agent), "a!")
		}
	})
}
