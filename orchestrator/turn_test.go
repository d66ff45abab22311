package orchestrator

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/store"
)

func TestARecordKeepsWordsAndStepsInOrder(t *testing.T) {
	r := newRecord(nil)
	r.observe(Event{Kind: Wrote, Text: "Looking."})
	r.observe(Event{Kind: ToolStarted, ID: "1", Text: "Bash: ls"})
	r.observe(Event{Kind: ToolStarted, ID: "2", Text: "Read: a.md"})
	r.observe(Event{Kind: ToolEnded, ID: "2"})
	assert.Equal(t, "Running Bash: ls", r.current().Doing())

	r.observe(Event{Kind: ToolEnded, ID: "1"})
	r.observe(Event{Kind: Wrote, Text: "Looking. Which?"})
	r.ask(Question{})
	r.refuse("Connect to a.test", nil, "")
	r.refuse("Connect to a.test", nil, "")
	r.observe(Event{Kind: Planned, Done: 1, Total: 3, Text: "Test"})
	turn := r.current()
	assert.Equal(t, "Working · 1/3 Test", turn.Doing())
	assert.Equal(t, []store.Step{
		{Kind: store.UsedTool, At: 8, Summary: "Bash: ls"}, {Kind: store.UsedTool, At: 8, Summary: "Read: a.md"},
		{Kind: store.Asked, At: 15}, {Kind: store.WasRefused, At: 15, Summary: "Connect to a.test"},
	}, turn.Steps)
}

func TestASecondBoxAddsToWhatTheFirstSaid(t *testing.T) {
	r := newRecord(nil)
	r.observe(Event{Kind: Wrote, Text: "First."})
	r.observe(Event{Kind: ToolStarted, ID: "1", Text: "Bash: ls"})
	r.beginBox()
	r.observe(Event{Kind: Wrote, Text: "Second."})
	assert.Equal(t, "Working", r.current().Doing())
	r.conclude("Second.\n")
	assert.Equal(t, "First.\n\nSecond.", r.current().Said)
}

func TestARecordIsBounded(t *testing.T) {
	r := newRecord(nil)
	for range store.MaxSteps + 1 {
		r.observe(Event{Kind: ToolStarted, ID: "invented"})
	}
	assert.Len(t, r.current().Steps, store.MaxSteps)
}
