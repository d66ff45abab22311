package orchestrator

import (
	"context"
	"fmt"

	"github.com/disclaw/disclaw/store"
)

// ErrChatAway is the one Problem of CreateChannel that time may mend.
const ErrChatAway = Problem("The chat service would not make the channel, so nothing was created. Try again in a minute.")

// CreateChannel makes a channel for an agent that has none, and returns its id for the caller to store.
func (o *Orchestrator) CreateChannel(ctx context.Context, agent store.Agent) (id string, err error) {
	ctx, cancel := context.WithTimeout(ctx, creationLimit)
	defer cancel()
	err = o.arrange(ctx, agent, func(channel Channel) (err error) {
		id, err = o.opts.Chat.CreateChannel(ctx, channel)
		return err
	})
	if err != nil && !IsProblem(err) {
		err = fmt.Errorf("%w: %w", ErrChatAway, err)
	}
	return id, err
}

// alignChannels shows each private channel to those with access and to nobody else, and returns
// what is left for a person to do.
func (o *Orchestrator) alignChannels(ctx context.Context, agents []store.Agent) (chores []string) {
	ctx, cancel := context.WithTimeout(ctx, creationLimit)
	defer cancel()
	for _, agent := range agents {
		if !agent.Private || agent.ChannelID == "" {
			continue
		}
		err := o.arrange(ctx, agent, func(channel Channel) error { return o.opts.Chat.SetReaders(ctx, channel) })
		if err == nil {
			continue
		}
		o.log.Warn("a private channel may not match who has access", "agent", agent.Name, "error", err)
		if !IsProblem(err) {
			err = Problem("I could not check who can read its channel. Repeat this command in a minute.")
		}
		chores = append(chores, fmt.Sprintf("**%s**: %s", agent.Name, Explain(err)))
	}
	return chores
}

// arrange insists on a change to an agent's channel. Changes take turns, so that an older list of
// readers never replaces a newer one.
func (o *Orchestrator) arrange(ctx context.Context, agent store.Agent, change func(Channel) error) error {
	return insist(ctx, func() error {
		o.arranging.Lock()
		defer o.arranging.Unlock()
		readers, err := o.holders(func(p Permit) bool { return agent.Private && p.Who != Everyone && p.reaches(agent) })
		if err != nil {
			return err
		}
		return change(Channel{Agent: agent, Readers: readers, Memory: o})
	})
}
