package instructions

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A turn is one run's or preview's part in a baseline. Gob stores its exported fields by name.
type turn struct {
	// Key is unique to the turn, and Place is the channel for its notices.
	Key, Place string
	// Allowed holds, by path, the writes that a person has allowed and that have yet to happen.
	Allowed map[string]allowedWrite
	// RanCode is set once the turn has started a program that could write anything at any time.
	RanCode bool
	// Remembered are the files of the memory that the turn has changed, and Named those that its calls said they would.
	Remembered, Named []string

	IsPreview bool

	// isServing is set while a preview runs.
	isServing bool
	// run is nil once the turn is over.
	run *orchestrator.Run
	// hasReceipt is set if the turn ended with one. unwatched is set if it may never be posted.
	hasReceipt, unwatched bool
	// blamed is set if a change was set aside as this turn's.
	blamed bool
}

func newTurn(run *orchestrator.Run) *turn {
	return &turn{
		Key: rand.Text(), Place: channelOf(run), run: run,
		unwatched: run.Message.MayStayQuiet || run.Message.ChannelID == store.NoChannel,
	}
}

func (t *turn) isOver() bool { return t.run == nil && !t.isServing }

// turnOf returns nil if the run has no part in the baseline, or there is no baseline.
func (b *baseline) turnOf(run *orchestrator.Run) *turn {
	if b == nil {
		return nil
	}
	if found := b.turnsThat(func(t *turn) bool { return t.run == run }); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (b *baseline) turnsThat(holds func(*turn) bool) []*turn {
	return slices.DeleteFunc(slices.Clone(b.Turns), func(t *turn) bool { return !holds(t) })
}

func (b *baseline) isInUse() bool { return len(b.turnsThat((*turn).isOver)) < len(b.Turns) }

func (b *baseline) ranCode() []*turn { return b.turnsThat(func(t *turn) bool { return t.RanCode }) }

// suspects are the turns that may have made a change that no call named. There is at least one.
func (b *baseline) suspects() []*turn {
	if ran := b.ranCode(); len(ran) > 0 {
		return ran
	}
	return b.Turns
}

// dropEndedTurns follows a check. The baseline goes with its last turn.
func (s *Service) dropEndedTurns(ctx context.Context, agent store.Agent, state *agentState) error {
	b := state.baseline
	ended := b.turnsThat((*turn).isOver)
	for _, t := range b.turnsThat(func(t *turn) bool { return t.isOver() || t.IsPreview }) {
		if err := s.announceMemory(ctx, agent, t); err != nil {
			return err
		}
		if t.isServing && len(t.Remembered) > 0 { // It may run for hours, so each check tells of what is new.
			t.Key, t.Remembered = rand.Text(), nil
		}
	}
	if !b.isInUse() {
		err := s.remove(agent.ID, func(name string) bool { return name == baselineFile })
		if err == nil {
			state.baseline = nil
		}
		return err
	}
	if len(ended) == 0 {
		return nil
	}
	b.Turns = slices.DeleteFunc(b.Turns, (*turn).isOver)
	return s.saveBaseline(agent, b)
}

// watchStart finds what another turn does to the instructions while a run's box loads them.
// The stamp also shows a file that was changed and changed back.
func (s *Service) watchStart(ctx context.Context, run *orchestrator.Run) (unchanged func() bool) {
	stamp := func() workspace.Stamp {
		// Where no stamp can be had, both are zero, and the comparison with the baseline remains.
		stamp, _ := s.opts.Workspaces.Stamp(run.Agent.Name, func(stamper *workspace.Stamper) {
			for _, name := range s.opts.Loaded {
				if name != s.opts.Memory {
					stamper.Walk(name, func(name string) { stamper.Stat(name) })
				}
			}
		})
		return stamp
	}
	_ = s.check(ctx, run.Agent) // If it fails, so does the next.
	before := stamp()
	return func() bool {
		changed, err := s.checkChanged(ctx, run.Agent)
		return err == nil && !changed && stamp() == before
	}
}
