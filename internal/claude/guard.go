package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/disclaw/disclaw/orchestrator"
)

// maxOpenCalls bounds the tool calls that wait for a verdict or are running.
const maxOpenCalls = 64

// A guard puts every tool call before the Host. Only the run's loop calls its methods.
type guard struct {
	host     orchestrator.Host
	send     func(command)
	deciders *sync.WaitGroup
	rulings  chan ruling

	waiting map[string]context.CancelFunc // by request id
	running map[string]bool               // by tool call id
}

type ruling struct {
	requestID string
	call      toolCall
	verdict   orchestrator.Verdict
}

func (g *guard) hear(ctx context.Context, e event) {
	switch {
	case e.Type == "control_request" && e.Request.Subtype == "hook_callback":
		g.ask(ctx, e)
	case e.Type == "control_request" && e.Request.Subtype == "can_use_tool":
		// The CLI has second thoughts about some calls. The Host's verdict stands.
		answer := permissionAnswer{Behavior: "deny", Message: "DisClaw has not allowed this call."}
		if g.running[e.Request.ToolUseID] {
			answer = permissionAnswer{Behavior: "allow"}
		}
		g.send(reply(e.RequestID, answer))
	case e.Type == "control_request":
		g.send(unsupported(e.RequestID))
	case e.Type == "control_cancel_request":
		g.stopWaiting(e.RequestID)
	case e.Type == "user":
		for _, block := range e.Message.Content {
			g.end(block.ToolUseID)
		}
	case e.Stream.Type == "message_start" && e.Parent == "":
		// The model goes on only when all tools are done, also those whose result was too long to read.
		for id := range g.running {
			g.end(id)
		}
	}
}

func (g *guard) ask(ctx context.Context, e event) {
	var call toolCall
	if json.Unmarshal(e.Request.Input, &call) != nil || call.ID == "" || len(call.ID) > maxIDBytes || call.Name == "" || g.waiting[e.RequestID] != nil {
		g.answer(e.RequestID, "deny", "DisClaw could not read this call.")
		return
	}
	if len(g.waiting)+len(g.running) >= maxOpenCalls {
		g.answer(e.RequestID, "deny", "Too many tool calls are open at once. Wait for some to end.")
		return
	}
	ctx, g.waiting[e.RequestID] = context.WithCancel(ctx)
	g.deciders.Go(func() {
		verdict := g.host.Decide(ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: call.Name, Input: call.Input})
		select {
		case g.rulings <- ruling{e.RequestID, call, verdict}:
		case <-ctx.Done():
		}
	})
}

// rule passes a verdict on, unless the CLI has withdrawn the question.
func (g *guard) rule(r ruling) {
	switch {
	case !g.stopWaiting(r.requestID):
	case r.verdict.Refused:
		g.answer(r.requestID, "deny", cmp.Or(r.verdict.Reason, "DisClaw refused this call."))
	default:
		g.running[r.call.ID] = true
		g.host.Emit(orchestrator.Event{Kind: orchestrator.ToolStarted, ID: r.call.ID, Text: r.call.summary()})
		g.answer(r.requestID, "allow", "")
	}
}

func (g *guard) answer(requestID, decision, reason string) {
	g.send(reply(requestID, hookAnswer{hookOutput{Event: "PreToolUse", Decision: decision, Reason: reason}}))
}

func (g *guard) stopWaiting(requestID string) bool {
	cancel, ok := g.waiting[requestID]
	if ok {
		cancel()
		delete(g.waiting, requestID)
	}
	return ok
}

func (g *guard) end(id string) {
	if g.running[id] {
		delete(g.running, id)
		g.host.Emit(orchestrator.Event{Kind: orchestrator.ToolEnded, ID: id})
	}
}

// summary is a short line such as "Bash: npm test".
func (c toolCall) summary() string {
	var input struct {
		Command, Pattern, URL, Query, Skill, Description string

		FilePath string `json:"file_path"`
	}
	_ = json.Unmarshal(c.Input, &input) // Without a subject, the name will do.
	subject := cmp.Or(input.Command, strings.TrimPrefix(input.FilePath, "/workspace/"),
		input.Pattern, input.URL, input.Query, input.Skill, input.Description)
	if subject == "" {
		return oneLine(c.Name, 100)
	}
	return oneLine(c.Name+": "+subject, 100)
}
