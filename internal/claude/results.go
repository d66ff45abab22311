package claude

import (
	"encoding/json"
	"strings"

	"github.com/disclaw/disclaw/orchestrator"
)

// A proposal is a tool call that the model has written, until its result comes. The CLI rejects some, such as an
// Edit whose text is not in the file, before any hook sees them.
type proposal struct {
	call toolCall
	// parent is the id of the call that started its sub-agent.
	parent string
	// judged is set once the hook has had it.
	judged bool
}

// propose changes what is known of a call. A sub-agent's message may come before or after the hook.
func (g *guard) propose(id string, change func(*proposal)) {
	if p, known := g.proposed[id]; known || len(g.proposed) < 2*maxOpenCalls && len(id) <= maxIDBytes {
		change(&p)
		g.proposed[id] = p
	}
}

func (g *guard) noteProposals(e event) {
	for _, b := range e.Message.Content {
		if b.Type == "tool_use" {
			g.propose(b.ID, func(p *proposal) { p.call, p.parent = toolCall{ID: b.ID, Name: b.Name, Input: b.Input}, e.Parent })
		}
	}
}

func (g *guard) noteResults(e event) {
	for _, b := range e.Message.Content {
		result := orchestrator.Event{Kind: orchestrator.ToolEnded, ID: b.ToolUseID, Parent: e.Parent, Result: b.resultText(), Failed: b.IsError}
		if p, known := g.proposed[b.ToolUseID]; known && !p.judged && b.IsError {
			result.Kind, result.Text, result.Input = orchestrator.ToolRejected, p.call.summary(maxProgressBytes), p.call.Input
			g.host.Emit(result)
		} else {
			g.end(result)
		}
		delete(g.proposed, b.ToolUseID)
	}
}

// resultText is what the model reads of a result. Anything but text is only named.
func (b block) resultText() (text string) {
	if json.Unmarshal(b.Content, &text) != nil {
		var parts []struct{ Type, Text string }
		_ = json.Unmarshal(b.Content, &parts) // A result may have no content.
		texts := make([]string, len(parts))
		for i, part := range parts {
			if texts[i] = part.Text; part.Type != "text" {
				texts[i] = "[" + part.Type + "]"
			}
		}
		text = strings.Join(texts, "\n")
	}
	if inner, isError := strings.CutPrefix(text, "<tool_use_error>"); isError {
		return strings.Replace(inner, "</tool_use_error>", "", 1)
	}
	return text
}
