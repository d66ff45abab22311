package orchestrator_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func (t turn) write(text string) { t.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: text}) }

func (t turn) useTool(ctx context.Context) {
	t.Decide(ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Write"})
	t.Emit(orchestrator.Event{Kind: orchestrator.ToolStarted, ID: "1", Text: "Write: a.md"})
	t.Emit(orchestrator.Event{Kind: orchestrator.ToolEnded, ID: "1"})
}

// finding says something, may call a tool, and then goes on with another script.
func finding(text string, callsTool bool, then script) script {
	return func(ctx context.Context, t turn) orchestrator.Outcome {
		if t.write(text); callsTool {
			t.useTool(ctx)
		}
		return then(ctx, t)
	}
}

func answering(said, answer string) script { return writing(answered(answer), said) }

func (r *fixture) storedTurn(sourceID string) store.Turn {
	message, err := r.opts.Store.MessageFrom(r.t.Context(), sourceID)
	require.NoError(r.t, err)
	turn, err := r.opts.Store.TurnOf(r.t.Context(), message.ID)
	require.NoError(r.t, err)
	return turn
}

// withAndWithoutStreaming gives a test a kill, after which DisClaw starts on the database as it was at that moment.
func withAndWithoutStreaming(t *testing.T, test func(t *testing.T, r *fixture, kill func())) {
	for _, streaming := range []bool{true, false} {
		t.Run(fmt.Sprint("streaming ", streaming), func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				path := simcore.Database(t)
				open := func() {
					db, err := store.Open(t.Context(), path)
					require.NoError(t, err)
					t.Cleanup(func() { require.NoError(t, db.Close()) })
					r.opts.Store = db
				}
				open()
				r.opts.Streaming = streaming
				r.start("scout")
				test(t, r, func() {
					var err error
					path, _, err = store.Snapshot(t.Context(), path)
					require.NoError(t, err)
					r.chat.set(func(c *fakeChat) { c.down = errors.New("killed") })
					r.stop()
					r.chat.set(func(c *fakeChat) { c.down = nil })
					open()
					r.start()
				})
			})
		})
	}
}

func TestWordsBeforeAToolAreKept(t *testing.T) {
	withAndWithoutStreaming(t, func(t *testing.T, r *fixture, _ func()) {
		r.engine.script = finding("Findings.", true, answering("Findings.\n\nSaved.", "Saved."))
		id := r.say("scout", "hello")
		r.pass(time.Minute)
		require.Equal(t, "Findings.\n\nSaved.", r.onlyText("#scout"))
		require.Equal(t, store.Turn{Said: "Findings.\n\nSaved.", Steps: []store.Step{{Kind: store.UsedTool, At: 9, Summary: "Write: a.md"}}}, r.storedTurn(id))
	})
}

func TestWordsSurviveAKill(t *testing.T) {
	withAndWithoutStreaming(t, func(t *testing.T, r *fixture, kill func()) {
		r.engine.script = finding("Findings.", true, after(time.Minute, echo))
		id := r.say("scout", "hello")
		r.pass(3 * time.Second)
		kill()
		r.pass(time.Minute)
		posts := r.chat.in("#scout")
		require.Len(t, posts, 2)
		require.Equal(t, store.Content{Text: "Findings."}, posts[0])
		require.Contains(t, posts[1].Text, "Interrupted")
		require.Equal(t, "Findings.", r.storedTurn(id).Said)
	})
}

func TestARunThatStartsOverRepeatsNothingAndReplacesNothing(t *testing.T) {
	for second, want := range map[string][]string{
		"It is Friday.": {"It is Friday."},
		"Friday.":       {"It is", "Friday."},
	} {
		withAndWithoutStreaming(t, func(t *testing.T, r *fixture, kill func()) {
			r.engine.script = finding("It is", false, after(time.Minute, echo))
			r.say("scout", "hello")
			r.pass(3 * time.Second)
			r.engine.set(func(e *fakeEngine) { e.script = writing(answered(second), strings.Split(second, "")...) })
			kill()
			r.pass(time.Minute)
			require.Equal(t, want, r.chat.texts("#scout"))
			require.Equal(t, len(want) > 1, r.chat.in("#scout")[0].Footer == "Interrupted here")
		})
	}
}

