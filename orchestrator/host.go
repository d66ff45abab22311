package orchestrator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// host is a Run as its box sees it. It passes each call to one of the run's parts, and to the hooks.
type host struct{ *Run }

func (h host) Emit(event Event) {
	h.timeouts.observe(event)
	h.record.observe(event)
}

func (h host) Decide(ctx context.Context, action Action) (verdict Verdict) {
	action.Summary = h.o.Secrets().MaskClipped(action.Summary)
	for _, hooks := range h.o.hooks {
		if hooks.BeforeAction != nil && !verdict.Refused {
			if next := hooks.BeforeAction(ctx, h.Run, action); next != (Verdict{}) {
				verdict = next
			}
		}
	}
	if !verdict.Refused {
		if err := h.request.noteToolCall(ctx); err != nil {
			h.Log.Error("cannot record a tool call", "error", err)
			verdict = Refuse("DisClaw could not record this call, so it did not run.")
		}
	}
	h.Record(action, verdict)
	return verdict
}

// Record tells the hooks, the log and the turn of a verdict. Of many alike on the gateway's
// traffic only the first counts, since one install opens hundreds of connections to a host.
func (r *Run) Record(action Action, verdict Verdict) {
	action.Summary = r.o.Secrets().MaskClipped(action.Summary)
	summary := cmp.Or(action.Summary, action.Name)
	if (action.Kind == ReachHost || action.Kind == Request) && r.record.isRepeated(traffic{summary, verdict.Refused}) {
		return
	}
	if verdict.Refused {
		r.Log.Warn("action refused", "kind", action.Kind, "name", action.Name, "reason", verdict.Reason)
		r.record.refuse(summary, action.Input, verdict.Reason)
	}
	for _, hooks := range r.o.hooks {
		if hooks.AfterAction != nil {
			hooks.AfterAction(context.Background(), r, action, verdict)
		}
	}
}

// Call judges the call itself, since a container can send one that its CLI never announced.
func (h host) Call(ctx context.Context, name string, input json.RawMessage) (string, error) {
	const maxInput = 300
	tools := h.o.toolsFor(h.Agent, h.Profile)
	at := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name })
	if at < 0 {
		return "", Problem("There is no such tool.")
	}
	action := Action{Kind: UseHostTool, Name: name, Input: input, Summary: name + " " + notice.Shorten(string(input), maxInput)}
	if h.IsPlanning() && !tools[at].ReadsOnly {
		h.Record(action, Refuse(NotWhilePlanning))
		return "", Problem(NotWhilePlanning)
	}
	if verdict := h.Decide(ctx, action); verdict.Refused {
		return "", Problem(verdict.Reason)
	}
	result, err := tools[at].Call(ctx, h.Run, input)
	if err != nil && !IsProblem(err) && !errors.Is(err, context.Canceled) {
		h.Log.Error("a tool failed", "tool", name, "error", err)
	}
	return result, err
}

func (h host) Ask(ctx context.Context, question Question) (Answer, error) {
	answer, err := h.Run.Ask(ctx, question)
	if answer.Text != "" {
		h.Read(ctx, Reading{Kind: TypedAnswer, Text: answer.Text})
	}
	return answer, err
}

func (h host) Read(ctx context.Context, reading Reading) {
	for _, hooks := range h.o.hooks {
		if hooks.AfterRead != nil {
			hooks.AfterRead(ctx, h.Run, reading)
		}
	}
}

func (h host) Reserve(ctx context.Context, most store.Usage) (release func(), ok bool) {
	// Budgets are read from the store, so they would miss whatever was spent from here on.
	if h.meter.flush() != nil {
		h.EndAtLimit(Problem("Stopped, because DisClaw could not record what the run has spent. The log has the cause."))
		return nil, false
	}
	release = func() {}
	for _, hooks := range h.o.hooks {
		if hooks.BeforeRequest == nil {
			continue
		}
		earlier := release
		next, err := hooks.BeforeRequest(ctx, h.Run, most)
		if err != nil {
			if earlier(); IsProblem(err) {
				h.EndAtLimit(err)
			}
			return nil, false
		}
		release = func() { earlier(); next() }
	}
	return release, true
}

func (h host) Meter(usage store.Usage) {
	if err := h.meter.add(usage); err != nil {
		h.Log.Error("cannot store the run's usage", "error", err)
	}
	for _, hooks := range h.o.hooks {
		if hooks.AfterUsage != nil {
			hooks.AfterUsage(context.Background(), h.Run, usage)
		}
	}
}
