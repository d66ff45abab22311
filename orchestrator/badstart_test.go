package orchestrator_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
)

// badStarts is an engine whose first boxes do not come up.
type badStarts struct {
	orchestrator.Engine
	left atomic.Int32
}

func (e *badStarts) Prepare(ctx context.Context, plan orchestrator.Plan) (orchestrator.Box, error) {
	if e.left.Add(-1) >= 0 {
		return nil, fmt.Errorf("%w: %w", orchestrator.Problem("No start."), orchestrator.ErrBadStart)
	}
	return e.Engine.Prepare(ctx, plan)
}

func TestABoxThatDiesAsItStartsCostsOneAttempt(t *testing.T) {
	for deaths, want := range map[int32]string{2: "hello", 3: "❌ No start."} {
		t.Run(fmt.Sprint(deaths), func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				engine := &badStarts{Engine: r.engine}
				engine.left.Store(deaths)
				r.opts.Engine = engine
				r.start("alpha")
				r.say("alpha", "hello")
				r.pass(time.Minute)
				require.Contains(t, r.onlyText("#alpha"), want)
			})
		})
	}
}
