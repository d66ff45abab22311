package claude

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/disclaw/disclaw/orchestrator"
)

func (c toolCall) action() orchestrator.Action {
	return orchestrator.Action{Kind: orchestrator.UseTool, Name: c.Name, Summary: c.summary(auditBytes), Input: c.Input, Dir: c.Dir}
}

// summary is a line such as "Bash: npm test".
func (c toolCall) summary(limit int) string {
	var input struct {
		Command, Pattern, URL, Query, Skill, Description string

		FilePath     string `json:"file_path"`
		NotebookPath string `json:"notebook_path"`
		Questions    []agentQuestion
	}
	_ = json.Unmarshal(c.Input, &input) // Without a subject, the name will do.
	subject := cmp.Or(input.Command, strings.TrimPrefix(cmp.Or(input.FilePath, input.NotebookPath), "/workspace/"),
		input.Pattern, input.URL, input.Query, input.Skill, input.Description)
	switch {
	case strings.HasPrefix(c.Name, "mcp__"): // Nothing says which of its fields matter.
		subject = string(c.Input)
	case len(input.Questions) > 0:
		subject = input.Questions[0].Question
	}
	if subject == "" {
		return oneLine(c.Name, limit)
	}
	return oneLine(c.Name+": "+subject, limit)
}

// withField returns a tool's input with one field set, or nil if it is not an object.
func withField(input json.RawMessage, name string, value any) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) != nil || fields == nil {
		return nil
	}
	fields[name] = encode(value)
	return encode(fields)
}
