package orchestrator_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func (r *fixture) agent(name string) store.Agent {
	agent, err := r.AgentNamed(r.t.Context(), name)
	require.NoError(r.t, err)
	return agent
}

func TestStopKeepsTheSessionAndOffersToContinueOnce(t *testing.T) {
	withStreaming(t, after(30*time.Second, echo), func(t *testing.T, r *fixture) {
		require.ErrorContains(t, r.Stop(t.Context(), owner, r.agent("scout")), "Nothing is running")
		id := r.say("scout", "hello")
		r.pass(5 * time.Second)
		status := r.chat.in("#scout")[0]
		require.ErrorIs(t, r.click(stranger, status, "Stop"), orchestrator.ErrNoAccess)
		require.NoError(t, r.click(member, status, "Stop"))
		require.Equal(t, "⏹️ Stopped by member.", r.onlyText("#scout"))
		require.Equal(t, store.ReactionStopped, r.chat.reactionOn(id))

		stopped := r.chat.in("#scout")[0]
		require.NoError(t, r.click(owner, stopped, "Continue"))
		require.ErrorIs(t, r.click(owner, stopped, "Continue"), orchestrator.ErrStale)
		require.ErrorIs(t, r.click(owner, status, "Stop"), orchestrator.ErrStale, "an old button does not stop a new run")
		r.pass(time.Minute)
		require.Empty(t, r.chat.in("#scout")[0].Buttons)
		require.Equal(t, "session-1", r.engine.last().Session)
		require.Contains(t, r.chat.texts("#scout")[1], "re: Continue where you left off")
	})
}

func TestARunEndedByALimitOffersToContinue(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = beating(0)
		r.start("scout")
		r.say("scout", "hello")
		r.pass(time.Hour)
		require.Equal(t, "Continue", r.chat.in("#scout")[0].Buttons[0].Label)
	})
}

func TestEditsAndDeletionsFollowAMessage(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		ctx := t.Context()
		r.engine.script = after(10*time.Second, echo)
		r.start("scout")
		running, edited, deleted, last := r.say("scout", "one"), r.say("scout", "two"), r.say("scout", "three"), r.say("scout", "four")
		r.pass(time.Second)
		require.Equal(t, store.ReactionWaiting, r.chat.reactionOn(edited))

		require.NoError(t, r.Edit(ctx, running, "one"))
		require.NoError(t, r.Edit(ctx, running, "uno"))
		require.NoError(t, r.Edit(ctx, edited, "dos"))
		require.NoError(t, r.CancelDeleted(ctx, deleted))
		require.NoError(t, r.Edit(ctx, "unknown", "text"))
		require.Equal(t, []string{"I have corrected my message. It now reads:\n\nuno"}, r.engine.steered)

		r.pass(20 * time.Second)
		require.Equal(t, store.ReactionSeen, r.chat.reactionOn(last))
		require.NoError(t, r.CancelDeleted(ctx, last))
		require.NoError(t, r.CancelDeleted(ctx, running))
		r.pass(time.Minute)
		require.Equal(t, []string{"re: one", "re: dos", "⏹️ Stopped, because the message was deleted."}, r.chat.texts("#scout"))
	})
}

func TestSteeringJoinsTheRunningTurnOrTheQueue(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = after(time.Minute, echo)
		r.start("scout")
		steer := func(text string) bool {
			steered, err := r.Steer(t.Context(), r.message("scout", text))
			require.NoError(t, err)
			r.pass(0)
			return steered
		}
		require.False(t, steer("nothing runs yet"))
		require.True(t, steer("use Go"))
		require.Equal(t, []string{"use Go"}, r.engine.steered)

		r.start() // the run is cut off, and runs again
		require.Equal(t, []store.Part{{Kind: store.Addition, From: "owner", Text: "use Go"}}, r.engine.last().Parts)
	})
}

