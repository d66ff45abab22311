package orchestrator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var yesOrNo = orchestrator.Question{Text: notice.Markdown("May I?"), Options: []orchestrator.Option{{Label: "Yes"}, {Label: "No"}}, AdminsOnly: true}

// asking asks a question when told to "ask", works for a minute, and answers with what it heard.
func asking(question orchestrator.Question) script {
	return func(ctx context.Context, t turn) orchestrator.Outcome {
		heard := "nothing to ask"
		if t.Text == "ask" {
			answer, err := t.Ask(ctx, question)
			if heard = fmt.Sprint(answer.Picked, answer.Text); err != nil {
				heard = orchestrator.Explain(err).Error()
			}
		}
		return after(time.Minute, func(context.Context, turn) orchestrator.Outcome { return answered(heard) })(ctx, t)
	}
}

// click presses the button with this label in a post.
func (r *fixture) click(by orchestrator.Person, post store.Content, label string, input ...string) error {
	r.t.Helper()
	for _, choice := range post.Buttons {
		if choice.Label == label {
			_, err := r.Press(r.t.Context(), by, choice.Action, input)
			r.pass(0)
			return err
		}
	}
	require.Failf(r.t, "no such button", "%q in %+v", label, post)
	return nil
}

func TestOnlyAnAdminAnswersAndOnlyOnce(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = asking(yesOrNo)
		r.start("scout")
		message := r.message("scout", "ask")
		message.From = member
		r.submit(message)
		question := r.chat.in("#scout")[0]
		require.Equal(t, []string{store.Owners}, question.Ping)

		require.ErrorIs(t, r.click(stranger, question, "Yes"), orchestrator.ErrNoAccess)
		require.ErrorContains(t, r.click(member, question, "Yes"), "admins")
		require.NoError(t, r.click(owner, question, "No"))
		require.ErrorIs(t, r.click(owner, question, "Yes"), orchestrator.ErrStale)
		r.pass(time.Minute)
		require.Equal(t, store.Content{Text: "May I?", Footer: "owner: No"}, r.chat.in("#scout")[0])
		require.Equal(t, "[1]", r.chat.texts("#scout")[1])
	})
}

func TestAMenuAndOwnWords(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = asking(orchestrator.Question{Text: notice.Markdown("Which?"), Options: yesOrNo.Options, Many: true, FreeText: true})
		r.start("scout")
		r.say("scout", "ask")
		question := r.chat.in("#scout")[0]
		require.Equal(t, []string{owner.ID}, question.Ping)
		_, err := r.Press(t.Context(), member, question.Menu.Action, []string{"2"})
		require.ErrorContains(t, err, "not an answer")
		_, err = r.Press(t.Context(), member, question.Menu.Action, []string{"0", "1"})
		require.NoError(t, err)
		r.pass(time.Minute)

		r.say("scout", "ask")
		require.NoError(t, r.click(member, r.chat.in("#scout")[2], "Something else…", "neither"))
		r.pass(time.Minute)
		require.Equal(t, []string{"Which?", "[0 1]", "Which?", "[]neither"}, r.chat.texts("#scout"))
	})
}

func TestWaitingCountsInNoLimitAndEndsAfterTenMinutes(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.RunLimit, r.engine.script = 2*time.Minute, asking(yesOrNo)
		r.start("scout")
		id := r.say("scout", "ask")
		question := r.chat.in("#scout")[0]
		r.pass(11 * time.Minute)
		require.Equal(t, store.ReactionDone, r.chat.reactionOn(id))
		require.Equal(t, "Nobody answered within 10 minutes.", r.chat.texts("#scout")[1])
		require.Empty(t, r.chat.in("#scout")[0].Buttons)
		require.ErrorIs(t, r.click(owner, question, "Yes"), orchestrator.ErrStale)
	})
}

func TestAWaitingRunFreesItsSlotAndTakesItBackFirst(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.MaxConcurrent, r.engine.script = 1, asking(yesOrNo)
		r.start("asker", "second", "third")
		r.say("asker", "ask")
		r.say("second", "work")
		r.say("third", "work")
		require.Len(t, r.engine.asked(), 2)

		require.NoError(t, r.click(owner, r.chat.in("#asker")[0], "Yes"))
		r.pass(time.Minute)
		require.Len(t, r.chat.texts("#second"), 1)
		require.Len(t, r.chat.texts("#asker"), 1, "it could not work beside the second")
		require.Len(t, r.engine.asked(), 2, "and now goes before the third")
		r.pass(2 * time.Minute)
		require.Len(t, r.chat.texts("#asker"), 2)
		require.Len(t, r.chat.texts("#third"), 1)
	})
}

