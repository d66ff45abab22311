package agents

import (
	"context"
	"errors"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// ChannelGone handles a deleted channel. Its agent keeps its workspace, and the admins are offered a new channel.
func (s *Service) ChannelGone(ctx context.Context, channelID string) error {
	agent, err := s.opts.Store.AgentAt(ctx, channelID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if err := s.orch.CancelInChannel(ctx, channelID); err != nil {
		return err
	}
	// The notice comes first: it is posted once however often this is tried.
	err = s.announce(ctx, agent.Key("channel-gone/"+channelID), store.Content{
		Notice: notice.New("The channel of %s was deleted. Its workspace is kept. Give it a new channel, "+
			"or remove it for good with %s.", orchestrator.UnlessPrivate(agent, "**"+agent.Name+"**"), notice.Command("delete-agent")),
		Buttons: []store.Button{recreateButton(agent)},
	})
	if err != nil {
		return err
	}
	_, err = s.opts.Store.ChangeAgent(ctx, agent.ID, func(agent *store.Agent) {
		if agent.ChannelID == channelID {
			agent.ChannelID = ""
		}
	})
	s.opts.Log.Warn("an agent's channel was deleted", "agent", agent.Name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// announce posts in the management channel. Unlike NotifyAdmins, it fails while there is none.
func (s *Service) announce(ctx context.Context, key string, content store.Content) error {
	management, err := s.opts.Chat.ManagementChannel()
	if err != nil {
		return err
	}
	return s.orch.Announce(ctx, key, management, content)
}

// checkChannels finds channels that were deleted while DisClaw was away, and clears their ids in the
// store and in the slice. If the chat does not answer, the agents stay as they are.
func (s *Service) checkChannels(ctx context.Context, agents []store.Agent) {
	ctx, cancel := context.WithTimeout(ctx, chatTimeout)
	defer cancel()
	listed, err := s.opts.Chat.ChannelClaims(ctx)
	for i := 0; i < len(agents) && err == nil; i++ {
		if _, isListed := listed[agents[i].ChannelID]; !isListed {
			err = s.checkChannel(ctx, &agents[i])
		}
	}
	if err != nil {
		s.opts.Log.Warn("cannot check the agents' channels", "error", err)
	}
}

func (s *Service) checkChannel(ctx context.Context, agent *store.Agent) error {
	id := agent.ChannelID
	if id == "" {
		return nil
	}
	if gone, err := s.opts.Chat.ChannelIsGone(ctx, id); err != nil || !gone {
		return err
	}
	agent.ChannelID = ""
	return s.ChannelGone(ctx, id)
}

func recreateButton(agent store.Agent) store.Button {
	return store.Button{Label: "Recreate channel", Action: action(recreateVerb, agent), Style: store.Primary}
}

func (s *Service) recreateClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	agent, _, err := s.clickedAgent(ctx, click)
	if err == nil {
		agent, err = s.recreateChannel(ctx, click.By, agent.ID)
	}
	if err != nil {
		return notice.Notice{}, err
	}
	return notice.New("**%s** lives in %s.", agent.Name, notice.Channel(agent.ChannelID)), nil
}

// recreateChannel gives an agent a channel unless it has one.
func (s *Service) recreateChannel(ctx context.Context, by orchestrator.Person, agentID int64) (store.Agent, error) {
	s.channelsMu.Lock()
	defer s.channelsMu.Unlock()
	agent, err := s.agentForAdmin(ctx, by, agentID)
	if err != nil {
		return agent, err
	}
	if err := s.checkChannel(ctx, &agent); err != nil || agent.ChannelID != "" {
		return agent, err
	}
	return s.createChannel(ctx, agent)
}

// createChannel makes a channel for an agent that has none. The caller holds s.channelsMu.
func (s *Service) createChannel(ctx context.Context, agent store.Agent) (store.Agent, error) {
	id, err := s.orch.CreateChannel(ctx, agent)
	if err != nil {
		return agent, err
	}
	updated, err := s.opts.Store.ChangeAgent(ctx, agent.ID, func(agent *store.Agent) { agent.ChannelID, agent.ChannelPending = id, false })
	if errors.Is(err, store.ErrNotFound) {
		return agent, errors.Join(errGone, s.opts.Chat.DeleteChannel(ctx, id))
	} else if err != nil {
		return agent, err
	}
	s.orch.ChannelStored(id)
	if moved, err := s.opts.Workspaces.WriteRecord(updated); err != nil {
		s.opts.Log.Warn("cannot update an agent's record", "agent", agent.Name, "error", err)
	} else if len(moved) > 0 {
		s.opts.Log.Warn("an unreadable record was moved aside", "agent", agent.Name, "to", moved[0].To)
	}
	return updated, nil
}
