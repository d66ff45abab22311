package claude

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

const (
	// interruptGrace is how long the CLI gets to record an interruption and name its cost.
	interruptGrace = 700 * time.Millisecond
	// A limit that lasts longer than this, or outlasts these tries, is waited out in the queue.
	longestWait      = 20 * time.Second
	mostLimitedTries = 4
)

// A run follows one message from the prompt to the outcome.
type run struct {
	box    *box
	host   orchestrator.Host
	guard  guard
	speech speech
	// retrying is true from a failed model request until the next one that succeeds.
	retrying bool
	// unsent is the prompt, while it waits for the MCP servers.
	unsent *command
	notes  []string
	todos  todos
	// sofar holds the figures of the turns that have ended. Steering can add turns.
	sofar     orchestrator.Outcome
	compacted bool
}

// Run implements orchestrator.Box.
func (b *box) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	if err := b.claim(); err != nil {
		return orchestrator.Outcome{}, err
	}
	defer b.tasks.Done()
	if b.lost {
		return orchestrator.Outcome{Kind: orchestrator.SessionLost}, nil
	}
	if ctx.Err() != nil {
		return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	hopeless := make(chan orchestrator.Outcome, 1)
	b.gateway.Open(b.report(host, hopeless))
	defer b.gateway.Close() // The Host has heard of every token before it hears the outcome.

	r := run{box: b, host: host, guard: guard{
		host: host, send: b.send, tools: b.tools, servers: b.servers, patient: b.patient, askers: &b.tasks, rulings: make(chan ruling),
		waiting: map[string]context.CancelFunc{}, running: map[string]toolCall{},
	}}
	if line := userLine(prompt, b.location); len(b.servers) == 0 {
		b.sendPrompt(line)
	} else {
		r.unsent = &line
		b.send(b.connectServers())
	}
	outcome, err := r.follow(ctx, hopeless)
	b.steering.settle(true)
	outcome.Session, outcome.Notes, outcome.CostUSD = b.session, r.notes, r.sofar.CostUSD
	outcome.ContextUsed, outcome.ContextSize = r.sofar.ContextUsed, r.sofar.ContextSize
	return outcome, err
}

func (r *run) follow(ctx context.Context, hopeless <-chan orchestrator.Outcome) (orchestrator.Outcome, error) {
	for {
		select {
		case <-ctx.Done():
			return r.interrupt(orchestrator.Outcome{Kind: orchestrator.Interrupted}), nil
		case outcome := <-hopeless:
			return r.interrupt(outcome), nil
		case ruling := <-r.guard.rulings:
			if ctx.Err() == nil { // A Decide that was cut short has allowed nothing.
				r.guard.rule(ruling)
			}
		case e, open := <-r.box.events:
			switch {
			case !open:
				return r.box.died(ctx)
			case e.Type == "result":
				r.account(e.result)
				if !r.box.steering.settle(e.IsError) {
					continue
				}
				if r.box.process.notes != nil && r.guard.hasAllowed {
					r.notes = append(r.notes, r.box.process.notes(ctx)...)
				}
				return r.conclude(e, hopeless), nil
			case e.Response.RequestID == setServers && r.unsent != nil:
				r.box.sendPrompt(*r.unsent)
				r.unsent, r.notes = nil, r.box.missingServers(e.Response)
			case e.RetryStatus == http.StatusTooManyRequests && e.Attempt >= mostLimitedTries:
				return r.interrupt(orchestrator.Outcome{Kind: orchestrator.Limited}), nil
			}
			r.hear(ctx, e)
		}
	}
}

func (r *run) hear(ctx context.Context, e event) {
	r.retrying = e.Subtype == "api_retry" || (r.retrying && e.Stream.Type != "message_delta")
	switch usage := store.Usage(e.Message.Usage); {
	case e.Parent != "":
	case e.Type == "assistant" && usage.Tokens() > 0:
		r.sofar.ContextUsed = usage.Tokens()
	case e.Subtype == "compact_boundary":
		r.compacted, r.sofar.ContextUsed = true, e.Compacted.Tokens
	case e.Type == "user":
		r.box.steering.heard(e.UUID)
		if len(e.Message.Content) > 0 && isTodoTool(r.guard.running[e.Message.Content[0].ToolUseID].Name) && r.todos.hear(e.ToolResult) {
			r.host.Emit(r.todos.event())
		}
	}
	r.guard.hear(ctx, e)
	if r.speech.hear(e) {
		r.host.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: r.speech.text.String()})
	} else {
		r.host.Emit(orchestrator.Event{Kind: orchestrator.Alive})
	}
}

