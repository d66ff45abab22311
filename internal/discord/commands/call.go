package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const errNoChannelAgent = orchestrator.Problem("No agent listens here. Use this in an agent's channel, or in one of its threads.")

// A call is one use of a command.
type call struct {
	*Handler
	// registry is here because a command cannot name the list that it is in.
	registry []command
	// id is the interaction's.
	id        string
	from      orchestrator.Person
	channel   client.Channel
	arguments []client.Argument
	// typed is the text so far of the option that suggestions are wanted for.
	typed string
}

// say is the answer of a command that has only words.
func say(format string, args ...any) (store.Content, error) {
	return store.Content{Text: fmt.Sprintf(format, args...)}, nil
}

// channelAgent returns the agent of this channel or thread, if the person may use it.
func (c call) channelAgent(ctx context.Context) (store.Agent, error) {
	agent, err := c.Core.AgentAt(ctx, c.channel.RootID())
	if errors.Is(err, store.ErrNotFound) {
		return agent, errNoChannelAgent
	} else if err != nil {
		return agent, err
	}
	return agent, c.Core.CheckAgent(c.from, agent)
}

// checkThread refuses a prompt from a private thread if others use the agent, since they could read it.
func (c call) checkThread(ctx context.Context, agent store.Agent) error {
	return c.Core.AdmitPrivateWork(ctx, agent, c.channel.PrivateAuthor(c.from.ID))
}

// message is from this person to the agent of this channel or thread.
func (c call) message(ctx context.Context, agent store.Agent, kind store.MessageKind, text string) orchestrator.Message {
	message := orchestrator.Message{
		SourceID: c.id, Origin: store.FromCommand, Kind: kind, Agent: agent.Name,
		ChannelID: c.channel.ID, ChannelName: cmp.Or(c.channel.Name, agent.Name), PrivateThreadAuthor: c.channel.PrivateAuthor(c.from.ID),
		From: c.from, Text: text, SentAt: time.Now(),
	}
	if c.channel.IsThread() && (kind == store.Say || kind == store.Command) {
		message.Parts = c.ThreadOpening(ctx, c.channel)
	}
	return message
}

var errNoAgent = fmt.Errorf("%w: %w",
	orchestrator.Problem("No agent lives here. Use this in an agent's channel, or name one with the `agent` option."), store.ErrNotFound)

// agentOption is read by call.namedAgent.
var agentOption = option[string]{name: "agent", description: "Which agent, if not this channel's", suggest: suggestAgents}

// namedAgent returns the agent named in agentOption, else that of the channel, else errNoAgent.
// It refuses one that the person may not use.
func (c call) namedAgent(ctx context.Context) (store.Agent, error) {
	if name := agentOption.of(c); name != "" {
		return c.Core.AgentFor(ctx, c.from, name)
	}
	agent, err := c.channelAgent(ctx)
	if errors.Is(err, errNoChannelAgent) {
		return store.Agent{}, errNoAgent
	}
	return agent, err
}

func suggestAgents(ctx context.Context, c call) (choices []client.Choice, err error) {
	agents, err := c.Core.AgentsFor(ctx, c.from)
	for _, agent := range agents {
		if c.matches(agent.Name) {
			choices = append(choices, client.Choice{Name: agent.Name, Value: agent.Name})
		}
	}
	return choices, err
}

// An action gives a command's answer, or an option's suggestions.
type action[Out any] func(context.Context, call) (Out, error)

// withAgent acts on the agent that find returns: call.channelAgent or call.namedAgent.
func withAgent[Out any](find func(call, context.Context) (store.Agent, error), act func(context.Context, call, store.Agent) (Out, error)) action[Out] {
	return func(ctx context.Context, c call) (out Out, err error) {
		agent, err := find(c, ctx)
		if err != nil {
			return out, err
		}
		return act(ctx, c, agent)
	}
}
