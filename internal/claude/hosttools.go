package claude

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/disclaw/disclaw/orchestrator"
)

const (
	// hostServer is the MCP server whose messages travel on the CLI's own pipe.
	hostServer     = "disclaw"
	hostToolPrefix = "mcp__" + hostServer + "__"

	// hostServerInfo answers initialize. The CLI uses a manifest only if that has the CLI's own version of the protocol.
	hostServerInfo = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"` + hostServer + `","version":"1"}}`
)

// hostTools are the tools of a Plan.
type hostTools []orchestrator.ToolSpec

type mcpRequest struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"params"`
}

type mcpResponse struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  any             `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

type mcpTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema"`
}

type mcpTools struct {
	Tools []mcpTool `json:"tools"`
}

// An mcpManifest has a server's first answers, which saves the CLI three round trips as it starts.
type mcpManifest struct {
	Info  json.RawMessage `json:"initializeResult"`
	Tools mcpTools        `json:"toolsListResult"`
}

type mcpResult struct {
	Content []mcpText `json:"content"`
	IsError bool      `json:"isError"`
}

type mcpText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// has reports whether the CLI's name for a tool stands for one of these.
func (t hostTools) has(name string) bool {
	return slices.ContainsFunc(t, func(tool orchestrator.ToolSpec) bool { return hostToolPrefix+tool.Name == name })
}

func (t hostTools) list() mcpTools {
	tools := make([]mcpTool, len(t))
	for i, tool := range t {
		if tools[i] = mcpTool(tool); len(tool.Schema) == 0 {
			tools[i].Schema = json.RawMessage(`{"type":"object"}`)
		}
	}
	return mcpTools{tools}
}

// answer serves the messages that need no Host, so that a box learns its tools before it is run.
func (t hostTools) answer(e event) command {
	var response mcpResponse
	switch request := e.Request.MCP; {
	case request.Method == "initialize":
		response.Result = json.RawMessage(hostServerInfo)
	case request.Method == "tools/list":
		response.Result = t.list()
	case request.Method == "tools/call":
		return toolReply(e, "No message is being answered.", true)
	case request.Method == "ping", request.ID == nil: // On this pipe, even a notification is answered.
		response.Result = struct{}{}
	default:
		response.Error = json.RawMessage(`{"code":-32601,"message":"Method not found"}`)
	}
	return mcpReply(e, response)
}

func (g *guard) callHostTool(ctx context.Context, e event) {
	params := e.Request.MCP.Params
	if params.Arguments == nil {
		params.Arguments = json.RawMessage("{}")
	}
	call := func(ctx context.Context) func() {
		text, err := g.host.Call(ctx, params.Name, params.Arguments)
		if err != nil {
			text = orchestrator.Explain(err).Error()
		}
		return func() { g.send(toolReply(e, text, err != nil)) }
	}
	if !g.askHost(ctx, e.RequestID, call) {
		g.send(toolReply(e, tooManyCalls, true))
	}
}

func toolReply(e event, text string, failed bool) command {
	return mcpReply(e, mcpResponse{Result: mcpResult{Content: []mcpText{{Type: "text", Text: text}}, IsError: failed}})
}

func mcpReply(e event, response mcpResponse) command {
	if response.Version, response.ID = "2.0", e.Request.MCP.ID; response.ID == nil {
		response.ID = json.RawMessage("0")
	}
	return reply(e.RequestID, map[string]mcpResponse{"mcp_response": response})
}
