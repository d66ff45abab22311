package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

const (
	// maxAttempts bounds how often an interrupted message is run again, in case the message itself is the cause.
	maxAttempts = 3
	// An overloaded model is tried again at doubling intervals, for about an hour in all.
	firstOverloadWait, maxOverloadWait = 2 * time.Second, 10 * time.Minute
	maxOverloads                       = 14
)

// The errors that end a run early. The person is told the one that each wraps.
type (
	// notAllowed is a refusal or a Delay from before the box.
	notAllowed struct{ error }
	// stopError is a person's reason to end a run.
	stopError struct{ error }
	// limitError is DisClaw's own, with the outcome that is stored for it.
	limitError struct {
		outcome string
		error
	}
)

func (e notAllowed) Unwrap() error { return e.error }
func (e stopError) Unwrap() error  { return e.error }
func (e limitError) Unwrap() error { return e.error }

// end stores how the run ended, with the posts that say so. It keeps trying while the store
// fails, since an answer that is not stored is lost.
func (r *Run) end(ctx context.Context, outcome Outcome, cause error) {
	ending, name := r.decide(outcome, cause), string(cmp.Or(outcome.Kind, Crashed))
	ending.Session, ending.ContextUsed, ending.ContextSize = outcome.Session, outcome.ContextUsed, outcome.ContextSize
	ending.Position = outcome.Position
	if r.ID() != 0 {
		turn := r.record.current()
		if ending.Turn = r.reply.unstored(turn); ending.To == store.Queued && len(ending.Reply.Parts) == 0 {
			ending.Reply.Parts = r.reply.layout.draft(turn)
		}
		if ending.To == store.Queued && ending.Message.CalledTool {
			ending.Pause = r.pausePost(outcome)
		}
	}
	if limit, ok := errors.AsType[limitError](cause); ok {
		name = limit.outcome
	} else if is[stopError](cause) {
		name = "stopped"
	}
	_ = retry.Policy{}.Do(ctx, func() error { // If it never works, the next start finds the message interrupted.
		err := r.questions.storeEndings()
		if err == nil {
			err = except(r.meter.end(context.WithoutCancel(ctx), ending, name), store.ErrNotFound)
		}
		r.o.ReportTry("outcome:"+r.Agent.Name, Stuck{What: notice.New("Storing the answer of %s", notice.Text(r.Agent.Name)), Agent: r.Agent.Name}, err)
		if err != nil {
			r.Log.Error("cannot store the run's outcome", "error", err)
			r.closeBox() // something in it may be what fills the disk
		}
		return err
	})
	r.o.outbox.wake(r.Message.ChannelID)
	if ending.To == store.Queued {
		r.cancelIfStopped(context.WithoutCancel(ctx))
	}
}

// pausePost gives the receipt of a turn that is partly done. It pings nobody, since each retry posts it anew.
func (r *Run) pausePost(outcome Outcome) store.Content {
	paused := notice.New("This is partly done. It goes on by itself, unless you end it with %s.", notice.Command("stop"))
	post := r.reply.withReceipt([]store.Content{{Notice: paused.WithKind(notice.Waiting)}}, outcome).Parts[0]
	post.Ping = nil
	return post
}

// cancelIfStopped follows up a stop that came too late for the run. Otherwise it would take effect only after the wait.
func (r *Run) cancelIfStopped(ctx context.Context) {
	message, err := r.o.store.MessageFrom(ctx, r.Message.SourceID)
	if err == nil && message.StopRequested && message.State == store.Queued {
		err = r.o.cancelWaiting(ctx, message, notice.Markdown("Stopped."))
	}
	if except(err, store.ErrNotFound) != nil {
		r.Log.Warn("cannot end a message that was stopped", "error", err)
	}
}

