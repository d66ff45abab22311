package simulation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
)

// A poolSize is a value of warm_containers on a machine, and how many containers the manual lets wait then.
type poolSize struct{ setting, memoryMB, most int }

// In this order, the two worlds of `make test` get the first and the last.
var poolSizes = []poolSize{
	{setting: orchestrator.WarmByMemory, memoryMB: 2048, most: 4}, // Two runs leave room for none.
	{setting: orchestrator.WarmByMemory, memoryMB: 0, most: 8},    // a cluster
	{setting: 0},
	{setting: 0},
	{setting: 2, most: 2},
}

// A container is a box's or a spare.
type container struct {
	plan      orchestrator.Plan
	startedAt time.Time
	// wanted is the context of its start.
	wanted context.Context
	hasRun bool
	// take is set if it is a spare.
	take context.CancelCauseFunc
}

func (p *process) addContainer(ctx context.Context, plan orchestrator.Plan) *container {
	c := &container{plan: plan, startedAt: time.Now(), wanted: ctx}
	p.containers = append(p.containers, c)
	return c
}

func (p *process) removeContainer(c *container) {
	p.containers = slices.DeleteFunc(p.containers, func(other *container) bool { return other == c })
}

var errTaken = errors.New("a box took the spare")

func (e engine) KeepSpare(ctx context.Context, plan orchestrator.Plan) error {
	defer e.lock()()
	if !e.survives() || e.has(engineAway) {
		return orchestrator.ErrEngineUnavailable
	}
	life := 24 * time.Hour
	if e.has(boxesCrash) {
		life = ticks(e.luck, 0, 4, 40)
	}
	ctx, take := context.WithCancelCause(ctx)
	defer take(nil)
	spare := e.addContainer(ctx, plan)
	spare.take = take
	defer e.removeContainer(spare)
	if e.sleep(ctx, life); errors.Is(context.Cause(ctx), errTaken) {
		e.total.spares["used"]++
		return nil
	}
	e.total.spares["unused"]++
	return errors.New("the spare has exited")
}

// takeSpare reports whether the agent had one that fits.
func (p *process) takeSpare(plan orchestrator.Plan) bool {
	for _, c := range p.containers {
		if c.take != nil && c.wanted.Err() == nil && c.plan.Agent == plan.Agent && c.plan.Profile.Name == plan.Profile.Name {
			c.take(errTaken)
			return true
		}
	}
	return false
}

// checkWaiting leaves out the newest containers, since those that they replace may have yet to exit.
func (w *world) checkWaiting() {
	waiting := 0
	for _, c := range w.process.containers {
		if !c.hasRun && c.wanted.Err() == nil && time.Since(c.startedAt) > time.Second {
			waiting++
		}
	}
	if waiting > w.warm.most {
		w.violate("warm", nil, "%d containers wait, with room for %d", waiting, w.warm.most)
	}
}
