package orchestrator

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A Run takes one message from the queue to its outcome, or back to the queue. Hooks must not change its fields.
type Run struct {
	Agent   store.Agent
	Profile *profiles.Profile
	// Message is as it was when its turn came.
	Message store.Message
	// Task is zero in the agent's own tree. It is set before any hook is called.
	Task store.Task
	// Folder and Setup are the TurnOptions of those names. They are set before the box starts.
	Folder string
	Setup  Setup
	// Log carries the agent and the message.
	Log *slog.Logger

	o *Orchestrator
	// ctx ends with the cause that ends the run early.
	ctx       context.Context
	cancel    context.CancelCauseFunc
	claimedAt time.Time
	// credential is the CredentialID at that time.
	credential string
	// chosen are the conversation's options.
	chosen   store.ConversationOptions
	box      Box
	wasWarm  bool
	counters sync.Map
	// startFailed are what BeforeStart returned for the box.
	startFailed []func()
	// performed is the answer of a Performer.
	performed []store.Content

	// Each part has its own state and its own lock.
	request   request
	record    *record
	meter     meter
	questions runQuestions
	timeouts  timeouts
	reply     reply
	ahead     runAhead
}

// Counter returns the run's counter of that name, with which a feature limits what one run may do.
func (r *Run) Counter(name string) *atomic.Int64 {
	counter, _ := r.counters.LoadOrStore(name, new(atomic.Int64))
	return counter.(*atomic.Int64)
}

func (o *Orchestrator) newRun(ctx context.Context, agent store.Agent, message store.Message) *Run {
	r := &Run{Agent: agent, Message: message, Log: o.log.With("agent", agent.Name, "message", message.SourceID), o: o, claimedAt: time.Now()}
	r.credential = o.credentialID()
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.record = newRecord(o.Secrets())
	r.request = request{store: o.store, record: r.record, message: message}
	r.meter = meter{store: o.store}
	r.reply = reply{Run: r, layout: o.newTurnLayout(message)}
	settings := o.settings.Load()
	r.timeouts.init(settings.SilenceLimit, settings.RunLimit, r.cancel)
	return r
}

// serve is the run's whole life. ctx is the queue's, and outlasts a stop.
func (r *Run) serve(ctx context.Context) {
	outcome, err := r.work(r.ctx)
	lasting, began := context.WithoutCancel(ctx), r.ID() != 0
	for _, h := range r.o.hooks {
		// Only a run with effects waits for its container to exit, since its receipt tells of them.
		if h.BeforeReceipt != nil && began && r.request.current().CalledTool {
			r.closeBox()
			h.BeforeReceipt(lasting, r, &r.reply.added)
		}
	}
	for _, h := range r.o.hooks {
		if h.Buttons != nil && began {
			r.reply.added.Buttons = append(r.reply.added.Buttons, h.Buttons(r)...)
		}
	}
	r.end(ctx, outcome, err)
	r.closeBox()
	if began {
		r.meter.log(r.Log, r.wasWarm)
		for _, h := range r.o.hooks {
			if h.AfterRun != nil {
				h.AfterRun(lasting, r, outcome)
			}
		}
	} else {
		r.abandonStart()
	}
	if began || r.Message.Kind == store.Reset || r.performed != nil {
		r.o.prewarmAfter(ctx, r, outcome)
	}
}

// work returns the engine's outcome, or the error that kept the message from one.
func (r *Run) work(ctx context.Context) (outcome Outcome, err error) {
	var typing sync.WaitGroup
	defer typing.Wait()
	defer r.cancel(nil)
	defer r.questions.closeAll()
	defer r.request.close()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		// An answer that beat the cancellation is still an answer.
		if ctx.Err() != nil && outcome.Kind != Answered {
			err = context.Cause(ctx)
		}
	}()
	if err := r.reply.restore(ctx); err != nil {
		return Outcome{}, err
	}
	if r.Message.StopRequested { // while it was being requeued
		return Outcome{}, stopError{notice.Markdown("Stopped.")}
	}
	if r.Task, err = r.o.store.TaskOf(ctx, r.Message.Tree); err != nil {
		return Outcome{}, err
	}
	if err := r.o.checkAuthor(ctx, r); err != nil {
		return Outcome{}, err
	}
	if r.Message.Kind == store.Reset {
		if err := r.RememberPlanMode(ctx); err != nil {
			return Outcome{}, err
		}
		if _, err := r.o.setMode(ctx, r.Message, ""); err != nil {
			return Outcome{}, err
		}
		return Outcome{Kind: Answered}, r.o.store.ForgetSession(ctx, r.Agent.ID, r.Message.Conversation)
	}
	if r.chosen, err = r.o.store.Options(ctx, r.Agent.ID, r.Message.Conversation); err != nil {
		return Outcome{}, err
	}
	if perform := r.o.performers[r.Message.Kind]; perform != nil {
		return r.perform(ctx, perform)
	}
	var known bool
	if r.Profile, known = r.o.settings.Load().Profiles.Get(r.Agent.Profile); !known {
		return Outcome{}, notice.New("This agent's profile `%s` no longer exists. Put it back, "+
			"or choose another with %s.", r.Agent.Profile, notice.ConfigureAgent)
	}
	if err := r.prepareTree(ctx); err != nil {
		return Outcome{}, err
	}
	for _, h := range r.o.hooks {
		if h.BeforeRun != nil {
			if err := h.BeforeRun(ctx, r); err != nil {
				return Outcome{}, notAllowed{err}
			}
		}
	}
	if err := r.enterMode(ctx); err != nil {
		return Outcome{}, err
	}
	if !r.Message.MayStayQuiet && r.Message.ChannelID != store.NoChannel {
		typing.Go(func() { r.reply.keepTyping(ctx) })
	}
	return r.runInSession(ctx)
}

