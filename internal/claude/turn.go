package claude

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// maxModelAttempts bounds the CLI's own retries. A longer outage is waited out in the queue.
const maxModelAttempts = 4

// interruptGrace is how long the CLI gets to record an interruption.
const interruptGrace = 700 * time.Millisecond

const unknownPrice = "Unknown model, priced as the dearest"

// readLess lets an agent go on after readTooMuch, at most maxReminders times in a turn.
var readLess = frame("disclaw_note", "The files that you have just read were too large for one request, so you did not get them. "+
	"Read one in each step, note what you need of it, and go on with the task.")

const maxReminders = 2

// A turn follows one message from the prompt to the outcome.
type turn struct {
	guard

	answer answerText
	// position is the latest event at which a fork can end.
	position string
	// retrying is true from a failed model request until the next one that succeeds.
	retrying bool
	// awaitsSubAgent is true while one works in the background, so that a result is not the last.
	awaitsSubAgent bool
	// reminders counts the times that readLess was sent.
	reminders int
	// prompt is sent once the CLI has answered the requests in setup, one after another.
	prompt  command
	setup   []command
	notes   []string
	todos   todos
	context contextUsage
}

// Run follows the contract of orchestrator.Box. With ErrExited, the caller must set the outcome's Kind.
func (c *CLI) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	c.running.Lock()
	defer c.running.Unlock()
	if c.used.Swap(true) {
		return orchestrator.Outcome{}, errors.New("the CLI has already been run or closed")
	}
	if c.unresumable != "" {
		return orchestrator.Outcome{Kind: c.unresumable}, nil
	}
	if ctx.Err() != nil {
		return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	t := turn{
		guard: guard{
			CLI: c, host: host, decisions: make(chan func()),
			waiting: map[string]context.CancelFunc{}, running: map[string]toolCall{}, proposed: map[string]proposal{},
		},
		prompt: userLine(prompt, c.launch.Location),
	}
	if len(c.servers) > 0 {
		t.setup = append(t.setup, c.connectServers())
	}
	if prompt.IsCommand {
		t.setup = append(t.setup, c.stopAttachments())
	}
	t.sendNext()
	outcome, err := t.loop(ctx)
	c.steering.finish(true)
	outcome.Session, outcome.Position, outcome.Notes = c.session, t.position, t.notes
	outcome.ContextUsed, outcome.ContextSize = t.context.used.Tokens(), t.context.size
	return outcome, err
}

// RanTools reports, after Run, whether the turn ran a tool and then reached its result.
func (c *CLI) RanTools() bool { return c.ranTools }

func (t *turn) sendNext() {
	if len(t.setup) > 0 {
		t.send(t.setup[0])
	} else {
		t.sendPrompt(t.prompt)
	}
}

// stopAttachments keeps the CLI from reading the file behind an @path in a command or its
// arguments, which no hook would see. Other messages need attachments, for the list of skills.
func (c *CLI) stopAttachments() command {
	strict := c.launch.settings()
	strict.Env["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
	return request(hostRequest{Subtype: "apply_flag_settings", Settings: &strict})
}

func (t *turn) loop(ctx context.Context) (orchestrator.Outcome, error) {
	for {
		select {
		case <-ctx.Done():
			return t.interrupt(orchestrator.Outcome{Kind: orchestrator.Interrupted}), nil
		case outcome := <-t.fatal:
			return t.interrupt(outcome), nil
		case apply := <-t.decisions:
			if ctx.Err() == nil { // A Decide that was cut short has allowed nothing.
				apply()
			}
		case e, open := <-t.events:
			switch {
			case !open:
				err := t.endOfOutput()
				if errors.Is(err, ErrExited) {
					return orchestrator.Outcome{}, err
				}
				t.log.Warn("the CLI ended without a result", "error", err)
				return orchestrator.Outcome{Kind: orchestrator.Crashed, Text: "Something in its sandbox wrote garbage on the connection to DisClaw."}, nil
			case t.readTooMuch(e) && t.reminders < maxReminders:
				t.noteModels(e.result)
				t.reminders++
				t.send(command{Type: "user", Message: &userMessage{Role: "user", Content: []block{{Type: "text", Text: readLess}}}, Verbatim: true})
				continue
			case e.Type == "result":
				t.noteModels(e.result)
				answer := t.answer.endTurn(t.context.explain(e.Result))
				if t.awaitsSubAgent && !e.IsError || !t.steering.finish(e.IsError) {
					continue
				}
				t.ranTools = t.hasAllowed
				return t.outcomeOf(e, answer), nil
			case len(t.setup) > 0 && e.Response.RequestID == t.setup[0].RequestID:
				if e.Response.RequestID == setServers {
					t.notes = t.missingServers(e.Response)
				} else if e.Response.Subtype != "success" {
					return orchestrator.Outcome{}, fmt.Errorf("the CLI refused %s: %.200q", e.Response.RequestID, e.Response.Error)
				}
				t.setup = t.setup[1:]
				t.sendNext()
			case e.Subtype == "api_retry" && e.Attempt >= maxModelAttempts:
				return t.interrupt(t.outage(e.RetryStatus)), nil
			}
			t.handle(ctx, e)
		}
	}
}

// readTooMuch reports whether the turn has ended because one step's results do not fit in a request.
// The session is sound: the CLI compacts it at the next prompt.
func (t *turn) readTooMuch(e event) bool {
	return e.Type == "result" && e.APIError == "request_too_large" && t.hasAllowed
}

func (t *turn) handle(ctx context.Context, e event) {
	t.retrying = e.Subtype == "api_retry" || (t.retrying && e.Stream.Type != "message_delta")
	t.context.handle(e)
	if e.isPosition() {
		t.position = e.UUID
	}
	switch {
	case e.Subtype == "background_tasks_changed":
		t.awaitsSubAgent = slices.ContainsFunc(e.Tasks, backgroundTask.isSubAgent)
	case e.Type == "command_lifecycle" && e.LineState != "queued":
		t.steering.acknowledge(e.LineID)
	case e.Type == "user" && len(e.Message.Content) > 0:
		if isTodoTool(t.running[e.Message.Content[0].ToolUseID].Name) && t.todos.handle(e.ToolResult) {
			t.host.Emit(t.todos.event())
		}
	}
	t.guard.handle(ctx, e)
	t.showPlan()
	if t.answer.handle(e) {
		t.host.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: t.answer.text.String()})
	} else {
		t.host.Emit(orchestrator.Event{Kind: orchestrator.Alive})
	}
}

