package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/disclaw/disclaw/orchestrator"
)

const (
	// maxOpenCalls bounds the tool calls that wait for the Host or are running.
	maxOpenCalls = 64
	tooManyCalls = "Too many tool calls are open at once. Wait for some to end."

	// MaxSummaryBytes bounds an action's line in the audit log. The line that shows progress is shorter.
	MaxSummaryBytes  = 500 - len("…")
	maxProgressBytes = 100
)

// A guard puts every tool call before the Host. Only the turn's loop calls its methods.
type guard struct {
	*CLI

	host      orchestrator.Host
	decisions chan func() // the Host's answers, for the turn's loop to call

	waiting  map[string]context.CancelFunc // by request id
	running  map[string]toolCall           // by tool call id
	proposed map[string]proposal           // by tool call id
	// hasAllowed is true once any tool has run.
	hasAllowed bool
	// plan is one that the model has handed in, until it is shown.
	plan string
}

func (g *guard) handle(ctx context.Context, e event) {
	switch {
	case e.Type == "control_request" && e.Request.CallbackID == afterWebTool:
		g.handleWebResult(ctx, e)
	case e.Type == "control_request" && e.Request.Subtype == "hook_callback":
		g.handleToolCall(ctx, e)
	case e.Type == "control_request" && e.Request.Subtype == "can_use_tool":
		g.handlePermission(ctx, e)
	case e.Type == "control_request" && e.Request.Subtype == "mcp_message":
		g.callHostTool(ctx, e)
	case e.Type == "control_request":
		g.send(unsupported(e.RequestID))
	case e.Type == "control_cancel_request":
		g.stopWaiting(e.RequestID)
	case e.Type == "assistant":
		g.noteProposals(e)
	case e.Type == "user":
		g.noteResults(e)
	case e.Stream.Type == "message_start" && e.Parent == "":
		// The model goes on only when all tools are done, also those whose result was too long to read.
		for id := range g.running {
			g.end(orchestrator.Event{Kind: orchestrator.ToolEnded, ID: id, ResultLost: true})
		}
		clear(g.proposed)
	}
}

// askHost runs ask on a goroutine, and the loop later calls what it returns. It reports false if
// there is no room for the request.
func (g *guard) askHost(ctx context.Context, requestID string, ask func(context.Context) (apply func())) bool {
	if len(g.waiting) >= maxOpenCalls || g.waiting[requestID] != nil {
		return false
	}
	ctx, g.waiting[requestID] = context.WithCancel(ctx)
	g.tasks.Go(func() {
		apply := ask(ctx)
		unlessWithdrawn := func() {
			if g.stopWaiting(requestID) {
				apply()
			}
		}
		select {
		case g.decisions <- unlessWithdrawn:
		case <-ctx.Done():
		}
	})
	return true
}

func (g *guard) handleToolCall(ctx context.Context, e event) {
	call := toolCall{afterProgram: g.web.afterProgram()}
	decide := func(ctx context.Context) func() {
		verdict := g.host.Decide(ctx, call.action())
		if verdict.Refused {
			return func() { g.deny(e.RequestID, cmp.Or(verdict.Reason, "DisClaw refused this call.")) }
		}
		if call.runsProgram() {
			g.web.startProgram()
		}
		return func() { g.allow(e.RequestID, call, verdict.Advice) }
	}
	err := json.Unmarshal(e.Request.Input, &call)
	g.propose(call.ID, func(p *proposal) { p.call, p.judged = toolCall{}, true })
	switch {
	case err != nil || call.ID == "" || len(call.ID) > maxIDBytes || call.Name == "":
		g.deny(e.RequestID, "DisClaw could not read this call.")
	case len(g.waiting)+len(g.running) >= maxOpenCalls:
		g.deny(e.RequestID, tooManyCalls)
	case call.Name == exitPlanMode:
		g.deny(e.RequestID, g.takePlan(call))
	case g.tools.has(call.Name): // Host.Call judges it.
		call.Name = strings.TrimPrefix(call.Name, hostToolPrefix)
		g.allow(e.RequestID, call, "")
	case g.servers.judgedAtGateway(call.Name):
		g.allow(e.RequestID, call, "")
	case !g.askHost(ctx, e.RequestID, decide):
		g.deny(e.RequestID, tooManyCalls)
	}
}

func (g *guard) allow(requestID string, call toolCall, advice string) {
	g.running[call.ID], g.hasAllowed = call, true
	if !isTodoTool(call.Name) { // those show as the list's progress
		g.host.Emit(orchestrator.Event{
			Kind: orchestrator.ToolStarted, ID: call.ID, Text: call.summary(maxProgressBytes), Input: call.Input, Parent: g.proposed[call.ID].parent,
		})
	}
	output := hookOutput{Event: "PreToolUse", Decision: "allow", Context: advice}
	switch {
	case call.isBackgroundCommand():
		output.Context = strings.TrimSpace(endsWithTurn + " " + advice)
	case call.Name == "Bash" && g.launch.mayWaitForConsent():
		output.Input = call.withWatchdog()
	case call.Name == "Agent" && g.launch.HasShell():
		output.Input = call.inForeground()
	case call.Name == "WebFetch":
		output.Input = g.web.startFetch(call)
	}
	g.send(reply(requestID, hookAnswer{output}))
}

// handleWebResult tells the Host of a result before the agent can act on it.
func (g *guard) handleWebResult(ctx context.Context, e event) {
	var call toolCall
	if json.Unmarshal(e.Request.Input, &call) == nil {
		if reading, found := g.web.finish(call); found {
			g.host.Read(ctx, reading)
		}
	}
	g.send(reply(e.RequestID, struct{}{}))
}

func (g *guard) deny(requestID, reason string) {
	g.send(reply(requestID, hookAnswer{hookOutput{Event: "PreToolUse", Decision: "deny", Reason: reason}}))
}

// handlePermission repeats the Host's verdict when the CLI asks again about a call.
// The agent's own questions arrive this way too.
func (g *guard) handlePermission(ctx context.Context, e event) {
	answer := func(a permissionAnswer) { g.send(reply(e.RequestID, a)) }
	call, allowed := g.running[e.Request.ToolUseID]
	ask := func(ctx context.Context) func() {
		answers := askUsers(ctx, g.host, call.Input)
		return func() { answer(answers) }
	}
	switch {
	case !allowed:
		answer(permissionAnswer{Behavior: "deny", Message: "DisClaw has not allowed this call."})
	case call.Name != "AskUserQuestion":
		answer(permissionAnswer{Behavior: "allow"})
	case !g.askHost(ctx, e.RequestID, ask):
		answer(permissionAnswer{Behavior: "deny", Message: tooManyCalls})
	}
}

func (g *guard) stopWaiting(requestID string) bool {
	cancel, ok := g.waiting[requestID]
	if ok {
		cancel()
		delete(g.waiting, requestID)
	}
	return ok
}

func (g *guard) end(ended orchestrator.Event) {
	if _, ok := g.running[ended.ID]; ok {
		delete(g.running, ended.ID)
		g.web.end(ended.ID)
		g.host.Emit(ended)
	}
}
