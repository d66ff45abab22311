package claude

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
)

func TestOnlyAStartWithNoLastingCauseIsWorthAnother(t *testing.T) {
	killed := errors.New("the pipe to the container broke")
	assert.ErrorIs(t, explainStart(killed), orchestrator.ErrBadStart)
	assert.ErrorIs(t, explainHandshake(killed), orchestrator.ErrBadStart)
	assert.Equal(t, string(errNoStart), orchestrator.Explain(explainHandshake(killed)))
	for _, lasting := range []error{
		explainStart(sandbox.ErrNoCommand), explainStart(sandbox.ErrImageBuild), explainStart(sandbox.ErrNoEngine),
		explainHandshake(errDamagedState), explainHandshake(errOutOfMemory), explainHandshake(sandbox.ErrNoEngine),
		explainHandshake(errNoProcesses),
	} {
		assert.NotErrorIs(t, lasting, orchestrator.ErrBadStart)
	}
}