// interrupt stops the agent, and notes what the run has cost if the CLI says so in time.
func (r *run) interrupt(outcome orchestrator.Outcome) orchestrator.Outcome {
	r.box.send(request(hostRequest{Subtype: "interrupt"}))
	patience := time.After(interruptGrace)
	for {
		select {
		case e, open := <-r.box.events:
			if !open || e.Type == "result" {
				r.account(e.result)
				return outcome
			}
		case <-patience:
			return outcome
		}
	}
}

func (r *run) conclude(e event, hopeless <-chan orchestrator.Outcome) orchestrator.Outcome {
	outcome := orchestrator.Outcome{}
	switch {
	case !e.IsError:
		outcome.Kind, outcome.Text = orchestrator.Answered, r.speech.answer(e.Result)
		if outcome.Text == "" && r.compacted {
			outcome.Text = "Compacted the conversation."
		}
	case len(hopeless) > 0:
		outcome = <-hopeless
	case e.APIStatus == http.StatusUnauthorized:
		outcome.Kind = orchestrator.Unauthorized
	case e.APIStatus == http.StatusTooManyRequests:
		outcome.Kind = orchestrator.Limited
	case e.APIStatus >= http.StatusInternalServerError, e.APIStatus == 0 && r.retrying:
		outcome.Kind = orchestrator.Overloaded
	case e.Subtype == "success": // the CLI's name for an error of the model's service
		outcome.Kind, outcome.Text = orchestrator.Rejected, oneLine(e.Result, 300)
	default:
		r.box.log.Warn("the CLI failed", "subtype", oneLine(e.Subtype, 100), "error", oneLine(strings.Join(e.Errors, "; "), 500))
		outcome.Kind = orchestrator.Crashed
	}
	return outcome
}

func (r *run) account(turn result) {
	for _, model := range turn.Spent {
		r.sofar.CostUSD += max(0, model.CostUSD)
		r.sofar.ContextSize = max(r.sofar.ContextSize, model.ContextSize)
	}
}

// report connects the gateway to the Host. The gateway sees a sub-agent's requests too, and the
// container cannot lie to it, so it is what ends a run that retrying cannot save.
func (b *box) report(host orchestrator.Host, hopeless chan<- orchestrator.Outcome) gateway.Run {
	return gateway.Run{
		Alive: func() { host.Emit(orchestrator.Event{Kind: orchestrator.Alive}) },
		Meter: func(usage gateway.Usage) { host.Meter(store.Usage(usage)) },
		Ask: func(ctx context.Context, action gateway.Action) (bool, string) {
			verdict := host.Decide(ctx, b.actionOf(action))
			return !verdict.Refused && ctx.Err() == nil, verdict.Reason
		},
		Judged: func(action gateway.Action, allowed bool, reason string) {
			host.Record(b.actionOf(action), orchestrator.Verdict{Refused: !allowed, Reason: reason})
		},
		Failed: func(failure gateway.Failure) {
			b.log.Warn("a model request failed", "status", failure.Status, "error", failure.Err)
			if outcome, ok := beyondRetry(failure); ok {
				select {
				case hopeless <- outcome:
				default:
				}
			}
		},
	}
}

func (b *box) actionOf(traffic gateway.Action) orchestrator.Action {
	action := orchestrator.Action{Kind: orchestrator.Request, Name: traffic.Target, Refs: traffic.Refs}
	summary := "Request " + traffic.Target
	switch traffic.Kind {
	case gateway.Host:
		action.Kind, summary = orchestrator.ReachHost, "Connect to "+traffic.Target
	case gateway.Push:
		refs := strings.NewReplacer(":refs/heads/", "delete ", ":", "delete ", "refs/heads/", "").Replace(strings.Join(traffic.Refs, ", "))
		action.Kind, summary = orchestrator.Push, "Push to "+traffic.Target+": "+refs
	case gateway.ToolCall:
		return b.servers.callOf(traffic).action()
	case gateway.Request:
	}
	action.Summary = oneLine(summary, auditBytes)
	return action
}

func beyondRetry(failure gateway.Failure) (orchestrator.Outcome, bool) {
	if failure.Status == http.StatusTooManyRequests && time.Until(failure.RetryAt) > longestWait {
		return orchestrator.Outcome{Kind: orchestrator.Limited, RetryAt: failure.RetryAt}, true
	}
	return orchestrator.Outcome{Kind: orchestrator.Unauthorized}, failure.Status == http.StatusUnauthorized
}

func (b *box) claim() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.used {
		return errors.New("the box has already been run or closed")
	}
	b.used = true
	b.tasks.Add(1)
	return nil
}
