package orchestrator

import (
	"context"
	"fmt"
	"slices"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

// ErrChatUnavailable is the one Problem of CreateChannel that time may mend.
const ErrChatUnavailable = Problem("The chat service would not make the channel, so nothing was created. Try again in a minute.")

// maxNewChannels is more than a chat can make before it reads NewChannels.
const maxNewChannels = 500

// retryChat repeats a call to the chat until it works or is refused.
var retryChat = retry.Policy{Permanent: IsProblem}

// CreateChannel makes a channel for an agent that has none, and returns its id. The caller stores
// that and then calls ChannelStored.
func (o *Orchestrator) CreateChannel(ctx context.Context, agent store.Agent) (id string, err error) {
	ctx, cancel := context.WithTimeout(ctx, creationLimit)
	defer cancel()
	err = retryChat.Do(ctx, func() error {
		o.creatingChannel.Lock()
		defer o.creatingChannel.Unlock()
		channel, err := o.channelOf(agent)
		if err == nil {
			id, err = o.opts.Chat.CreateChannel(ctx, channel)
		}
		return err
	})
	if err != nil && !IsProblem(err) {
		err = fmt.Errorf("%w: %w", ErrChatUnavailable, err)
	}
	return id, err
}

// Channels describes the channel of every agent that has one, and is not being deleted.
func (o *Orchestrator) Channels(ctx context.Context) (channels []Channel, err error) {
	agents, err := o.store.Agents(ctx)
	for _, agent := range agents {
		if agent.ChannelID == "" || agent.State == store.AgentDeleting {
			continue
		}
		channel, err := o.channelOf(agent)
		if err != nil {
			return nil, err
		}
		channels = append(channels, channel)
	}
	return channels, err
}

func (o *Orchestrator) channelOf(agent store.Agent) (Channel, error) {
	readers, err := o.holders(func(p Permit) bool { return p.reaches(agent) && (p.Who != Everyone || !agent.Private) })
	return Channel{Agent: agent, Readers: readers, Memory: o}, err
}

// HasOtherReaders reports whether somebody may see one agent's channel who may not see another's.
// It is true if that is not known.
func (o *Orchestrator) HasOtherReaders(agent, than store.Agent) bool {
	wider, err := o.channelOf(agent)
	narrower, otherErr := o.channelOf(than)
	isOther := func(id string) bool { return !slices.Contains(narrower.Readers, id) }
	return err != nil || otherErr != nil || isOther(Everyone) && slices.ContainsFunc(wider.Readers, isOther)
}

// Admins lists who is an admin, in the form of Channel.Readers.
func (o *Orchestrator) Admins() ([]string, error) { return o.holders(Permit.isAdmin) }

// ChannelStored tells the chat that a channel now has an agent. Since the channel was made, access may have
// changed, and people may have written there. It does not wait.
func (o *Orchestrator) ChannelStored(id string) {
	o.ReadersChanged()
	select {
	case o.newChannels <- id:
	default:
	}
}

// NewChannels is where the chat learns of ChannelStored.
func (o *Orchestrator) NewChannels() <-chan string { return o.newChannels }

// ReadersChanged asks the chat to compare its channels with Channels again. It does not wait.
func (o *Orchestrator) ReadersChanged() { o.readerChanges.Send() }

// ReaderChanges is where the chat learns of ReadersChanged.
func (o *Orchestrator) ReaderChanges() <-chan struct{} { return o.readerChanges }
