package box

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/docker"
)

func TestOnlyAStartWithNoLastingCauseIsWorthAnother(t *testing.T) {
	killed := errors.New("the pipe to the container broke")
	assert.ErrorIs(t, explainStart(killed), orchestrator.ErrBadStart)
	assert.ErrorIs(t, explainHandshake(killed), orchestrator.ErrBadStart)
	assert.Equal(t, string(errNoStart), render.Words(orchestrator.Explain(explainHandshake(killed))))
	for _, lasting := range []error{
		explainStart(sandbox.ErrNoCommand), explainStart(docker.ErrImageBuild), explainStart(docker.ErrUnreachable),
		explainHandshake(orchestrator.Problem("The state file is damaged.")), explainHandshake(errOutOfMemory), explainHandshake(docker.ErrUnreachable),
		explainHandshake(errNoProcesses),
	} {
		assert.NotErrorIs(t, lasting, orchestrator.ErrBadStart)
	}
}

func TestSandboxErrorsAreExplainedWithoutTheirDetail(t *testing.T) {
	away := explain(fmt.Errorf("%w: /a/host/path", docker.ErrNoAccess))
	require.ErrorIs(t, away, orchestrator.ErrEngineUnavailable)
	assert.Equal(t, docker.ErrNoAccess.Error()+".", render.Words(orchestrator.Explain(away)))
	assert.NotErrorIs(t, explain(docker.ErrImageBuild), orchestrator.ErrEngineUnavailable)
	assert.False(t, orchestrator.IsProblem(explain(errors.New("/a/host/path"))))
}

func TestAnExitIsToldByItsCause(t *testing.T) {
	for cause, want := range map[error]orchestrator.Outcome{
		errors.New("exit 1"): {Kind: orchestrator.Crashed},
		errNoProcesses:       {Kind: orchestrator.Crashed, Text: "It started more processes than its profile allows."},
		errOutOfMemory:       {Kind: orchestrator.OutOfMemory},
	} {
		outcome, err := outcomeOfExit(orchestrator.Outcome{}, cause)
		require.NoError(t, err)
		assert.Equal(t, want, outcome)
	}
	_, err := outcomeOfExit(orchestrator.Outcome{}, docker.ErrUnreachable)
	assert.ErrorIs(t, err, orchestrator.ErrEngineUnavailable)
}

func TestABoxWithoutAPlaceWaitsAloneAndSpendsNoAttempt(t *testing.T) {
	noRoom := &sandbox.Error{Kind: sandbox.ErrNoRoom, Text: "no node has room"}
	evicted := errors.Join(errKilled, &sandbox.Error{Kind: sandbox.ErrTakenAway, Text: "the pod was evicted"})
	assert.ErrorAs(t, explainStart(evicted), new(orchestrator.Delay), "the pod that tried the agent's image")
	for text, err := range map[string]error{"No node has room.": explainStart(noRoom), "The pod was evicted.": explainHandshake(evicted)} {
		assert.ErrorAs(t, err, new(orchestrator.Delay))
		assert.ErrorContains(t, err, text)
		assert.NotErrorIs(t, err, orchestrator.ErrEngineUnavailable)
	}

	outcome, err := outcomeOfExit(orchestrator.Outcome{}, evicted)
	assert.NoError(t, err)
	assert.Equal(t, orchestrator.Outcome{Kind: orchestrator.Crashed, Text: "The pod was evicted."}, outcome)
}
