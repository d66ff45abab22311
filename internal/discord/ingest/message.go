package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/cenkalti/backoff/v5"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A feed is the messages of one channel and its threads. While it is behind, it reads them from history
// only, so that they stay in order, until it runs out of patience. No cursor ever moves past one that was not stored.
type feed struct {
	channel string

	// mu is needed because a thread that is not known yet has a job queue of its own.
	mu sync.Mutex
	// gap is the latest one that the feed knows.
	gap *gap
	// unread has, for the channel and each thread, the newest message still to be read from history.
	unread map[string]string
	// After a gap, the archived threads must be searched and the queued messages checked for changes.
	needsArchiveSearch, needsQueueCheck bool
	// quietSince is the channel's cursor at the first try of an archive search that has failed.
	quietSince string
	// notified has the messages whose authors know that they are not stored yet.
	notified map[string]bool
	// failingSince is zero unless the latest catch-up failed.
	failingSince time.Time
	pauses       backoff.BackOff
	retrying     bool
}

// lockFeed returns a channel's feed, with what it may have missed in g.
func (r *Receiver) lockFeed(channel string, g *gap) *feed {
	known, _ := r.feeds.LoadOrStore(channel, &feed{channel: channel, unread: map[string]string{}, notified: map[string]bool{}, pauses: retry.Policy{}.BackOff()})
	f := known.(*feed)
	f.mu.Lock()
	if f.gap == nil || f.gap.number < g.number {
		f.gap, f.needsArchiveSearch, f.needsQueueCheck = g, g.hadChannel(channel), true
		for channelID, lastID := range g.lastIDs[channel] {
			f.markUnread(channelID, lastID)
		}
	}
	return f
}

func (f *feed) markUnread(channelID, id string) {
	f.unread[channelID] = client.Newest(f.unread[channelID], id)
}

func (f *feed) isBehind() bool { return len(f.unread) > 0 || f.needsArchiveSearch || f.needsQueueCheck }

// receive takes a message from the gateway, after all that was missed before it.
func (r *Receiver) receive(ctx context.Context, g *gap, m client.Message) error {
	channel, err := r.channel(r.fetching, m.ChannelID)
	if err != nil {
		return fmt.Errorf("message %s: %w", m.ID, err)
	}
	f := r.lockFeed(channel.RootID(), g)
	defer f.mu.Unlock()
	if f.retrying && !isFromPerson(m) {
		return nil // a bot's message is no reason to try again early
	}
	agent, err := r.agentAt(ctx, f.channel)
	if err == nil {
		err = r.takeLive(ctx, f, agent, channel, m)
	}
	switch {
	case err == nil:
	case !errors.Is(err, store.ErrNotFound):
		f.markUnread(m.ChannelID, m.ID)
		r.notifyUnstored(ctx, f, agent, m, err)
		r.failed(f, err)
	case r.isManagement(m.ChannelID) && isFromPerson(m):
		return r.pointToCommands(ctx, m)
	case isFromPerson(m): // the channel may be about to become an agent's
		f.markUnread(m.ChannelID, m.ID)
	}
	return nil
}

func (r *Receiver) takeLive(ctx context.Context, f *feed, agent store.Agent, channel client.Channel, m client.Message) error {
	if f.isBehind() {
		fetching, cancel := r.fetching, func() {}
		if r.isOutOfPatience(f) {
			fetching, cancel = context.WithTimeout(fetching, hurriedPass)
		}
		defer cancel()
		if p := r.newPass(fetching, f, agent); !r.catchUp(ctx, p) {
			return p.failure
		}
	}
	if isFromPerson(m) {
		if err := r.submit(ctx, agent, channel, m); err != nil {
			return err
		}
	}
	if f.unread[m.ChannelID] == "" && (!f.needsArchiveSearch || !channel.IsThread()) {
		r.advanceCursor(agent, m.ChannelID, m.ID)
	} else { // earlier messages may be missing here, and a later pass reads up to this one
		f.markUnread(m.ChannelID, m.ID)
	}
	return nil
}