// interrupt stops the agent, and gives the CLI a moment to finish its transcript.
func (t *turn) interrupt(outcome orchestrator.Outcome) orchestrator.Outcome {
	t.send(request(hostRequest{Subtype: "interrupt"}))
	timeout := time.After(interruptGrace)
	for {
		select {
		case e, open := <-t.events:
			if !open || e.Type == "result" {
				t.noteModels(e.result)
				return outcome
			}
		case <-timeout:
			return outcome
		}
	}
}

func (t *turn) outcomeOf(e event, answer string) orchestrator.Outcome {
	switch {
	case !e.IsError:
		return orchestrator.Outcome{Kind: orchestrator.Answered, Text: answer}
	case e.needsCredits():
		return orchestrator.Outcome{Kind: orchestrator.Rejected, Text: OneLine(e.Result, 300)}
	case len(t.fatal) > 0:
		return <-t.fatal
	case e.StopReason == "refusal":
		cause, _, _ := strings.Cut(strings.TrimPrefix(e.Result, "API Error: "), "\n") // The rest is advice for a terminal.
		return orchestrator.Outcome{Kind: orchestrator.Declined, Text: OneLine(cause, 300)}
	case e.APIStatus == http.StatusTooManyRequests, e.APIStatus >= http.StatusInternalServerError, e.APIStatus == 0 && t.retrying:
		return t.outage(e.APIStatus)
	case e.refusesSession() && !t.readTooMuch(e):
		return orchestrator.Outcome{Kind: orchestrator.SessionRefused, Text: OneLine(e.Result, 300)}
	case e.Subtype == "success": // the CLI's name for an error of the model's service
		return orchestrator.Outcome{Kind: orchestrator.Rejected, Text: OneLine(e.Result, 300)}
	}
	t.log.Warn("the CLI failed", "subtype", OneLine(e.Subtype, 100), "error", OneLine(strings.Join(e.Errors, "; "), 500))
	return orchestrator.Outcome{Kind: orchestrator.Crashed}
}

func (t *turn) noteModels(ended result) {
	for model, spent := range ended.Spent {
		t.context.setSize(model, spent.ContextSize)
		if !gateway.HasPrice(model) && !slices.Contains(t.notes, unknownPrice) {
			t.notes = append(t.notes, unknownPrice)
		}
	}
}

// ModelFailed tells the turn what a failed model request means, and ends the turn if it is fatal.
// Outcomes that hold up other agents come only this way, since a container can forge the CLI's output.
func (c *CLI) ModelFailed(outcome orchestrator.Outcome, fatal bool) {
	c.lastFailure.Store(&outcome)
	if fatal {
		select {
		case c.fatal <- outcome:
		default:
		}
	}
}

// outage explains why the CLI retried a request that ended with status.
func (c *CLI) outage(status int) orchestrator.Outcome {
	if seen := c.lastFailure.Load(); seen != nil && seen.Kind != "" && (status != 0 || seen.Kind == orchestrator.Overloaded) {
		return *seen
	}
	return orchestrator.Outcome{Kind: orchestrator.Overloaded} // A stream can break after a good start.
}