// decide picks the message's next state, and logs why if that is not an answer.
func (r *Run) decide(outcome Outcome, cause error) store.Ending {
	message := r.request.current()
	began := message.Began || r.ID() != 0
	finish := func(transition store.Transition, reason notice.Notice, canContinue bool) store.Ending {
		message.Reason = reason
		post := reasonPost(message)
		if canContinue {
			post = withContinue(post, message)
		}
		return store.Ending{Transition: transition, Message: message, Reply: r.reply.unanswered(post, outcome)}
	}

	switch delay, isDelay := errors.AsType[Delay](cause); {
	case isDelay:
		r.Log.Info("run delayed", "reason", delay, "until", delay.Until)
		return delayed(message, delay)
	case is[notAllowed](cause):
		r.Log.Warn("run refused", "reason", cause)
		// A refused Continue has used up its button, and gets a new one.
		return finish(store.Refuse, asFailure(cause), began || strings.HasPrefix(message.SourceID, continueVerb+":"))
	case is[stopError](cause):
		r.Log.Info("run stopped", "reason", cause)
		return finish(store.Stop, Explain(cause).WithKind(notice.Stopped), began)
	case errors.Is(cause, ErrEngineUnavailable):
		r.Log.Warn("run delayed", "error", cause)
		r.o.addPause(pause{Cause: engineUnavailable, detail: Explain(cause)})
		return delayed(message, Delay{})
	case errors.Is(cause, errShutdown):
		r.Log.Warn("run aborted", "error", cause)
		return r.o.interrupted(message, r.reply.saidSoFar(), r.meter.current())
	case errors.Is(cause, ErrBadStart) && message.Attempts < maxAttempts:
		r.Log.Warn("run did not start, and will be tried again", "error", cause)
		return store.Ending{Transition: store.Requeue, Message: message}
	case cause != nil:
		r.Log.Error("run aborted", "error", cause)
		return finish(store.Fail, asFailure(cause), began && (is[limitError](cause) || message.CalledTool))
	case outcome.Kind == Unauthorized, outcome.Kind == Limited && (time.Until(outcome.RetryAt) > briefLimit || r.meter.current().Tokens() > 0):
		r.pauseFor(outcome)
		return delayed(message, Delay{})
	case outcome.Kind == Limited && message.Overloads < maxOverloads: // A request that is larger than a minute's limit never passes.
		r.pauseFor(outcome)
		message.Overloads++
		return delayed(message, Delay{})
	case outcome.Kind == Declined:
		r.Log.Warn("run failed", "outcome", outcome.Kind)
		message.Reason = asFailure(advice(outcome))
		return store.Ending{Transition: store.Fail, Message: message, Reply: r.reply.unanswered(withFreshSession(reasonPost(message), message), outcome)}
	case outcome.Kind == Overloaded && message.Overloads < maxOverloads:
		wait := min(firstOverloadWait<<message.Overloads, maxOverloadWait)
		r.Log.Warn("run delayed", "outcome", outcome.Kind, "for", wait)
		message.Overloads++
		r.reportOverload(wait)
		return delayed(message, Delay{time.Now().Add(wait), notice.Markdown("The model's service is overloaded or out of reach. I will keep trying.")})
	case outcome.Kind == Crashed && !message.CalledTool && message.Attempts < maxAttempts:
		r.Log.Warn("run crashed before it had any effect, and will run again", "cause", outcome.Text)
		return r.o.interrupted(message, nil, r.meter.current())
	case outcome.Kind != Answered:
		r.Log.Warn("run failed", "outcome", outcome.Kind, "cause", outcome.Text)
		return finish(store.Fail, asFailure(advice(outcome)), outcome.Kind != Rejected && outcome.Kind != SessionRefused)
	case message.Kind == store.Reset, r.performed != nil:
		return store.Ending{Transition: store.Answer, Message: message, Reply: store.Reply{Parts: r.performed}}
	}
	r.o.forgetPauses(r.Agent, r.chosen.Model)
	message.Answer = outcome.Text
	// After any other ending, the next run or Continue brings an edit that this run could not take.
	late := notice.Markdown("✏️ The agent did not get your edit, so it answered the earlier text. Send the change as a new message.")
	return r.withMode(store.Ending{
		Transition: store.Answer, Message: message, Reply: r.reply.answered(outcome), LateEdit: store.Content{Notice: late, ReplyTo: message.ChatID()},
	})
}

// delayed returns a message to the head of its queue. Waiting is not an attempt.
func delayed(message store.Message, delay Delay) store.Ending {
	message.NotBefore, message.Reason = delay.Until, delay.Reason.WithKind(notice.Waiting)
	message.Attempts--
	return store.Ending{Transition: store.Requeue, Message: message, Reply: store.Reply{Note: message.Reason}}
}

