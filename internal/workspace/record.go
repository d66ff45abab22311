package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/store"
)

const (
	// Instructions is the file that gives an agent its identity.
	Instructions = "CLAUDE.md"

	recordFile   = "agent.yaml"
	recordLimit  = 64 << 10
	recordHeader = "# A record for people to read. Editing it changes nothing; edit CLAUDE.md instead.\n"
)

// A Record is what agent.yaml claims. An agent or a person may have written anything there.
type Record struct {
	Name        string `yaml:"name"`
	DisplayName string `yaml:"display_name"`
	Role        string `yaml:"role" verbatim:"true"`
	ChannelID   string `yaml:"channel_id"`
	Profile     string `yaml:"profile"`
	Private     bool   `yaml:"private"`
}

// Folders lists the names of the folders and links under the root, without the hidden ones.
func (r *Root) Folders() (names []string, err error) {
	entries, err := os.ReadDir(r.path)
	for _, entry := range entries {
		if !entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// HasInstructions returns nil if a folder's CLAUDE.md is a regular file.
func (r *Root) HasInstructions(name string) error {
	info, err := r.Lstat(name, Instructions)
	if err == nil && !info.Mode().IsRegular() {
		return ErrNotFile
	}
	return err
}

// ReadRecord reads what it can of agent.yaml. If that is nothing, the error is a textfile.Mistake.
func (r *Root) ReadRecord(name string) (record Record, err error) {
	data, err := r.ReadFile(name, recordFile, recordLimit)
	if err != nil {
		return record, err
	}
	var mistakes textfile.Mistakes
	if text, ok := textfile.Decode(data, recordFile, &mistakes); ok {
		textfile.ParseYAML(recordFile, text, &record, &mistakes)
	}
	if record == (Record{}) && len(mistakes) > 0 {
		return record, mistakes[0]
	}
	return record, nil
}

// WriteRecord brings agent.yaml up to date, and keeps the keys and comments that people added.
// One that it cannot edit is moved aside.
func (r *Root) WriteRecord(agent store.Agent) (moved []Moved, err error) {
	earlier, err := r.ReadFile(agent.Name, recordFile, recordLimit)
	document := parseRecord(earlier)
	if document == nil && !errors.Is(err, fs.ErrNotExist) {
		if moved, err = r.MoveAsideTrusted(agent.Name, recordFile); err != nil {
			return nil, err
		}
	}
	data, err := renderRecord(agent, document)
	if err != nil {
		return moved, fmt.Errorf("render the record of %s: %w", agent.Name, err)
	}
	return moved, r.WriteFile(agent.Name, recordFile, data)
}

// parseRecord returns nil unless data is a YAML mapping.
func parseRecord(data []byte) *yaml.Node {
	var document yaml.Node
	text, ok := textfile.Decode(data, recordFile, new(textfile.Mistakes))
	if !ok || yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	return &document
}

func renderRecord(agent store.Agent, earlier *yaml.Node) ([]byte, error) {
	var fresh yaml.Node
	if err := fresh.Encode(Record{agent.Name, agent.DisplayName, agent.Role, agent.ChannelID, agent.Profile, agent.Private}); err != nil {
		return nil, err
	}
	if earlier == nil {
		data, err := yaml.Marshal(&fresh)
		return append([]byte(recordHeader), data...), err
	}
	for pair := range slices.Chunk(fresh.Content, 2) {
		setKey(earlier.Content[0], pair[0], pair[1])
	}
	return yaml.Marshal(earlier)
}

func setKey(mapping, key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key.Value {
			value.Anchor, value.LineComment = pair[1].Anchor, pair[1].LineComment
			pair[1] = value
			return
		}
	}
	mapping.Content = append(mapping.Content, key, value)
}

// RecordChannel is WriteRecord for a workspace that was just created, which has no record to move aside.
func (r *Root) RecordChannel(agent store.Agent) error {
	_, err := r.WriteRecord(agent)
	return err
}
