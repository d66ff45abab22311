package instructions

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/disclaw/disclaw/orchestrator"
)

// beforeServe gives a preview the part of a turn that runs code for as long as its box does.
func (s *Service) beforeServe(ctx context.Context, serving *orchestrator.Serving) (ended func(), err error) {
	ctx, agent := context.WithoutCancel(ctx), serving.Agent
	if err := s.beforeBox(ctx, agent); err != nil { // An earlier turn's baseline must not pass for this one's.
		return nil, err
	}
	task, err := s.opts.Store.TaskOf(ctx, serving.Tree)
	if err != nil {
		return nil, err
	}
	t := &turn{Key: rand.Text(), Place: cmp.Or(task.ThreadID, agent.ChannelID), RanCode: true, IsPreview: true, isServing: true}
	err = s.locked(agent, func(state *agentState) error {
		b, err := s.join(ctx, agent, t, state.baseline)
		if err == nil {
			err = s.saveBaseline(agent, b)
		}
		if err == nil {
			state.baseline = b
		}
		return err
	})
	return func() {
		// If this fails the baseline stays, so the next box tries again or does not start.
		err := s.locked(agent, func(state *agentState) error {
			t.isServing = false
			_, err := s.setAside(ctx, agent, state)
			return err
		})
		if err != nil {
			s.opts.Log.Error("cannot check the instructions after a preview", "agent", agent.Name, "error", err)
		}
	}, err
}