func (r *Run) runBox(ctx context.Context, start TurnOptions, withHistory bool) (outcome Outcome, err error) {
	if err := r.getBox(ctx, start); err != nil {
		return Outcome{}, err
	}
	if err := r.withdrawPlan(ctx); err != nil {
		return Outcome{}, err
	}
	r.record.beginBox()
	// The session's id is committed before the prompt goes in, so a crash cannot orphan the session.
	if err := r.meter.begin(ctx, r.Message, r.box.Session()); err != nil {
		return Outcome{}, err
	}
	message := r.request.steer(r.box)
	prompt := promptFor(message, start.Session == "")
	r.addModeNote(&prompt)
	if err := r.o.addPostedMeanwhile(ctx, message, &prompt); err != nil {
		return Outcome{}, err
	}
	if withHistory {
		if prompt.History, err = r.o.history(ctx, message); err != nil {
			return Outcome{}, err
		}
	}
	for _, h := range r.o.hooks {
		if h.BeforePrompt != nil {
			h.BeforePrompt(ctx, r, &prompt)
		}
	}

	defer r.reply.stream(ctx)()
	defer r.allowSpare()()
	r.timeouts.resume()
	defer r.timeouts.pause()
	outcome, err = r.box.Run(ctx, prompt, host{r})
	if outcome.Kind == Answered {
		outcome.Text = r.o.Secrets().Mask(outcome.Text)
	} else {
		outcome.Text = r.o.Secrets().MaskClipped(outcome.Text)
	}
	return outcome, err
}

func (o *Orchestrator) prepareBox(ctx context.Context, agent store.Agent, plan Plan) (Box, error) {
	for _, h := range o.hooks {
		if h.BeforeBox != nil {
			if err := h.BeforeBox(ctx, agent); err != nil {
				return nil, err
			}
		}
	}
	return o.opts.Engine.Prepare(ctx, plan)
}

func (r *Run) closeBox() {
	if r.box == nil {
		return
	}
	r.request.steer(nil)
	if err := r.box.Close(); err != nil {
		r.Log.Error("cannot close the box", "error", err)
	}
	r.box = nil
}

// promptFor never repeats a message that has had effects: the agent is told to continue instead.
func promptFor(message store.Message, isNewSession bool) Prompt {
	prompt := Prompt{
		From: message.Author.Name, Origin: message.Origin, Via: message.Via, Channel: message.ChannelName, SentAt: message.SentAt,
		Text: message.Text, IsCommand: message.Kind == store.Command,
	}
	if message.MayStayQuiet {
		prompt.Notes = []string{"If there is nothing worth reporting, answer with only " + nothingToReport + ", and nothing will be posted."}
	}
	if message.Origin == store.FromAPI {
		prompt.Notes = []string{"This message comes from a terminal or a script, which gets your final text and no file. " +
			"Put the whole answer in that text, at any length, in the form that is asked for."}
	}
	if message.CalledTool {
		prompt.Text, prompt.IsCommand = continueText, false
	}
	prompt.Parts = slices.DeleteFunc(slices.Clone(message.Parts), func(part store.Part) bool {
		known := part.Kind == store.Opening || (message.CalledTool && part.Kind != store.Addition)
		return known && !isNewSession
	})
	if message.CalledTool {
		prompt.Parts = append(prompt.Parts, corrections(message)...)
	}
	return prompt
}

// ID is the id of the run's row in the store, or 0 before its box has the message.
func (r *Run) ID() int64 { return r.meter.current().ID }

// Requester says who asked for the run, and who has steered it so far.
func (r *Run) Requester() store.Requester { return r.request.current().Requester() }

// EndAtLimit ends the run because it has used something up. The person is told the reason, and is offered to continue.
func (r *Run) EndAtLimit(reason error) { r.cancel(limitError{"limit", reason}) }

// Post puts content in the run's channel. It follows what the agent has said, and precedes what it says next.
func (r *Run) Post(ctx context.Context, content store.Content) error {
	post := store.Post{Key: "run:" + rand.Text(), ChannelID: r.Message.ChannelID, MessageID: r.Message.ID, Content: content}
	r.reply.flush(ctx)
	if err := r.o.store.AddPost(ctx, post); err != nil {
		return err
	}
	r.record.post(content)
	r.o.outbox.wake(post.ChannelID)
	return nil
}

func (r *Run) elapsed() time.Duration { return time.Since(r.claimedAt) }