func TestALaterRunAddsToWhatWasRead(t *testing.T) {
	withAndWithoutStreaming(t, func(t *testing.T, r *fixture, _ func()) {
		r.engine.script = finding("Findings.", true, func(context.Context, turn) orchestrator.Outcome {
			return orchestrator.Outcome{Kind: orchestrator.Limited, RetryAt: time.Now().Add(10 * time.Minute)}
		})
		id := r.say("scout", "hello")
		r.pass(time.Minute)
		require.Equal(t, "Findings.", r.storedTurn(id).Said)
		if r.opts.Streaming {
			require.Equal(t, store.Content{Text: "Findings."}, r.chat.in("#scout")[0], "it has no status line while it waits")
		}

		r.engine.set(func(e *fakeEngine) { e.script = finding("", true, answering("Saved.", "Saved.")) })
		r.pass(time.Hour)
		posts := r.chat.in("#scout")
		require.Subset(t, r.chat.texts("#scout"), []string{"Findings.", "Saved."})
		require.Equal(t, "Saved.", posts[len(posts)-1].Text)
		require.Contains(t, posts[len(posts)-1].Footer, "2 tools")
		require.Equal(t, "Findings.\n\nSaved.", r.storedTurn(id).Said)
	})
}

func TestWordsThatAreTakenBackGoEverywhere(t *testing.T) {
	withAndWithoutStreaming(t, func(t *testing.T, r *fixture, _ func()) {
		r.engine.script = finding("Wrong\f"+strings.Repeat("x", 5000), false, after(5*time.Second, answering("Right.", "Right.")))
		id := r.say("scout", "hello")
		r.pass(time.Minute)
		require.Equal(t, "Right.", r.onlyText("#scout"))
		require.Equal(t, "Right.", r.storedTurn(id).Said)
	})
}

func TestAHugeTurnIsInItsFileOnceAndKeepsItsEnd(t *testing.T) {
	for _, size := range []int{1_100_000, store.MaxSaid + 1} {
		withAndWithoutStreaming(t, func(t *testing.T, r *fixture, _ func()) {
			said := "Start\f" + strings.Repeat("é", size/2) + "\n\nDone."
			r.engine.script = answering(said, "Done.")
			id := r.say("scout", "hello")
			r.pass(time.Minute)
			posts := r.chat.in("#scout")
			require.Len(t, posts, 3)
			require.Equal(t, []string{"Start", "Done."}, r.chat.texts("#scout")[:2])
			file := string(posts[2].Files[0].Data)
			require.True(t, file == r.storedTurn(id).Said) // A failure must not print megabytes.
			require.Equal(t, size < store.MaxSaid, file == said)
			require.Equal(t, size > store.MaxSaid, strings.Contains(file, "are left out"))
			require.LessOrEqual(t, len(file), store.MaxSaid)
		})
	}
}

func TestASecretMovesNoStepAndIsNotStored(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		const token = "tok-0123456789-0123456789"
		r.opts.Secrets = &secret.Set{}
		r.opts.Secrets.Add("T", token)
		r.engine.script = finding("It is "+token, true, answering("It is "+token+"\n\nSaved.", "Saved."))
		r.start("scout")
		id := r.say("scout", "hello")
		r.pass(time.Minute)
		turn := r.storedTurn(id)
		require.Equal(t, "It is [secret T]\n\nSaved.", turn.Said)
		require.Equal(t, len("It is [secret T]"), turn.Steps[0].At)
	})
}