// submit returns nil once a message is stored, refused for good, or found to be for someone else.
func (r *Receiver) submit(ctx context.Context, agent store.Agent, channel client.Channel, m client.Message) error {
	if r.isAside(m) {
		return retryBriefly(ctx, func() error { return r.markAside(ctx, agent, m) })
	}
	message := orchestrator.Message{
		SourceID:    m.ID,
		Agent:       agent.Name,
		ChannelID:   m.ChannelID,
		ChannelName: cmp.Or(channel.Name, agent.Name),
		From:        r.person(m.Author, m.Member),
		SentAt:      m.Timestamp,
		ReplyTo:     m.Reference.MessageID,

		PrivateThreadAuthor: channel.PrivateAuthor(m.Author.ID),
	}
	err := client.CatchPanic(func() error {
		r.readParts(r.fetching, m, channel, &message)
		if err := retryBriefly(ctx, func() error { return r.moveToTask(ctx, agent, m, &message) }); err != nil {
			return err
		}
		return retryBriefly(ctx, func() error { return r.Core.Submit(ctx, message) })
	})
	switch {
	case err == nil, errors.Is(err, orchestrator.ErrNoAccess):
		return nil
	case errors.Is(err, client.ErrPanic):
		// It would panic again, and hold up all that follows it.
		_, notifyErr := r.notifyDirectly(ctx, m, notTaken+". "+render.Words(orchestrator.Explain(err)))
		r.Log.Error("a message was not taken", "channel", m.ChannelID, "message", m.ID, "error", errors.Join(err, notifyErr))
		return nil
	case errors.Is(err, store.ErrNotFound), ctx.Err() != nil:
		return err
	default:
		return fmt.Errorf("message %s %w: %w", m.ID, errUnstored, err)
	}
}

// agentAt returns a channel's agent, or store.ErrNotFound.
func (r *Receiver) agentAt(ctx context.Context, channelID string) (agent store.Agent, err error) {
	err = retryBriefly(ctx, func() (err error) {
		agent, err = r.Core.AgentAt(ctx, channelID)
		return err
	})
	return agent, err
}

// channel repeats tryChannel, since until that works nobody can say whether an agent listens there. It
// holds up only that channel's events, and must not be called with a feed locked.
func (r *Receiver) channel(ctx context.Context, id string) (channel client.Channel, err error) {
	if channel, known := r.Directory.Channels.Get(id); known {
		return channel, nil
	}
	stuck := orchestrator.Stuck{What: notice.New("Messages in %s", notice.Channel(id)), Why: notice.Markdown("Discord does not say which channel that is. " + discordFails)}
	err = r.keepTrying(ctx, "lookup:"+id, stuck, func() (err error) {
		channel, err = r.tryChannel(ctx, id)
		return err
	})
	return channel, err
}

// tryChannel returns a channel or a thread, and asks Discord about one that is not in the directory.
func (r *Receiver) tryChannel(ctx context.Context, id string) (client.Channel, error) {
	if channel, known := r.Directory.Channels.Get(id); known {
		return channel, nil
	}
	channel, err := r.Client.Channel(ctx, id)
	if err := client.Ignore(err, discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeMissingAccess); err != nil {
		return channel, fmt.Errorf("looking up a channel: %w", err)
	}
	channel.ID = id
	r.Directory.PutChannel(channel)
	return channel, nil
}

// person also records the user's roles, for pings.
func (r *Receiver) person(user discordgo.User, member client.Member) orchestrator.Person {
	r.Directory.MemberRoles.Add(user.ID, member.Roles)
	return orchestrator.Person{
		ID:    user.ID,
		Name:  displayName(user, member),
		Roles: member.Roles,
		Owner: r.Directory.IsOwner(user.ID),
	}
}

// pointToCommands answers plain text in the management channel, where no agent listens.
func (r *Receiver) pointToCommands(ctx context.Context, m client.Message) error {
	if err := r.Core.CheckMember(r.person(m.Author, m.Member)); err != nil {
		r.Log.Info("message refused", "user", m.Author.ID, "channel", m.ChannelID, "reason", err)
		return nil
	}
	text := "No agent listens here. Write in an agent's channel, make one with `/new-agent`, or see `/help`."
	return r.Core.Announce(ctx, "pointer/"+m.ID, m.ChannelID, store.Content{Text: text, ReplyTo: m.ID})
}
