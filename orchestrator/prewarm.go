package orchestrator

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/disclaw/disclaw/store"
)

// An Expected message is one that has not been submitted yet. The fields are those of Message, and ChannelID defaults to the agent's.
type Expected struct {
	ChannelID, Conversation string
	FreshSession            bool
	// IsDue is set if it comes within seconds. Otherwise a box that its tree has for another message stays.
	IsDue bool
}

// Prewarm starts a box ahead for an idle agent, because a person is about to write to it.
func (o *Orchestrator) Prewarm(ctx context.Context, by Person, agent store.Agent, channelID string) {
	if tree, err := o.store.TreeOf(ctx, agent, channelID); err == nil && o.CheckAgent(by, agent) == nil {
		request := o.warmRequest(tree)
		request.isNear = true
		o.prewarm(ctx, agent, store.Upcoming{Tree: tree, Conversation: channelID}, request)
	}
}

// Expect starts a box ahead for a message that DisClaw will send an idle agent, if the pool has room. It may be repeated.
func (o *Orchestrator) Expect(ctx context.Context, agentID int64, message Expected) {
	if o.settings.Load().WarmBoxes == 0 {
		return
	}
	agent, err := o.store.Agent(ctx, agentID)
	if err != nil || agent.State != store.AgentReady {
		return
	}
	message.ChannelID = cmp.Or(message.ChannelID, agent.ChannelID)
	tree, err := o.store.TreeOf(ctx, agent, message.ChannelID)
	if err != nil {
		return
	}
	request := o.warmRequest(tree)
	request.life, request.onlyIfRoom = warmLife, true
	if !request.mayStart() || !message.IsDue && o.warm.renew(request) || o.hasBacklog(ctx, tree) {
		return
	}
	o.prewarm(ctx, agent, store.Upcoming{Tree: tree, Conversation: cmp.Or(message.Conversation, message.ChannelID), FreshSession: message.FreshSession}, request)
}

// prewarmAfter starts a box for the conversation that people last had in a run's tree.
func (o *Orchestrator) prewarmAfter(ctx context.Context, r *Run, outcome Outcome) {
	tree := r.Message.Tree
	o.warm.discardBox(tree) // whatever was started meanwhile has missed this run
	if o.settings.Load().WarmBoxes == 0 {
		return
	}
	if outcome.Kind == OutOfMemory { // It may be the machine's that ran out.
		o.warm.shrink(0)
		return
	}
	if r.Message.Conversation == r.Message.ChannelID {
		o.uses.add(tree, r.Message.Conversation)
	}
	use, request := o.uses.of(tree), o.warmRequest(tree)
	request.life -= time.Since(use.last)
	request.mayStart = func() bool { return true } // The run holds the tree.
	// A plan may wait for days, and its approval needs a box in another mode.
	if use.runs == 0 || request.life <= 0 || r.IsPlanning() || o.hasBacklog(ctx, tree) {
		return
	}
	// The agent may have been changed or deleted during the run.
	if agent, err := o.store.AgentNamed(ctx, r.Agent.Name); err == nil {
		o.prewarm(ctx, agent, store.Upcoming{Tree: tree, Conversation: use.conversation}, request)
	}
}

// warmRequest asks for a box in a tree that nothing holds.
func (o *Orchestrator) warmRequest(tree store.Tree) warmRequest {
	return warmRequest{tree: tree, life: o.lifeOf(o.uses.of(tree)), mayStart: func() bool {
		_, isLocked := o.queue.locks.of(tree)
		return !isLocked
	}}
}

// hasBacklog reports whether a box for a message that may never come would be in the way of one that is queued:
// in the same tree, or anywhere if it waits for a slot.
func (o *Orchestrator) hasBacklog(ctx context.Context, tree store.Tree) bool {
	upcoming, err := o.store.Upcoming(ctx, time.Now())
	return err != nil || slices.ContainsFunc(upcoming, func(next store.Upcoming) bool {
		return next.Tree == tree || o.waitsForSlot(ctx, next)
	})
}

func (o *Orchestrator) waitsForSlot(ctx context.Context, next store.Upcoming) bool {
	if _, isLocked := o.queue.locks.of(next.Tree); isLocked || !o.queue.locks.isFull() {
		return false
	}
	agent, err := o.store.Agent(ctx, next.AgentID)
	return err == nil && o.pausedFor(o.modelOf(agent, next.Model)).IsEmpty()
}

// prewarm does nothing if it cannot, since the run then starts its own box and reports the cause.
func (o *Orchestrator) prewarm(ctx context.Context, agent store.Agent, next store.Upcoming, request warmRequest) {
	size := o.warmSize()
	if size == 0 {
		return
	}
	task, err := o.store.TaskOf(ctx, next.Tree)
	if err != nil || next.Tree.IsTask() && task.State != store.TaskReady {
		return
	}
	plan, ok := o.planAhead(ctx, agent, task, next)
	if !ok || plan.Setup.RunsAtStart {
		return
	}
	o.warm.add(request, plan, size, func(ctx context.Context, plan Plan) Box {
		box, err := o.prepareBox(ctx, agent, plan)
		if err != nil {
			o.log.Debug("cannot start a container ahead", "agent", agent.Name, "error", err)
			return nil
		}
		o.log.Info("container started ahead", "agent", agent.Name)
		return box
	})
}

// planAhead returns the plan that a message would get now, unless it could not run.
func (o *Orchestrator) planAhead(ctx context.Context, agent store.Agent, task store.Task, next store.Upcoming) (plan Plan, ok bool) {
	profile, known := o.settings.Load().Profiles.Get(agent.Profile)
	chosen, err := o.store.Options(ctx, agent.ID, next.Conversation)
	if !known || err != nil || !o.pausedFor(o.modelOf(agent, chosen.Model)).IsEmpty() {
		return plan, false
	}
	chosen.Mode = cmp.Or(next.Mode, chosen.Mode)
	var start TurnOptions
	if !next.FreshSession {
		session, err := o.store.Session(ctx, agent.ID, next.Conversation)
		if err != nil {
			return plan, false
		}
		if start, err = o.startOf(ctx, session); err != nil {
			return plan, false
		}
	}
	plan = o.plan(agent, profile, turnOptions(chosen, start))
	plan.Folder = task.Folder()
	err = o.adjust(ctx, agent, &plan)
	return plan, err == nil
}