// interrupted decides for a message whose run was ended by a crash or a shutdown, after the posts in said.
// Once a tool has run, its effects may be real, so the prompt is never repeated.
func (o *Orchestrator) interrupted(message store.Message, said []store.Content, latest store.Run) store.Ending {
	transition := store.Fail
	switch {
	case message.StopRequested:
		transition, message.Reason = store.Stop, notice.Markdown("Stopped.").WithKind(notice.Stopped)
	case message.CalledTool:
		message.Reason = asFailure(Problem("Interrupted: DisClaw was stopped while the agent worked on this, and part of the work may be done."))
	case message.Attempts >= maxAttempts:
		message.Reason = asFailure(Problem("DisClaw was stopped each time it began on this message, so I gave up on it. Send it again if you still need it."))
	default:
		return store.Ending{Transition: store.Requeue, Message: message}
	}
	last := reasonPost(message)
	last.Footer = o.spent(message.ID, latest)
	if message.CalledTool && !message.StopRequested {
		last = withContinue(last, message)
	}
	return store.Ending{Transition: transition, Message: message, Reply: store.Reply{Parts: append(said, last)}}
}

// endInterrupted decides for the messages that an earlier process left running.
func (o *Orchestrator) endInterrupted(ctx context.Context) error {
	messages, err := o.store.RunningMessages(ctx)
	for _, message := range messages {
		// Its agent may be deleted meanwhile, since features and commands do not wait for the start-up.
		if err := except(o.endOneInterrupted(ctx, message), store.ErrNotFound); err != nil {
			return err
		}
	}
	return err
}

func (o *Orchestrator) endOneInterrupted(ctx context.Context, message store.Message) error {
	said, draft, err := o.storedReply(ctx, message)
	if err != nil {
		return err
	}
	agent, err := o.store.Agent(ctx, message.AgentID)
	if err != nil {
		return err
	}
	ending := o.interrupted(message, said, store.Run{})
	if pending := agent.PendingPackages; pending != nil && pending.MessageID == message.ID && !message.StopRequested {
		ending = delayed(message, Delay{}) // Its run was ending anyway, to go on in a new box.
	}
	if ending.To == store.Queued {
		ending.Reply.Parts = draft
	}
	o.log.Warn("run was cut off", "message", message.SourceID, "now", ending.To)
	return o.store.End(ctx, ending)
}

// asFailure explains an error with a kind, which is Failed unless it has another.
func asFailure(err error) notice.Notice {
	reason := Explain(err)
	return reason.WithKind(cmp.Or(reason.Kind, notice.Failed))
}

// reasonPost tells the person why their message got no answer.
func reasonPost(message store.Message) store.Content {
	return store.Content{Notice: message.Reason, ReplyTo: message.ChatID()}
}

// withContinue adds the Continue button. A message from an agent gets advice instead: continued,
// it would leave its chain of delegations, which holds its limits and the way back for its answer.
func withContinue(post store.Content, message store.Message) store.Content {
	if message.Origin == store.FromAgent {
		post.Text = "Work between agents has no Continue button. If you still need it, ask the agent that gave the delegation."
	} else {
		post.Buttons = []store.Button{{Label: "Continue", Action: action(continueVerb, message.ID), Style: store.Primary}}
	}
	return post
}

// advice gives the cause and the next step for an outcome that is no answer.
func advice(outcome Outcome) notice.Notice {
	return notice.Markdown(cmp.Or(map[OutcomeKind]string{
		Overloaded:     "The model's service has been overloaded or out of reach for a long time, so I gave up. Try again later.",
		Limited:        "This message has met the model's rate limit at every try, so I gave up. Start a fresh session, which sends less, or raise the limit.",
		Declined:       "The model declined to answer. If the cause is earlier in this conversation, it will decline every message until you start a fresh session.",
		Rejected:       "The model's service refused the request.",
		SessionRefused: "The model refused this message even in a new session. Make it shorter, or leave its images out.",
		OutOfMemory:    "The agent ran out of memory and was stopped. Ask for smaller steps, or raise its profile's memory limit.",
	}[outcome.Kind], "The agent stopped before it had an answer. Try again; the log has the details.") + quoted(outcome.Text))
}

// quoted puts what an engine said of a cause on a line of its own.
func quoted(detail string) string {
	const maxDetail = 400
	if detail = strings.Join(strings.Fields(detail), " "); detail == "" {
		return ""
	}
	return "\n> " + notice.Shorten(detail, maxDetail)
}
