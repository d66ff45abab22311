package orchestrator_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// writing streams pieces 100 ms apart, and then ends with outcome.
func writing(outcome orchestrator.Outcome, pieces ...string) script {
	return func(_ context.Context, t turn) orchestrator.Outcome {
		for i := range pieces {
			t.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: strings.Join(pieces[:i+1], "")})
			time.Sleep(100 * time.Millisecond)
		}
		return outcome
	}
}

func withStreaming(t *testing.T, play script, test func(t *testing.T, r *fixture)) {
	t.Helper()
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.Streaming, r.engine.script = true, play
		r.start("scout")
		test(t, r)
	})
}

func TestTextStreamsAtOnceRollsOverAndEndsAsOneCopy(t *testing.T) {
	pieces := strings.Split(strings.Repeat("a", 40)+"\f"+strings.Repeat("b", 40), "")
	withStreaming(t, writing(answered(strings.Join(pieces, "")), pieces...), func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		first := r.chat.in("#scout")[0]
		require.Equal(t, []string{"a", "Working · 1s", "Stop"}, []string{first.Text, first.Footer, first.Buttons[0].Label})

		r.pass(time.Minute)
		require.Equal(t, []store.Content{{Text: strings.Repeat("a", 40)}, {Text: strings.Repeat("b", 40), Footer: "8s · 0 tokens"}}, r.chat.in("#scout"))
		for _, post := range r.chat.posts {
			require.Greater(t, len(post.edits), 1)
			for i, at := range post.edits[1:] {
				require.GreaterOrEqual(t, at.Sub(post.edits[i]), 1200*time.Millisecond)
			}
		}
	})
}

func TestWhatWasStreamedIsCompleted(t *testing.T) {
	long := strings.Repeat("x", 8000)
	for name, tc := range map[string]struct {
		script script
		want   []string
	}{
		"an empty result":       {writing(answered(""), "streamed"), []string{"streamed"}},
		"a result not streamed": {writing(answered("result"), "streamed"), []string{"streamed\n\nresult"}},
		"steered turns":         {writing(answered("A\n\nB"), "A\n\nChecking\n\nB"), []string{"A\n\nChecking\n\nB"}},
		"no text at all":        {writing(answered("")), []string{"*The agent finished without a reply.*"}},
		"a failure":             {writing(orchestrator.Outcome{Kind: orchestrator.Crashed}, "one ", "two"), []string{"one two", "❌ The agent stopped"}},
		"too long":              {writing(answered("one two\f"+long), "one", " two\f"+long), []string{"one two", "*The whole answer"}},
		"a conclusion after it": {writing(answered("Done."), "one", "\f"+long, "\n\nDone."), []string{"one", "Done.", "*The whole answer"}},
	} {
		t.Run(name, func(t *testing.T) {
			withStreaming(t, tc.script, func(t *testing.T, r *fixture) {
				r.say("scout", "hello")
				r.pass(time.Minute)
				texts := r.chat.texts("#scout")
				require.Len(t, texts, len(tc.want), texts)
				last := len(texts) - 1
				require.Equal(t, tc.want[:last], texts[:last])
				require.True(t, strings.HasPrefix(texts[last], tc.want[last]), texts[last])
			})
		})
	}
}

func TestTheFinalTextWinsOverFailingEdits(t *testing.T) {
	withStreaming(t, writing(answered("one two"), "one", " two"), func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		r.chat.set(func(c *fakeChat) { c.down = errors.New("502") })
		r.pass(10 * time.Second)
		r.chat.set(func(c *fakeChat) { c.down = nil })
		r.pass(time.Minute)
		require.Equal(t, "one two", r.onlyText("#scout"))
	})
}

func TestTheStatusLineBecomesAReceiptThatNotifiesAfterALongRun(t *testing.T) {
	play := func(_ context.Context, t turn) orchestrator.Outcome {
		t.Emit(orchestrator.Event{Kind: orchestrator.Planned, Done: 1, Total: 3, Text: "Testing"})
		t.Emit(orchestrator.Event{Kind: orchestrator.ToolStarted, ID: "a", Text: "Bash: npm test"})
		t.Record(orchestrator.Action{Kind: orchestrator.ReachHost, Name: "evil.example:443"}, orchestrator.Refuse("no"))
		t.Meter(store.Usage{InputTokens: 14000, OutputTokens: 200, CostUSD: 0.04})
		time.Sleep(72 * time.Second)
		return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Done."}
	}
	withStreaming(t, play, func(t *testing.T, r *fixture) {
		id := r.say("scout", "hello")
		r.pass(12 * time.Second)
		require.Regexp(t, `^Running Bash: npm test · 1/3 Testing · \d+s$`, r.chat.in("#scout")[0].Footer)
		r.pass(2 * time.Minute)
		require.Equal(t, []store.Content{
			{Text: "Done."},
			{Footer: "1m 12s · 1 tool · 14.2k tokens · about $0.04 · Refused: evil.example:443", Ping: []string{owner.ID}, ReplyTo: id},
		}, r.chat.in("#scout"))
	})
}

func TestWhatIsSaidAfterAQuestionFollowsIt(t *testing.T) {
	play := func(ctx context.Context, t turn) orchestrator.Outcome {
		writing(answered(""), "Before.")(ctx, t)
		_, _ = t.Ask(ctx, yesOrNo)
		return writing(answered("After."), "Before.\n\nAfter.")(ctx, t)
	}
	withStreaming(t, play, func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		r.pass(3 * time.Second)
		require.Contains(t, r.chat.in("#scout")[2].Footer, "Waiting for an answer")
		require.NoError(t, r.click(owner, r.chat.in("#scout")[1], "Yes"))
		r.pass(time.Minute)
		require.Equal(t, []string{"Before.", "May I?", "After."}, r.chat.texts("#scout"))
	})
}

func TestAPartThatIsRefusedMidRunIsNotLostInSilence(t *testing.T) {
	pieces := strings.Split("rude\f"+strings.Repeat("b", 40), "")
	withStreaming(t, writing(answered(strings.Join(pieces, "")), pieces...), func(t *testing.T, r *fixture) {
		r.chat.banned = "rude"
		id := r.say("scout", "hello")
		r.pass(time.Minute)
		require.Contains(t, r.chat.texts("#scout"), "❌ Part of the reply could not be posted. A filter blocked it.")
		require.Equal(t, store.ReactionFailed, r.chat.reactionOn(id))
	})
}

func TestAnAnswerThatEndsInATabIsShownOnce(t *testing.T) {
	withStreaming(t, writing(answered("Done.\t"), "Done.\t"), func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		r.pass(time.Minute)
		require.Equal(t, 1, strings.Count(strings.Join(r.chat.texts("#scout"), ""), "Done."))
	})
}
