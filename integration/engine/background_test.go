//go:build integration

package engine_test

import (
	"context"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
)

func inBackground(command string) simmodel.Reply {
	return simmodel.Call("Bash", map[string]any{"command": command, "run_in_background": true})
}

func TestBackgroundCommandsLastForTheTurn(t *testing.T) {
	t.Parallel()
	started := regexp.MustCompile(`ID: (\w+)\. .*?(/tmp/\S+\.output)`)
	f := newFixture(t, func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		if request.Said() != "work" {
			return simmodel.FollowSteps(ctx, request)
		}
		first := make([]string, 3)
		if results := request.Results(); len(results) > 0 {
			copy(first, started.FindStringSubmatch(results[0].Text))
		}
		return []simmodel.Reply{
			inBackground("echo listening; touch up; sleep 601"),
			inBackground("sleep 602"),
			bash("nohup sleep 603 >/dev/null 2>&1 & until [ -e up ] && [ $(pgrep -cx sleep) = 3 ]; do :; done"),
			simmodel.Call("Read", input{"file_path": first[2]}),
			simmodel.Call("TaskStop", input{"task_id": first[1]}),
			bash("while pgrep -fx 'sleep 601' >/dev/null; do :; done"),
			simmodel.Say("Started."),
		}[min(request.Step(), 6)]
	})
	f.useShell()
	f.plan.Profile.Tools, f.plan.Profile.Network.Mode = []string{"Bash", "Read"}, "ask"

	outcome := f.say("work")
	require.Equal(t, "Started.", outcome.Text)
	results := f.lastRequest().Results()
	assert.Contains(t, results[3].Text, "listening")
	assert.ElementsMatch(t, []string{"sleep 602", "sleep 603"}, outcome.CutOff)
	assert.True(t, f.lastRequest().Contains("stopped when you give your final answer"))

	outcome = f.say("and now?")
	assert.Equal(t, "You said: and now?", outcome.Text)
	assert.Empty(t, outcome.CutOff)
	assert.Equal(t, 8, len(f.model.Requests()), "the lost commands start no turn of their own")
}

func TestACommandThatEndsDuringTheAnswerStartsNoTurn(t *testing.T) {
	t.Parallel()
	var f *fixture
	f = newFixture(t, func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		if request.Step() == 1 {
			f.write("go", "")
			assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.FileExists(c, f.path("ended")) }, time.Minute, 10*time.Millisecond)
			harness.Pause(2 * time.Second) // The model is slower than the command.
		}
		return simmodel.FollowSteps(ctx, request)
	})
	f.useShell()
	outcome := f.run(&host{}, promptOf(inBackground("until [ -e go ]; do sleep 0.05; done; : >ended"), simmodel.Say("Started.")))
	assert.Equal(t, "Started.", outcome.Text)
	assert.Empty(t, outcome.CutOff)
	assert.Equal(t, "You said: and now?", f.say("and now?").Text)
	assert.Equal(t, 3, len(f.model.Requests()))
}

func TestATurnWaitsForItsSubAgents(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Tools = []string{"Bash", "Agent"}
	f.write(".claude/agents/aside.md", "---\nname: aside\ndescription: Works aside.\nbackground: true\n---\nWork.\n")
	task := func(kind string, steps ...simmodel.Reply) simmodel.Reply {
		return simmodel.Call("Agent", input{"description": "Work", "subagent_type": kind, "prompt": simmodel.Steps(steps...)})
	}
	results := f.results(&host{}, task("general-purpose", simmodel.Say("from the sub-agent")))
	require.Len(t, results, 1)
	assert.Contains(t, results[0], "from the sub-agent")

	outcome := f.run(&host{}, promptOf(task("aside", bash("sleep 1; touch done"), simmodel.Say("from aside"))))
	assert.Equal(t, orchestrator.Answered, outcome.Kind)
	assert.FileExists(t, f.path("done"))
	assert.True(t, f.lastRequest().Contains("from aside"))
}