func TestAResetTakesItsTurnAndEndsTheHistory(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = after(time.Second, echo)
		r.start("scout")
		r.say("scout", "old")
		reset := r.message("scout", "")
		reset.Kind, reset.Origin = store.Reset, store.FromCommand
		r.submit(reset)
		fresh := r.message("scout", "new")
		fresh.Parts = []store.Part{{Kind: store.Opening, Text: "where it began"}}
		r.submit(fresh)
		r.pass(time.Minute)
		require.Empty(t, r.engine.last().Session)
		require.Len(t, r.engine.last().Parts, 1)
		require.Equal(t, []string{"re: old", "re: new"}, r.chat.texts("#scout"))
		require.Empty(t, r.chat.reactions[reset.SourceID])

		r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
			if t.Session != "" {
				return orchestrator.Outcome{Kind: orchestrator.SessionLost}
			}
			return echo(ctx, t)
		}
		r.say("scout", "lost")
		require.Len(t, r.engine.last().History, 2)
	})
}

func TestStatusSaysWhyAMessageWaits(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.MaxConcurrent = 1
		r.engine.script = after(time.Minute, func(context.Context, turn) orchestrator.Outcome {
			return orchestrator.Outcome{Kind: orchestrator.Answered, ContextUsed: 50, ContextSize: 200}
		})
		r.start("first", "second")
		status := func(agent string) orchestrator.Status {
			status, err := r.Status(t.Context(), owner, r.agent(agent), "#"+agent)
			require.NoError(t, err)
			return status
		}
		r.say("first", "one")
		r.say("first", "two")
		r.say("second", "three")
		require.Equal(t, "one", status("first").Running.Text)
		require.Contains(t, render.Words(status("first").WaitingFor), "one message at a time")
		require.Contains(t, render.Words(status("second").WaitingFor), "max_concurrent_agents")
		r.pass(time.Hour)
		require.Empty(t, status("first").Queued)
		require.EqualValues(t, 50, status("first").Session.ContextUsed)

		unclaimed := store.Message{SourceID: "unclaimed", AgentID: r.agent("first").ID, State: store.Queued}
		require.NoError(t, r.opts.Store.AddMessage(t.Context(), &unclaimed, store.Reply{}, nil))
		require.Equal(t, "The agent is about to start.", render.Words(status("first").WaitingFor), "no other agent is at work")
	})
}

func TestLockedWorkComesBetweenTwoRuns(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script, r.engine.closeTakes = after(time.Minute, echo), time.Second
		r.start("scout")
		r.say("scout", "one")
		r.say("scout", "two")
		require.NoError(t, r.WithLock(t.Context(), r.agent("scout"), func() error {
			r.pass(time.Hour)
			require.Zero(t, r.engine.open)
			require.Equal(t, []string{"one"}, r.engine.asked())
			status, err := r.Status(t.Context(), owner, r.agent("scout"), "#scout")
			require.Contains(t, render.Words(status.WaitingFor), "such as an undo")
			return err
		}))
		r.pass(time.Hour)
		require.Len(t, r.engine.asked(), 2)
	})
}

func TestWorkInADeletedChannelIsCancelled(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = after(time.Minute, echo)
		r.start("scout")
		for _, channelID := range []string{"thread", "thread", "#scout"} {
			message := r.message("scout", "in "+channelID)
			message.ChannelID = channelID
			r.submit(message)
		}
		require.NoError(t, r.CancelInChannel(t.Context(), "thread"))
		r.pass(time.Hour)
		require.Equal(t, []string{"in thread", "in #scout"}, r.engine.asked())
	})
}

// shown is the text of all posts in a channel.
func (r *fixture) shown(channelID string) string { return strings.Join(r.chat.texts(channelID), "\n") }

