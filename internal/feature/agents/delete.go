package agents

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// confirmWithin is how long a Delete button works.
	confirmWithin = 5 * time.Minute
	// fromInside marks a button in the agent's own channel, where no answer can be shown afterwards.
	fromInside = "inside"
)

// AskToDelete returns the question whose button deletes an agent. home is the channel where it
// will be shown, or the parent of that thread.
func (s *Service) AskToDelete(ctx context.Context, by orchestrator.Person, agentID int64, home string) (store.Content, error) {
	agent, err := s.agentForAdmin(ctx, by, agentID)
	if err != nil {
		return store.Content{}, err
	}
	work, err := s.LocalWork(ctx, by, agent)
	if err != nil {
		return store.Content{}, err
	}
	details := []string{strconv.FormatInt(time.Now().Unix(), 10)}
	var channel notice.Notice
	if agent.ChannelID != "" {
		channel = notice.New("%s with its messages and threads, ", notice.Channel(agent.ChannelID))
		if home == agent.ChannelID {
			details = append(details, fromInside)
		}
	}
	return store.Content{
		Notice: notice.New("Delete **%s**? This removes %severy file in its workspace, and all that it remembers. It cannot be undone.%s",
			agent.Name, channel, work.notice()),
		Footer:  fmt.Sprintf("The button works for %.0f minutes. To keep the agent, do nothing.", confirmWithin.Minutes()),
		Buttons: []store.Button{{Label: "Delete", Action: action(deleteVerb, agent, details...), Style: store.Danger}},
	}, nil
}

func (s *Service) deleteClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	agent, details, err := s.clickedAgent(ctx, click)
	if err != nil {
		return notice.Notice{}, err
	}
	stamp, where, _ := strings.Cut(details, ":")
	if asked, _ := strconv.ParseInt(stamp, 10, 64); time.Since(time.Unix(asked, 0)) > confirmWithin {
		return notice.Notice{}, orchestrator.ErrStale
	}
	switch channel, err := s.Delete(ctx, click.By, agent.ID); {
	case err != nil:
		return notice.Notice{}, err
	case channel == ChannelRefused:
		return notice.Notice{}, notice.New("**%s** is deleted, with its workspace and history, but I was not allowed to delete %s. "+
			"Delete that by hand.", agent.Name, notice.Channel(agent.ChannelID))
	case channel == ChannelPending:
		return notice.New("**%s** is deleted, with its workspace and history. I could not delete its channel yet, and will keep trying.", agent.Name), nil
	case where == fromInside:
		return notice.Notice{}, nil
	}
	return notice.New("**%s** is deleted, with its channel, workspace and history.", agent.Name), nil
}

// A ChannelOutcome is what became of a deleted agent's channel.
type ChannelOutcome string

// A pending channel is deleted once the chat is back. A refused one must be deleted by hand.
const (
	NoChannel      ChannelOutcome = "none"
	ChannelDeleted ChannelOutcome = "deleted"
	ChannelPending ChannelOutcome = "pending"
	ChannelRefused ChannelOutcome = "refused"
)

// Delete removes an agent and all that it had, without asking. Once begun, it is finished: if
// not by this call, then by Run.
func (s *Service) Delete(ctx context.Context, by orchestrator.Person, agentID int64) (ChannelOutcome, error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return "", err
	}
	agent, err := s.opts.Store.ChangeAgent(ctx, agentID, func(agent *store.Agent) { agent.State, agent.DeletedAt = store.AgentDeleting, time.Now() })
	if err != nil {
		return "", orGone(err)
	}
	s.opts.Log.Info("deleting an agent", "agent", agent.Name, "person", by.ID)
	if err := s.orch.Stop(ctx, by, agent); err != nil && !orchestrator.IsProblem(err) { // a Problem says that nothing runs
		s.opts.Log.Warn("cannot stop the run of an agent that is being deleted", "agent", agent.Name, "error", err)
	}
	if err = s.remove(ctx, agent); err == nil {
		err = s.opts.Store.Scrub(ctx)
	}
	defer s.channelsDue.Send()
	if err != nil {
		s.deletionsDue.Send()
		return "", fmt.Errorf("%w: %w", notice.New("**%s** no longer answers, but I could not remove all of it yet. "+
			"I will keep trying; the log has the cause.", agent.Name), err)
	}
	return s.deleteChannelNow(ctx, agent), nil
}

// deleteChannelNow deletes an erased agent's channel, if that can be done at once.
func (s *Service) deleteChannelNow(ctx context.Context, agent store.Agent) ChannelOutcome {
	if agent.ChannelID == "" {
		return NoChannel
	}
	if !s.opts.Chat.Ready() {
		return ChannelPending
	}
	ctx, cancel := context.WithTimeout(ctx, chatTimeout)
	defer cancel()
	switch err := s.deleteOrphan(ctx, store.OrphanedChannel{ID: agent.ID, ChannelID: agent.ChannelID, DeletedAt: agent.DeletedAt}); {
	case err == nil:
		return ChannelDeleted
	case orchestrator.IsProblem(err):
		return ChannelRefused
	}
	return ChannelPending
}

// remove can be repeated. It erases the row last, since the row shows that a deletion is unfinished.
func (s *Service) remove(ctx context.Context, agent store.Agent) error {
	return s.orch.WithAllLocks(ctx, agent, func() error {
		if _, err := s.opts.Store.Agent(ctx, agent.ID); errors.Is(err, store.ErrNotFound) {
			return nil // done meanwhile, and the name may be another agent's by now
		} else if err != nil {
			return err
		}
		trees, err := s.opts.Store.Trees(ctx, agent)
		if err != nil {
			return err
		}
		defer s.orch.PauseServers(trees...)()
		if err := s.opts.Workspaces.Remove(agent.Name); err != nil {
			return err
		}
		if s.opts.RemoveCheckpoints != nil {
			if err := s.opts.RemoveCheckpoints(agent.ID); err != nil {
				return err
			}
		}
		return errors.Join(s.opts.Store.EraseAgent(ctx, agent), s.orch.ReloadPermits(ctx))
	})
}

// FinishDeletions makes one attempt at the interrupted deletions. Run keeps trying.
func (s *Service) FinishDeletions(ctx context.Context) error {
	agents, err := s.opts.Store.Agents(ctx)
	for _, agent := range agents {
		if agent.State == store.AgentDeleting {
			err = errors.Join(err, s.finishDeletion(ctx, agent))
		}
	}
	return errors.Join(err, s.opts.Store.Scrub(ctx))
}

// finishDeletion fails until the orchestrator has ended an interrupted run, which needs the rows.
func (s *Service) finishDeletion(ctx context.Context, agent store.Agent) error {
	messages, err := s.opts.Store.Unfinished(ctx, agent.ID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(messages, func(m store.Message) bool { return m.State == store.Running }) {
		return fmt.Errorf("the last run of %s has not ended yet", agent.Name)
	}
	defer s.channelsDue.Send()
	return s.remove(ctx, agent)
}
