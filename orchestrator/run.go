package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const typingEvery = 8 * time.Second

// A Run is one message at the head of its agent's line. Hooks must not change its fields.
type Run struct {
	Agent   store.Agent
	Profile *profiles.Profile
	Message store.Message
	// Log carries the agent and the message.
	Log *slog.Logger

	o      *Orchestrator
	box    Box
	limits *limits

	mu         sync.Mutex
	record     store.Run
	calledTool bool
	judged     []judged
	inquiries  []*inquiry
	// over is set once the run may ask no more.
	over bool
}

func (o *Orchestrator) newRun(agent store.Agent, message store.Message) *Run {
	return &Run{
		Agent: agent, Message: message, o: o, calledTool: message.CalledTool,
		Log: o.log.With("agent", agent.Name, "message", message.SourceID),
	}
}

// serve takes a claimed message to its outcome, or back to the queue.
func (o *Orchestrator) serve(ctx context.Context, agent store.Agent, message store.Message) {
	r := o.newRun(agent, message)
	outcome, err := r.work(ctx)

	// The ending is stored first, so the reply does not wait for the container to exit.
	r.end(ctx, outcome, err)
	r.closeBox()
	if r.ID() != 0 {
		r.logUsage()
		o.hooks.afterRun(context.WithoutCancel(ctx), r, outcome)
	}
}

// work returns the engine's outcome, or the error that kept the message from one.
func (r *Run) work(ctx context.Context) (outcome Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	var known bool
	if r.Profile, known = r.o.opts.Profiles.Get(r.Agent.Profile); !known {
		return Outcome{}, Problemf("This agent's profile `%s` no longer exists. Put it back and restart DisClaw.", r.Agent.Profile)
	}
	if verdict := r.o.hooks.beforeRun(ctx, r); !verdict.allows() {
		return Outcome{}, heldBack(verdict)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	var typing sync.WaitGroup
	defer typing.Wait()
	defer cancel(nil)
	typing.Go(func() { r.keepTyping(ctx) })
	defer r.closeQuestions()
	r.limits = newLimits(r.o.opts.SilenceLimit, r.o.opts.RunLimit, cancel)

	outcome, err = r.converse(ctx)
	// An answer that beat the cancellation is still an answer.
	if ctx.Err() != nil && outcome.Kind != Answered {
		err = context.Cause(ctx)
	}
	return outcome, err
}

// converse puts the message to its session, or to a new one with the recent history if that is lost.
func (r *Run) converse(ctx context.Context) (Outcome, error) {
	session, err := r.o.store.Session(ctx, r.Agent.ID, r.Message.Conversation)
	if err != nil {
		return Outcome{}, err
	}
	prompt := Prompt{From: r.Message.Author.Name, Channel: r.Message.PlaceName, SentAt: r.Message.SentAt, Text: r.Message.Text}
	outcome, err := r.runBox(ctx, session.EngineID, prompt)
	if err != nil || outcome.Kind != SessionLost {
		return outcome, err
	}

	r.Log.Warn("session lost, starting a new one from the recent history")
	r.closeBox()
	if prompt.History, err = r.o.history(ctx, r.Message); err != nil {
		return Outcome{}, err
	}
	return r.runBox(ctx, "", prompt)
}

func (r *Run) runBox(ctx context.Context, session string, prompt Prompt) (Outcome, error) {
	plan := r.o.plan(r.Agent, r.Profile, session)
	box, err := r.o.opts.Engine.Prepare(ctx, plan, func(step string) { r.show(ctx, store.Reply{Note: "🛠️ " + step}) })
	if err != nil {
		return Outcome{}, err
	}
	r.box = box
	if err := r.begin(ctx, box.Session()); err != nil {
		return Outcome{}, err
	}
	r.limits.resume()
	defer r.limits.pause()
	return box.Run(ctx, prompt, host{r})
}

// begin commits the session's id before the prompt goes in, so a crash cannot orphan the session.
func (r *Run) begin(ctx context.Context, session string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.record
	if record.ID == 0 {
		record.StartedAt = time.Now()
	}
	if err := r.o.store.BeginRun(ctx, r.Message, &record, session); err != nil {
		return err
	}
	r.record = record
	return nil
}

// ID is the id of the run's record, or 0 before its box has the message.
func (r *Run) ID() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record.ID
}

func (r *Run) closeBox() {
	if r.box == nil {
		return
	}
	if err := r.box.Close(); err != nil {
		r.Log.Error("cannot close the box", "error", err)
	}
	r.box = nil
}

// show replaces the reply so far. Missing one is harmless: the ending replaces it again.
func (r *Run) show(ctx context.Context, reply store.Reply) {
	if err := r.o.store.ShowReply(ctx, r.Message, reply); err != nil && ctx.Err() == nil {
		r.Log.Warn("cannot store the reply so far", "error", err)
	}
	r.o.outbox.wake(r.Message.Place)
}

func (r *Run) keepTyping(ctx context.Context) {
	ticker := time.NewTicker(typingEvery)
	defer ticker.Stop()
	for {
		if err := r.o.opts.Chat.Typing(ctx, r.Message.Place); err != nil && !errors.Is(err, context.Canceled) {
			r.Log.Debug("cannot show typing", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (r *Run) logUsage() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Log.Info("run ended", "run", r.record.ID, "outcome", r.record.Outcome, "duration_ms", r.record.DurationMS,
		"input_tokens", r.record.InputTokens, "output_tokens", r.record.OutputTokens,
		"cache_read_tokens", r.record.CacheReadTokens, "cache_write_tokens", r.record.CacheWriteTokens,
		"cost_usd", r.record.CostUSD)
}
