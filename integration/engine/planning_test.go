//go:build integration

package engine_test

import (
	"context"
	"encoding/json"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestAPlanIsHandedInAndTheSessionGoesOnInAnotherMode(t *testing.T) {
	t.Parallel()
	const plan = "# Plan\n\n1. "
	planFile := regexp.MustCompile(`/workspace/\.disclaw/home/\.claude/plans/[\w-]+\.md`)
	f := newFixture(t, func(_ context.Context, request simmodel.Request) simmodel.Reply {
		switch step := request.Step(); {
		case request.Said() != "do it" && step == 0:
			whole, _ := json.Marshal(request.Messages)
			return simmodel.Call("Write", input{"file_path": string(planFile.Find(whole)), "content": plan + request.Said()})
		case request.Said() != "do it" && step == 1:
			return simmodel.Call("ExitPlanMode", input{})
		}
		return simmodel.Say("Ready.")
	})
	f.plan.Planning, f.plan.Effort = true, "low"
	h := &host{}
	outcome := f.run(h, orchestrator.Prompt{Text: "plan it"})
	planning := f.lastRequest()
	require.Equal(t, plan+"plan it\n\nReady.", outcome.Text, planning.Results())
	assert.Equal(t, []string{"Write"}, h.asked)
	assert.Contains(t, h.texts(orchestrator.Wrote), outcome.Text)
	assert.NotContains(t, planning.Tools(), "EnterPlanMode")
	assert.Regexp(t, `"effort":\s*"low"`, string(planning.Raw))
	assert.Equal(t, plan+"revise it\n\nReady.", f.say("revise it").Text, "a new box hands in the session's plan file")

	f.plan.Planning = false
	assert.Equal(t, "Ready.", f.say("do it").Text)
	assert.Equal(t, planning.Tools(), f.lastRequest().Tools(), "the cached prefix is kept")
	assert.Equal(t, planning.System[1:], f.lastRequest().System[1:], "the cached prefix is kept")
}