func TestAsManyMayWaitAsMayWork(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.MaxConcurrent, r.engine.script = 1, asking(yesOrNo)
		r.start("first", "second", "third")
		for _, agent := range []string{"first", "second", "third"} {
			r.say(agent, "ask")
		}
		require.Len(t, r.engine.asked(), 2)
		r.pass(time.Hour)
		require.Len(t, r.chat.texts("#third"), 2)
		require.Equal(t, 2, r.engine.peak)
	})
}

func TestThoseWhoAskWithOneKeyShareOneQuestion(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		question := yesOrNo
		question.Key = "a host"
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			var impatient sync.WaitGroup
			for range 50 {
				impatient.Go(func() {
					ctx, cancel := context.WithTimeout(ctx, time.Second)
					defer cancel()
					_, _ = t.Ask(ctx, question)
				})
			}
			impatient.Wait()
			return asking(question)(ctx, t)
		}
		r.start("scout")
		r.say("scout", "ask")
		r.pass(time.Minute)
		require.NoError(t, r.click(owner, r.chat.in("#scout")[0], "Yes"))
		r.pass(time.Minute)
		require.Equal(t, []string{"May I?", "[0]"}, r.chat.texts("#scout"))
	})
}

func TestQuestionsOfAnEarlierProcessLoseTheirButtons(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		message, err := r.opts.Store.MessageFrom(t.Context(), r.say("scout", "hello"))
		require.NoError(t, err)
		r.stop()
		question := store.Content{Text: "May I?", Buttons: []store.Button{{Label: "Yes", Action: "answer:1:0"}}}
		require.NoError(t, r.opts.Store.AddQuestion(t.Context(), &store.Question{MessageID: message.ID, ChannelID: "#scout"}, func(int64) store.Content { return question }))

		r.start()
		require.Equal(t, store.Content{Text: "May I?", Footer: "No longer open."}, r.chat.in("#scout")[1])
		require.ErrorIs(t, r.click(owner, question, "Yes"), orchestrator.ErrStale)
	})
}

func TestARunThatStopsWaitingIsNotHeldUpByOthers(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.MaxConcurrent = 1
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			if t.Text == "work" {
				return after(time.Minute, echo)(ctx, t)
			}
			impatient, cancel := context.WithTimeout(ctx, 5*time.Second)
			defer cancel()
			_, _ = t.Ask(impatient, yesOrNo)
			return answered("gave up")
		}
		r.start("asker", "worker")
		r.say("asker", "ask")
		r.say("worker", "work")
		r.pass(10 * time.Second)
		require.Contains(t, r.chat.texts("#asker"), "gave up")
	})
}

func TestARunWaitsUntilItsLastQuestionIsAnswered(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.MaxConcurrent = 1
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			var both sync.WaitGroup
			for range len(t.Text) {
				both.Go(func() { _, _ = t.Ask(ctx, yesOrNo) })
			}
			both.Wait()
			return answered("done")
		}
		r.start("asker", "worker")
		r.say("asker", "??")
		require.NoError(t, r.click(owner, r.chat.in("#asker")[0], "Yes"))
		require.Equal(t, store.ReactionDone, r.chat.reactionOn(r.say("worker", "")))
	})
}

func TestAQuestionThatOutlastsItsRunIsNoFailure(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		var log strings.Builder
		var cause error
		r.opts.Log = slog.New(slog.NewTextHandler(&log, nil))
		r.plugins = []orchestrator.Plugin{{Tools: []orchestrator.Tool{{
			ToolSpec: orchestrator.ToolSpec{Name: "confirm"},
			Call: func(ctx context.Context, run *orchestrator.Run, _ json.RawMessage) (string, error) {
				_, err := run.Ask(ctx, yesOrNo)
				return "", err
			},
		}}}}
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			_, cause = t.Call(ctx, "confirm", nil)
			return orchestrator.Outcome{Kind: orchestrator.Interrupted}
		}
		r.start("scout")
		r.say("scout", "ask")
		r.stop()
		require.ErrorIs(t, cause, context.Canceled)
		require.NotContains(t, log.String(), "ERROR")
	})
}

func TestAQuestionThatTheStoreCouldNotCloseIsClosedWithItsRun(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		mend := r.failStore("DELETE ON questions")
		r.engine.script = asking(yesOrNo)
		r.start("scout")
		r.say("scout", "ask")
		require.NoError(t, r.click(owner, r.chat.in("#scout")[0], "Yes"))
		r.pass(2 * time.Minute)

		mend()
		r.pass(time.Minute)
		require.Equal(t, []string{"May I?", "[0]"}, r.chat.texts("#scout"))
		question := r.chat.in("#scout")[0]
		require.Empty(t, question.Buttons)
		require.Equal(t, owner.Name+": Yes", question.Footer)
	})
}