func TestTheHistoryForALostSessionEndsAtAFreshStart(t *testing.T) {
	for first, history := range map[orchestrator.OutcomeKind][]orchestrator.Utterance{
		orchestrator.Answered: {{Role: "user", Text: "fresh"}, {Role: "assistant", Text: "re: fresh"}},
		orchestrator.Rejected: nil,
	} {
		t.Run(string(first), func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.engine.script = func(ctx context.Context, t turn) orchestrator.Outcome {
					outcome := echo(ctx, t)
					if t.Text == "fresh" {
						outcome.Kind = first
					} else if t.Text == "lost" && t.Session != "" {
						outcome.Kind = orchestrator.SessionLost
					}
					return outcome
				}
				r.start("scout")
				r.say("scout", "old")
				fresh := r.message("scout", "fresh")
				fresh.FreshSession = true
				r.submit(fresh)
				r.say("scout", "lost")
				require.Equal(t, []string{"old", "fresh", "lost", "lost"}, r.engine.asked())
				require.Equal(t, history, r.engine.last().History)
			})
		})
	}
}

// limitedAfterATool uses a tool and meets a usage limit, except when it is told to continue.
func limitedAfterATool(ctx context.Context, t turn) orchestrator.Outcome {
	if strings.HasPrefix(t.Text, "Continue") {
		return answered("done")
	}
	t.Decide(ctx, orchestrator.Action{Name: "Write"})
	return orchestrator.Outcome{Kind: orchestrator.Limited, RetryAt: time.Now().Add(30 * time.Minute)}
}

func TestAStopOrAnEditIsNotLostWhileARunIsBeingRequeued(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script, r.engine.closeTakes = limitedAfterATool, 2*time.Second
		r.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{BeforeReceipt: offerUndo}}}
		r.start("scout")
		id := r.say("scout", "one")
		r.pass(time.Second) // The turn is over, and its receipt waits for the box.
		require.NoError(t, r.Edit(t.Context(), id, "uno"))
		require.NoError(t, r.Stop(t.Context(), owner, r.agent("scout")))
		r.pass(10 * time.Second)
		require.Equal(t, store.ReactionStopped, r.chat.reactionOn(id))

		// The notice of the pause comes in the same instant, before or after the receipt.
		posts := slices.DeleteFunc(r.chat.in("#scout"), func(post store.Content) bool { return len(post.Buttons) == 0 })
		require.NoError(t, r.click(owner, posts[len(posts)-1], "Continue"))
		r.pass(time.Hour)
		require.Equal(t, []store.Part{{Kind: store.Addition, From: "owner", Text: "I have corrected my message. It now reads:\n\nuno"}}, r.engine.last().Parts)
	})
}

func offerUndo(_ context.Context, _ *orchestrator.Run, receipt *orchestrator.Receipt) {
	receipt.Notes, receipt.Buttons = []string{"1 file changed"}, []store.Button{{Label: "Undo", Action: "undo:1"}}
}

func TestAnEditThatTheAgentDidNotGetIsReported(t *testing.T) {
	for name, c := range map[string]struct {
		isFinishing bool
		editAfter   time.Duration
		isLate      bool
	}{
		"in time":                   {editAfter: time.Second},
		"as the CLI has its result": {editAfter: time.Second, isFinishing: true, isLate: true},
		"while the container exits": {editAfter: 11 * time.Second, isLate: true},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{BeforeReceipt: offerUndo}}}
				r.engine.script = finding("", true, after(10*time.Second, echo))
				r.engine.isFinishing, r.engine.closeTakes = c.isFinishing, 2*time.Second
				r.start("scout")
				id := r.say("scout", "one")
				r.pass(c.editAfter)
				require.NoError(t, r.Edit(t.Context(), id, "uno"))
				r.pass(time.Minute)
				posts := r.chat.in("#scout")
				require.Equal(t, "re: one", posts[0].Text)
				if !c.isLate {
					require.Len(t, posts, 1)
					return
				}
				require.Len(t, posts, 2)
				require.Contains(t, posts[1].Text, "did not get your edit")
				require.Equal(t, id, posts[1].ReplyTo)
			})
		})
	}
}
