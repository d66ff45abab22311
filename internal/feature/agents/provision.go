package agents

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// readyPoll is how often the chat is checked while a channel waits for it.
	readyPoll = 200 * time.Millisecond
	// chatTimeout is how long a caller waits for a chat request that can also be made later.
	chatTimeout = 5 * time.Second
)

var errStillCreating = errors.New("an agent that needs a channel is still being created")

// Run finishes interrupted deletions, and creates and deletes the channels that had to wait for the
// chat, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loop := func(key string, wake retry.Signal, work func(context.Context) error, maxPause time.Duration, what, fix string) {
		policy := retry.Policy{First: time.Second, Max: maxPause, Notify: func(err error, pause time.Duration) {
			s.opts.Log.Warn("cannot finish the agents' "+key+", will try again", "in", pause, "error", err)
		}}
		loops.Go(func() {
			policy.Loop(ctx, wake, func(ctx context.Context) (time.Time, error) {
				err := work(ctx)
				if errors.Is(err, errStillCreating) { // a clone may take long
					s.orch.ClearStuck(key)
				} else {
					s.orch.ReportTry(key, orchestrator.Stuck{What: notice.Markdown(what), Why: notice.Markdown(fix + " The log has the cause.")}, err)
				}
				return time.Time{}, err
			})
		})
	}
	loop("deletions", s.deletionsDue, s.FinishDeletions, 10*time.Minute, "Deleting an agent", "Check that DisClaw may remove its folder.")
	loop("channels", s.channelsDue, s.syncChannels, 30*time.Second, "Making or deleting an agent's channel", "Check that Discord works.")
	loops.Wait()
}

// syncChannels waits for the chat, deletes orphaned channels and creates pending ones. It deletes
// first, so that a new agent never takes over the channel of a deleted one with the same name.
func (s *Service) syncChannels(ctx context.Context) error {
	defer close(*s.nextSync.Swap(new(make(chan struct{}))))
	for !s.opts.Chat.Ready() {
		if !retry.Sleep(ctx, readyPoll) {
			return ctx.Err()
		}
	}
	s.channelsMu.Lock()
	defer s.channelsMu.Unlock()
	// Agents are read first, so that the orphans include the channel of any earlier agent with one of their names.
	agents, err := s.opts.Store.Agents(ctx)
	if err != nil {
		return err
	}
	orphans, err := s.opts.Store.OrphanedChannels(ctx)
	if err != nil {
		return err
	}
	var left []store.OrphanedChannel
	for _, orphan := range orphans {
		if failure := s.deleteOrphan(ctx, orphan); failure != nil && !orchestrator.IsProblem(failure) {
			err, left = errors.Join(err, failure), append(left, orphan)
		}
	}
	var stillCreating error
	for _, agent := range agents {
		switch {
		case !agent.ChannelPending:
		case agent.State == store.AgentCreating && agent.CreatedAt.Before(s.startedAt): // for a newer one, Create sends the signal
			stillCreating = errStillCreating
		case agent.State == store.AgentReady && !s.mayTakeOver(ctx, agent, left):
			err = errors.Join(err, s.createPendingChannel(ctx, agent))
		}
	}
	return cmp.Or(err, stillCreating)
}

// mayTakeOver reports whether one of the orphans could be taken for the agent's own channel.
func (s *Service) mayTakeOver(ctx context.Context, agent store.Agent, orphans []store.OrphanedChannel) bool {
	if len(orphans) == 0 {
		return false
	}
	id, err := s.opts.Chat.FindChannel(ctx, agent.Name, agent.CreatedAt)
	return err != nil || id != "" && slices.ContainsFunc(orphans, func(o store.OrphanedChannel) bool { return o.ChannelID == id || o.Name == agent.Name })
}

// deleteOrphan deletes a deleted agent's channel. If the chat refuses, it tells the admins and returns that Problem.
func (s *Service) deleteOrphan(ctx context.Context, orphan store.OrphanedChannel) (err error) {
	id := orphan.ChannelID
	if id == "" {
		if id, err = s.findOrphan(ctx, orphan); err != nil {
			return err
		}
	}
	var refusal error
	if id != "" {
		err = s.deleteUnlessInUse(ctx, id, orphan.DeletedAt)
	}
	if orchestrator.IsProblem(err) {
		s.opts.Log.Error("cannot delete a deleted agent's channel; delete it by hand", "channel", id, "error", err)
		refusal, err = err, s.orch.NotifyAdmins(ctx, "channel-stays/"+id, notice.New("⚠️ I was not allowed to delete %s, whose agent is deleted. Delete it by hand.", notice.Channel(id)))
	}
	if err != nil {
		return err
	}
	return cmp.Or(s.opts.Store.DeleteOrphanedChannel(ctx, orphan.ID), refusal)
}

// deleteUnlessInUse spares a channel in which people have written since an earlier process took the order
// to delete it. The order may come from a backup, and the channel may have served another agent since.
func (s *Service) deleteUnlessInUse(ctx context.Context, id string, orderedAt time.Time) error {
	if orderedAt.Before(s.startedAt) {
		if written, err := s.opts.Chat.WrittenSince(ctx, id, orderedAt); err != nil {
			return err
		} else if written {
			return s.orch.NotifyAdmins(ctx, "channel-in-use/"+id, notice.New("⚠️ I have kept %s, because people may have written there "+
				"since its agent was deleted. Nobody answers there. Delete it by hand if it is not needed.", notice.Channel(id)))
		}
	}
	return s.opts.Chat.DeleteChannel(ctx, id)
}

// findOrphan returns the channel that was created for an agent but never stored or used, or "".
func (s *Service) findOrphan(ctx context.Context, orphan store.OrphanedChannel) (string, error) {
	id, err := s.opts.Chat.FindChannel(ctx, orphan.Name, orphan.CreatedAt)
	if err != nil || id == "" {
		return "", err
	}
	// A later agent of that name may have it, also one that is still being made.
	agents, err := s.opts.Store.Agents(ctx)
	for _, agent := range agents {
		if agent.ChannelID == id || agent.Name == orphan.Name && agent.State == store.AgentCreating && !agent.ChannelPending {
			return "", nil
		}
	}
	// After a restore, that agent may be missing from the store.
	if used, otherErr := s.opts.Chat.HasMessages(ctx, id); used || otherErr != nil {
		return "", otherErr
	}
	return id, err
}

// createPendingChannel gives up if the chat refuses, and posts a button for the admins to try again.
func (s *Service) createPendingChannel(ctx context.Context, agent store.Agent) error {
	_, refusal := s.createChannel(ctx, agent)
	switch {
	case refusal == nil, errors.Is(refusal, errGone):
		return nil
	case !orchestrator.IsProblem(refusal), errors.Is(refusal, orchestrator.ErrChatUnavailable):
		return refusal
	}
	s.opts.Log.Error("cannot make an agent's channel", "agent", agent.Name, "error", refusal)
	err := s.announce(ctx, agent.Key("channel-refused"), store.Content{
		Notice:  notice.New("⚠️ I could not make the channel of %s. %s", orchestrator.UnlessPrivate(agent, "the new agent **"+agent.Name+"**"), orchestrator.Explain(refusal)),
		Buttons: []store.Button{{Label: "Try again", Action: action(recreateVerb, agent), Style: store.Primary}},
	})
	if err == nil {
		_, err = s.opts.Store.ChangeAgent(ctx, agent.ID, func(agent *store.Agent) { agent.ChannelPending = false })
	}
	return err
}
