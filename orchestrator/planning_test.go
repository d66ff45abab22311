package orchestrator_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func (r *fixture) askForPlan(text string) {
	message := r.message("scout", text)
	message.Origin, message.Mode = store.FromCommand, store.Planning
	r.submit(message)
}

// planButtons returns the actions of the buttons with a label that the channel shows.
func (r *fixture) planButtons(label string) (actions []string) {
	for _, post := range r.chat.in("#scout") {
		for _, button := range post.Buttons {
			if button.Label == label {
				actions = append(actions, button.Action)
			}
		}
	}
	return actions
}

func (r *fixture) pressPlan(label string, input ...string) error {
	r.t.Helper()
	actions := r.planButtons(label)
	require.Len(r.t, actions, 1)
	_, err := r.Press(r.t.Context(), member, actions[0], input)
	r.pass(0)
	return err
}

func TestAPlanWaitsThroughMessagesAndARestartUntilItIsApproved(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.MaxConcurrent = 1
		r.start("scout")
		r.askForPlan("add a login")
		require.True(t, r.engine.last().Planning)
		first := r.planButtons("Approve")[0]

		r.say("scout", "yes, go ahead")
		require.True(t, r.engine.last().Planning, "words approve nothing")
		_, err := r.Press(t.Context(), member, first, nil)
		require.ErrorContains(t, err, "no longer waits")

		aside := r.message("scout", "in a thread")
		aside.ChannelID = "#thread"
		r.submit(aside)
		require.False(t, r.engine.last().Planning)

		require.ErrorContains(t, r.pressPlan("Revise", " "), "what should change")
		require.NoError(t, r.pressPlan("Revise", "use passkeys"))
		require.Equal(t, "use passkeys", r.engine.last().Text)
		require.True(t, r.engine.last().Planning)

		r.start()
		r.pass(5 * 24 * time.Hour)
		approve := r.planButtons("Approve")[0]
		_, err = r.Press(t.Context(), stranger, approve, nil)
		require.ErrorIs(t, err, orchestrator.ErrNoAccess)
		require.NoError(t, r.pressPlan("Approve"))
		require.False(t, r.engine.last().Planning)
		require.Contains(t, r.engine.last().Text, "I approve")
		require.Contains(t, r.chat.texts("#scout"), "✅ member approved the plan.")
		require.Empty(t, slices.Concat(r.planButtons("Approve"), r.planButtons("Revise"), r.planButtons("Discard")))
		_, err = r.Press(t.Context(), member, approve, nil)
		require.ErrorContains(t, err, "no longer waits")
	})
}

func TestPlanModeBeginsAtItsTurnAndARefusedApprovalCanBeRepeated(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		var refusal error
		var modes []bool
		r.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{BeforeRun: func(context.Context, *orchestrator.Run) error { return refusal }}}}
		r.engine.script = after(time.Second, func(ctx context.Context, t turn) orchestrator.Outcome {
			modes = append(modes, t.Planning)
			return echo(ctx, t)
		})
		r.start("scout")
		r.say("scout", "running")
		r.say("scout", "ahead")
		r.askForPlan("add a login")
		r.pass(time.Minute)
		aside := r.message("scout", "in a thread")
		aside.ChannelID = "#thread"
		r.submit(aside)
		r.say("scout", "and a logout")
		require.ErrorContains(t, r.pressPlan("Approve"), "may change the plan")
		r.pass(time.Minute)

		refusal = orchestrator.Problem("The budget is used up.")
		require.NoError(t, r.pressPlan("Approve"))
		refusal = nil
		require.NoError(t, r.pressPlan("Approve"))
		r.pass(time.Minute)
		require.Equal(t, []bool{false, false, true, false, true, false}, modes)
	})
}

func TestDiscardAndAFreshSessionEndPlanMode(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		r.askForPlan("add a login")
		require.NoError(t, r.pressPlan("Discard"))
		require.Empty(t, r.planButtons("Approve"))
		for _, isTold := range []bool{true, false} {
			r.say("scout", "something else")
			require.False(t, r.engine.last().Planning)
			require.Equal(t, isTold, strings.Contains(strings.Join(r.engine.last().Notes, " "), "discarded"))
		}

		r.askForPlan("add a logout")
		reset := r.message("scout", "")
		reset.Kind = store.Reset
		r.submit(reset)
		require.Empty(t, r.planButtons("Approve"))
		r.say("scout", "hello")
		require.False(t, r.engine.last().Planning)
	})
}

func TestOnlyHostToolsThatReadRunInPlanMode(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		var ran []string
		tool := func(name string, readsOnly bool) orchestrator.Tool {
			return orchestrator.Tool{ToolSpec: orchestrator.ToolSpec{Name: name}, ReadsOnly: readsOnly,
				Call: func(context.Context, *orchestrator.Run, json.RawMessage) (string, error) {
					ran = append(ran, name)
					return "", nil
				}}
		}
		r.plugins = []orchestrator.Plugin{{Tools: []orchestrator.Tool{tool("list", true), tool("delegate", false)}}}
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			_, _ = t.Call(ctx, "list", nil)
			_, err := t.Call(ctx, "delegate", nil)
			return answered(orchestrator.Explain(err).Error())
		}
		r.start("scout")
		r.askForPlan("add a login")
		require.Equal(t, []string{"list"}, ran)
		require.Equal(t, orchestrator.NotWhilePlanning, r.chat.texts("#scout")[0])
		require.Contains(t, r.chat.in("#scout")[0].Footer, "Refused: delegate")
	})
}

func TestARevisionThatIsCutOffLeavesNothingToApprove(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			if t.Text == "drop the users too" {
				return orchestrator.Outcome{Kind: orchestrator.Rejected, Text: "cut off"}
			}
			return echo(ctx, t)
		}
		r.start("scout")
		r.askForPlan("add a login")
		approve := r.planButtons("Approve")[0]
		r.say("scout", "drop the users too")
		require.Empty(t, r.planButtons("Approve"))
		_, err := r.Press(t.Context(), member, approve, nil)
		require.ErrorContains(t, err, "no longer waits")

		r.say("scout", "show the plan again")
		require.True(t, r.engine.last().Planning)
		require.NoError(t, r.pressPlan("Approve"))
	})
}
