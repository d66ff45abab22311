package profiles

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"
)

// Identity is what a profile's CLAUDE.md template is told about an agent.
type Identity struct {
	Name        string
	DisplayName string
	Role        string
}

// A File belongs in a workspace. Its Path is relative and uses slashes.
type File struct {
	Path string
	Data []byte
}

// claudeSettings is .claude/settings.json. It serves a person who runs the CLI in the folder
// by hand and enforces nothing, so it allows nothing either: there is no container then.
type claudeSettings struct {
	Model       string `json:"model,omitempty"`
	Permissions struct {
		Deny []string `json:"deny"`
	} `json:"permissions"`
}

// riskyTools are denied by name to a profile that lacks them.
var riskyTools = []string{"Bash", "Edit", "Write", "WebFetch", "WebSearch"}

// Files returns what a new workspace starts with: CLAUDE.md and the contents of .claude/.
func (p *Profile) Files(agent Identity) ([]File, error) {
	if p.instructions == nil {
		return nil, fmt.Errorf("profile %s was not loaded from a folder", p.Name)
	}
	agent.DisplayName = cmp.Or(agent.DisplayName, agent.Name)
	agent.Role = strings.TrimSpace(agent.Role)
	instructions, err := render(p.instructions, agent)
	if err != nil {
		return nil, fmt.Errorf("render CLAUDE.md of profile %s: %w", p.Name, err)
	}

	files := []File{{"CLAUDE.md", instructions}, {".claude/settings.json", p.Settings()}}
	return append(files, p.copies...), nil
}

// Settings returns .claude/settings.json.
func (p *Profile) Settings() []byte {
	settings := claudeSettings{Model: p.Model}
	settings.Permissions.Deny = slices.DeleteFunc(slices.Clone(riskyTools), func(tool string) bool {
		return slices.Contains(p.Tools, tool)
	})
	encoded, _ := json.MarshalIndent(settings, "", "  ") // Strings always encode.
	return append(encoded, '\n')
}

func render(instructions *template.Template, agent Identity) ([]byte, error) {
	var text bytes.Buffer
	err := instructions.Execute(&text, agent)
	return text.Bytes(), err
}
