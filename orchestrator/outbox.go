package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

// drainLimit is how long a shutdown waits for the chat. What is left stays stored for the next start.
const drainLimit = 5 * time.Second

// managementFact holds the management channel, so that admins can be notified before the chat has connected.
const managementFact = "office"

// Announce posts content in a channel, once for each key.
func (o *Orchestrator) Announce(ctx context.Context, key, channelID string, content store.Content) error {
	defer o.outbox.wake(channelID)
	return o.store.AddPost(ctx, store.Post{Key: key, ChannelID: channelID, Content: content})
}

// Revise replaces what Announce posted under a key.
func (o *Orchestrator) Revise(ctx context.Context, key, channelID string, content store.Content) error {
	defer o.outbox.wake(channelID)
	return o.store.PutPost(ctx, store.Post{Key: key, ChannelID: channelID, Content: content})
}

// NotifyAdmins posts in the management channel, once for each key. Before there is one, it does nothing.
func (o *Orchestrator) NotifyAdmins(ctx context.Context, key string, n notice.Notice) error {
	channelID, err := o.store.Fact(ctx, managementFact)
	if channelID == "" {
		return err
	}
	return o.Announce(ctx, key, channelID, store.Content{Notice: n})
}

// SetManagementChannel names the channel of NotifyAdmins.
func (o *Orchestrator) SetManagementChannel(channelID string) {
	if err := o.store.SetFact(context.Background(), managementFact, channelID); err != nil {
		o.log.Error("cannot store the management channel", "error", err)
	}
	o.stuck.changed.Send()
}

// The outbox makes the chat show what the store holds. Each channel gets its posts in order.
// Reactions have workers of their own, so that an answer never waits for one.
type outbox struct {
	*Orchestrator
	posts, reactions keyedWorkers
	cancel           context.CancelFunc
	// These hold the ids of the posts, and of the messages' reactions, that were attempted with no known result.
	unsurePosts, unsureReactions sync.Map
}

func (b *outbox) start(ctx context.Context) error {
	ctx, b.cancel = context.WithCancel(ctx)
	b.posts.open(func(channelID string) { b.drain(ctx, channelID, b.sendPost) })
	b.reactions.open(func(channelID string) { b.drain(ctx, channelID, b.sendReaction) })
	channelIDs, err := b.store.ChannelsWithUnsent(ctx)
	b.wake(channelIDs...)
	return err
}

func (b *outbox) stop() {
	defer b.cancel()
	defer time.AfterFunc(drainLimit, b.cancel).Stop()
	b.posts.close()
	b.reactions.close()
}

// wake is called after anything was stored for a channel.
func (b *outbox) wake(channelIDs ...string) {
	for _, id := range channelIDs {
		b.posts.wake(id)
		b.reactions.wake(id)
	}
}

// drain sends until the store has nothing more for the channel, trying each send until it works.
func (b *outbox) drain(ctx context.Context, channelID string, sendNext func(context.Context, string) error) {
	policy := retry.Policy{
		Permanent: func(err error) bool { return errors.Is(err, store.ErrNotFound) },
		Notify: func(err error, pause time.Duration) {
			b.log.Warn("cannot reach the chat, will try again", "channel", channelID, "in", pause, "error", err)
		},
	}
	for err := ctx.Err(); err == nil && ctx.Err() == nil; {
		err = policy.Do(ctx, func() error { return sendNext(ctx, channelID) })
	}
}

func (b *outbox) sendPost(ctx context.Context, channelID string) error {
	post, err := b.store.NextPost(ctx, channelID)
	if err != nil {
		return err
	}
	if channelID == store.NoChannel {
		defer b.reactions.wake(channelID)
		return b.store.PostSent(ctx, post)
	}
	pace := b.opts.Chat.Pace().Edit
	if wait := time.Until(post.EditedAt.Add(pace)); wait > 0 && wait <= pace && !post.Content.Removed {
		retry.Sleep(ctx, wait)
		return nil // a newer revision may have come meanwhile
	}
	// What the chat has done must be recorded even if the outbox is stopping.
	recording := context.WithoutCancel(ctx)
	id, err := b.put(ctx, post)
	if err == nil {
		post.ChatID = id
		err = b.store.PostSent(recording, post)
	} else if IsProblem(err) {
		err = b.giveUp(recording, post, err)
	}
	if err == nil {
		b.unsurePosts.Delete(post.ID)
		b.reactions.wake(channelID)
	}
	return err
}

func (b *outbox) put(ctx context.Context, stored store.Post) (id string, err error) {
	// The time keeps keys apart from those of an earlier database.
	key := fmt.Sprintf("%d.%d", stored.CreatedAt.UnixMicro(), stored.ID)
	post := Post{Content: stored.Content, Key: key, ChannelID: stored.ChannelID, ID: stored.ChatID}
	_, attempted := b.unsurePosts.Swap(stored.ID, true)
	switch {
	case post.ID != "":
	case attempted || stored.CreatedAt.Before(b.startedAt): // an earlier process may have attempted it
		post.Attempted = stored.CreatedAt
		if post.After, err = b.store.NewestChatID(ctx, post.ChannelID); err != nil {
			return "", err
		}
	case post.Removed:
		return "", nil // it was never shown
	}
	return b.opts.Chat.Put(ctx, post)
}

// giveUp tells the admins of a channel that refuses posts, once a day. If that is the management
// channel, the key keeps this from going on without end.
func (b *outbox) giveUp(ctx context.Context, post store.Post, refusal error) error {
	b.log.Error("gave up on a post", "channel", post.ChannelID, "post", post.Key, "error", refusal)
	report := notice.New("⚠️ I could not post in %s, and gave up on that post. %s", notice.Channel(post.ChannelID), Explain(refusal))
	if err := b.NotifyAdmins(ctx, "undeliverable:"+time.Now().Format(time.DateOnly)+"/"+post.ChannelID, report); err != nil {
		b.log.Error("cannot report an undeliverable post", "error", err)
	}
	return b.store.PostUndeliverable(ctx, post, store.Content{Notice: asFailure(notice.New("Part of the reply could not be posted. %s", Explain(refusal)))})
}

func (b *outbox) sendReaction(ctx context.Context, channelID string) error {
	message, err := b.store.NextToReactTo(ctx, channelID)
	if err != nil {
		return err
	}
	shown := message.ShownReaction
	_, attempted := b.unsureReactions.Swap(message.ID, true)
	if unsure := attempted || message.AdmittedAt.Before(b.startedAt); unsure && message.State.Finished() && shown != store.ReactionDone {
		shown = store.ReactionWaiting // the most that an unrecorded call can have left there
	}
	if message.ChatID() != "" {
		err = b.opts.Chat.React(ctx, channelID, message.ChatID(), shown, message.Reaction)
	}
	if IsProblem(err) {
		b.log.Error("gave up on a reaction", "channel", channelID, "message", message.SourceID, "error", err)
	} else if err != nil {
		return err
	}
	if err := b.store.ReactionShown(context.WithoutCancel(ctx), message.ID, message.Reaction); err != nil {
		return err
	}
	b.unsureReactions.Delete(message.ID)
	for _, h := range b.hooks {
		if h.AfterReply != nil && message.State.Finished() {
			h.AfterReply(ctx, message)
		}
	}
	return nil
}