func TestTheHistoryForALostSessionHasTheTurnsThatDidNotFinish(t *testing.T) {
	const mark = "\n\n[This turn ended here, unfinished.]"
	long, isLimited := strings.Repeat("€", 5000), false
	play := func(ctx context.Context, t turn) orchestrator.Outcome {
		switch {
		case t.Text == "stopped":
			t.write("Half a thought")
			<-ctx.Done()
			return orchestrator.Outcome{Kind: orchestrator.Interrupted}
		case t.Text == "failed":
			t.write(long)
			return orchestrator.Outcome{Kind: orchestrator.Rejected}
		case t.Text == "unread":
			return orchestrator.Outcome{Kind: orchestrator.Rejected}
		case !isLimited:
			isLimited = true
			t.write("Findings.")
			t.useTool(ctx)
			return orchestrator.Outcome{Kind: orchestrator.Limited, RetryAt: time.Now().Add(10 * time.Minute)}
		case t.Session != "":
			return orchestrator.Outcome{Kind: orchestrator.SessionLost}
		}
		return answered("Done.")
	}
	withStreaming(t, play, func(t *testing.T, r *fixture) {
		r.say("scout", "stopped")
		require.NoError(t, r.Stop(t.Context(), owner, r.agent("scout")))
		for _, text := range []string{"failed", "unread", "paused"} {
			r.say("scout", text)
		}
		r.pass(time.Hour)
		require.Equal(t, []orchestrator.Utterance{
			{Role: "user", Text: "stopped"}, {Role: "assistant", Text: "Half a thought" + mark},
			{Role: "user", Text: "failed"}, {Role: "assistant", Text: strings.Repeat("€", 2666) + mark},
			{Role: "user", Text: "paused"}, {Role: "assistant", Text: "Findings." + mark},
		}, r.engine.last().History)
	})
}

func TestAConversationIsToldOnceWhatOthersPostedInItsChannel(t *testing.T) {
	withStreaming(t, echo, func(t *testing.T, r *fixture) {
		schedule := func(text string) {
			message := r.message("scout", text)
			message.Origin, message.Conversation = store.FromSchedule, "schedule:1"
			r.submit(message)
			require.Empty(t, r.engine.last().Parts, "a schedule's session is its own")
		}
		told := func() (texts []string) {
			r.say("scout", "yes please")
			for _, part := range r.engine.last().Parts {
				require.Equal(t, store.Meanwhile, part.Kind)
				texts = append(texts, part.Text)
			}
			return texts
		}
		require.Empty(t, told())
		schedule("Shall I?")
		r.chat.set(func(c *fakeChat) { c.down = errors.New("502") })
		schedule("Not yet posted")
		require.Equal(t, []string{"re: Shall I?\n\nre: Not yet posted"}, told())
		r.chat.set(func(c *fakeChat) { c.down = nil })
		r.pass(time.Minute)
		require.Empty(t, told())

		schedule("Before a reset")
		r.pass(time.Second)
		reset := r.message("scout", "")
		reset.Kind = store.Reset
		r.submit(reset)
		require.Empty(t, told())

		for i := range 30 {
			schedule(fmt.Sprint(strings.Repeat("x", 1000), i))
		}
		text := told()[0]
		require.Regexp(t, `(?s)^\[Earlier posts are left out.*x29$`, text)
		require.Less(t, len(text), 12_500)
	})
}

func TestAQuestionFollowsTheWordsBeforeIt(t *testing.T) {
	ask := func(ctx context.Context, t turn) orchestrator.Outcome {
		for _, said := range []string{"First.", "First.\fSecond."} { // The second comes while drafts wait for their pace.
			t.write(said)
			time.Sleep(100 * time.Millisecond)
		}
		_, _ = t.Ask(ctx, whichDatabase)
		return answered("Second.")
	}
	withStreaming(t, ask, func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		r.pass(10 * time.Second)
		require.Equal(t, []string{"First.", "Second.", "Which database?"}, r.chat.texts("#scout")[:3])
	})
}
