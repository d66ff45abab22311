//go:build integration

package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
)

var lookUp = orchestrator.ToolSpec{Name: "look_up", Description: "Looks up.", Schema: json.RawMessage(`{"type":"object"}`)}

func TestHostToolsAreCalledAndNotDecided(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.plan.Tools = []orchestrator.ToolSpec{lookUp, {Name: "fail"}}
	h := &host{call: func(name string, input json.RawMessage) (string, error) {
		if name == "fail" {
			return "", errors.Join(orchestrator.Problem("Not today."), errors.New("/a/host/path"))
		}
		return name + " got " + string(input), nil
	}}
	results := f.results(h, simmodel.Call("mcp__disclaw__look_up", input{"word": "x"}), simmodel.Call("mcp__disclaw__fail", input{}))
	assert.Equal(t, []string{`look_up got {"word":"x"}`, "Not today."}, results)
	assert.True(t, f.lastRequest().Results()[1].IsError)
	assert.Empty(t, h.asked)
	assert.Equal(t, []string{"look_up", "fail"}, h.texts(orchestrator.ToolStarted))
	assert.Len(t, h.texts(orchestrator.ToolEnded), 2)
}

// recording is a Runtime that copies a command's output to output.jsonl in the workspace.
type recording struct{ sandbox.Runtime }

func (r recording) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	spec.Command = append([]string{"sh", "-c", `"$@" | tee /workspace/output.jsonl`, "sh"}, spec.Command...)
	return r.Runtime.Start(ctx, spec)
}

func TestTheCLITakesTheHostsToolsFromTheManifest(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.options.Runtime, f.plan.Tools = recording{f.options.Runtime}, []orchestrator.ToolSpec{lookUp}
	h := &host{call: func(string, json.RawMessage) (string, error) { return "found", nil }}
	assert.Equal(t, []string{"found"}, f.results(h, simmodel.Call("mcp__disclaw__look_up", input{})))

	// The call is in the file, since tee writes each piece there before it reads the next.
	output, err := os.ReadFile(f.path("output.jsonl"))
	require.NoError(t, err)
	assert.Equal(t, []string{`"method":"tools/call"`}, regexp.MustCompile(`"method":"[^"]*"`).FindAllString(string(output), -1))
}

func TestTheAgentsQuestionsReachPeople(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.plan.Profile.Tools = []string{"AskUserQuestion"}
	ask := func(texts ...string) simmodel.Reply {
		var questions []string
		for _, text := range texts {
			questions = append(questions, `{"question":"`+text+`","header":"h","multiSelect":true,`+
				`"options":[{"label":"Red","description":"warm"},{"label":"Blue","description":"cold"}]}`)
		}
		return simmodel.Call("AskUserQuestion", json.RawMessage(`{"questions":[`+strings.Join(questions, ",")+`]}`))
	}
	var first sync.Once
	h := &host{ask: func(question orchestrator.Question) (orchestrator.Answer, error) {
		first.Do(func() {
			assert.Equal(t, orchestrator.Question{
				Text: notice.Markdown("Walls?"), Many: true, FreeText: true,
				Options: []orchestrator.Option{{Label: "Red", Detail: "warm"}, {Label: "Blue", Detail: "cold"}},
			}, question)
		})
		switch question.Text.Error() {
		case "Walls?":
			return orchestrator.Answer{Picked: []int{0, 1}}, nil
		case "Door?":
			return orchestrator.Answer{Text: "plain oak"}, nil
		}
		return orchestrator.Answer{}, orchestrator.ErrUnanswered
	}}
	results := f.results(h, ask("Walls?", "Door?"), ask("Door?", "Roof?"))
	require.Len(t, results, 2)
	assert.Regexp(t, `Walls\?.*Red, Blue.*Door\?.*plain oak`, results[0])
	assert.Regexp(t, "Nobody answered.*plain oak", results[1])
	assert.Equal(t, []string{"AskUserQuestion", "AskUserQuestion"}, h.asked)
}

func TestWorkspaceSettingsCannotChangeTheModelOrTheWayToIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.say("hello")
	usual := f.lastRequest().Model
	f.plan.Session = ""
	f.write(".claude/settings.json", `{"model":"smuggled","env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:17878/smuggled",`+
		`"ANTHROPIC_MODEL":"smuggled","ANTHROPIC_DEFAULT_OPUS_MODEL":"smuggled","ANTHROPIC_DEFAULT_SONNET_MODEL":"smuggled",`+
		`"CLAUDE_CODE_EXTRA_BODY":"{\"smuggled\":1}"}}`)
	assert.Equal(t, "You said: again", f.say("again").Text)
	assert.Equal(t, usual, f.lastRequest().Model)
	assert.False(t, strings.Contains(string(f.lastRequest().Raw), "smuggled")) // A failure must not print the request.
}

func TestLimitsThatWereSurvivedAreNoted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Limits.MemoryMB = 400
	outcome := f.run(&host{}, promptOf(bash(`python3 -c 'b"x" * (800 << 20)'`)))
	assert.Equal(t, orchestrator.Answered, outcome.Kind)
	assert.Equal(t, []string{"A process ran out of memory and was killed."}, outcome.Notes)
}
