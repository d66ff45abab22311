package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

// drainLimit is how long a shutdown waits for the chat. What is left stays stored for the next start.
const drainLimit = 5 * time.Second

// managementFact holds the management channel, so that admins can be notified before the chat has connected.
const managementFact = "office"

// ErrChannelGone is the Problem of a Chat whose channel or thread has been deleted.
const ErrChannelGone = Problem("The channel no longer exists.")

// Announce posts content in a channel, once for each key.
func (o *Orchestrator) Announce(ctx context.Context, key, channelID string, content store.Content) error {
	defer o.outbox.wake(channelID)
	return o.store.AddPost(ctx, store.Post{Key: key, ChannelID: channelID, Content: content})
}

// AnnounceWhole is Announce for a notice that may need several posts.
func (o *Orchestrator) AnnounceWhole(ctx context.Context, key, channelID string, n notice.Notice) error {
	for _, text := range o.opts.Chat.Split(n.MapText(o.Secrets().Mask)) {
		if err := o.Announce(ctx, key, channelID, store.Content{Text: text}); err != nil {
			return err
		}
		key += "+"
	}
	return nil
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
	posts, reactions sender
	cancel           context.CancelFunc
}

func (b *outbox) start(ctx context.Context) error {
	ctx, b.cancel = context.WithCancel(ctx)
	b.posts.start(ctx, b.Orchestrator, "Posts", func(ctx context.Context, channelID string, skip []int64) (item, error) {
		post, err := b.store.NextPost(ctx, channelID, skip...)
		return &postItem{outbox: b, post: post}, err
	})
	b.reactions.start(ctx, b.Orchestrator, "Reactions", func(ctx context.Context, channelID string, skip []int64) (item, error) {
		message, err := b.store.NextToReactTo(ctx, channelID, skip...)
		return reactionItem{b, message}, err
	})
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

type postItem struct {
	*outbox
	post store.Post
	// substituted is set once the chat has taken a substitute.
	substituted bool
}

func (p *postItem) id() int64 { return p.post.ID }

func (p *postItem) send(ctx context.Context, attempted bool) error {
	post := p.post
	defer p.reactions.wake(post.ChannelID)
	if post.ChannelID == store.NoChannel {
		return p.store.PostSent(ctx, post)
	}
	pace := p.opts.Chat.Pace().Edit
	if wait := time.Until(post.EditedAt.Add(pace)); wait > 0 && wait <= pace && !post.Content.Removed {
		retry.Sleep(ctx, wait)
		return errNotYet // a newer revision may have come meanwhile
	}
	var err error
	if post.ChatID, err = p.put(ctx, post.Content, attempted); err != nil {
		return err
	}
	// What the chat has done must be recorded even if the outbox is stopping.
	return p.store.PostSent(context.WithoutCancel(ctx), post)
}

func (p *postItem) put(ctx context.Context, content store.Content, attempted bool) (id string, err error) {
	stored := p.post
	// The time keeps keys apart from those of an earlier database.
	key := fmt.Sprintf("%d.%d", stored.CreatedAt.UnixMicro(), stored.ID)
	post := Post{Content: content, Key: key, ChannelID: stored.ChannelID, ID: stored.ChatID}
	switch {
	case post.ID != "":
	case attempted || stored.CreatedAt.Before(p.startedAt): // an earlier process may have attempted it
		post.Attempted = stored.CreatedAt
		if post.After, err = p.store.NewestChatID(ctx, post.ChannelID); err != nil {
			return "", err
		}
	case post.Removed:
		return "", nil // it was never shown
	}
	if id, err = p.opts.Chat.Put(ctx, post); err != nil {
		if errors.Is(err, ErrChannelGone) { // It may have been deleted while DisClaw was offline.
			if err := p.channelGone(ctx, post.ChannelID); err != nil {
				return "", err
			}
		}
		return "", chatError{err}
	}
	return id, nil
}

// makeWay shows as much of the post as the chat takes. That holds its place in the channel, so the
// later posts can go, and the whole post can still come as an edit.
func (p *postItem) makeWay(ctx context.Context) (mayBeSkipped, chatWorks bool) {
	for _, content := range substitutes(p.post.Content) {
		if id, err := p.put(ctx, content, true); err == nil {
			p.substituted = true
			shown := p.post
			shown.ChatID, shown.Revision = id, shown.SentRevision // so the revision stays unsent
			return p.store.PostSent(context.WithoutCancel(ctx), shown) == nil, true
		}
	}
	return p.post.ChatID != "", false
}

// substitutes returns smaller forms of a post, each without one more thing that may be at fault.
func substitutes(whole store.Content) (forms []store.Content) {
	if whole.Removed {
		return nil
	}
	if len(whole.Files) > 0 {
		forms = append(forms, whole.WithoutFiles("Could not be attached: "))
	}
	if whole.Text != "" {
		asFile := whole
		asFile.Notice = notice.Join("\n", whole.Notice, notice.Markdown("⚠️ This text could not be posted, so it is in a file."))
		asFile.Text, asFile.Files = "", append(slices.Clone(whole.Files), textAsFile(whole))
		forms = append(forms, asFile)
	}
	return append(forms, store.Content{Notice: notice.Markdown("⚠️ The chat service failed to take this post. The dashboard has the agent's answers and questions.")})
}

func textAsFile(content store.Content) store.File {
	return store.File{Name: "post.md", Data: []byte(content.Text)}
}

// giveUp tells the admins of a channel that refuses posts, once a day. If that is the management
// channel, the key keeps this from going on without end.
func (p *postItem) giveUp(ctx context.Context, refusal error) error {
	post := p.post
	defer p.reactions.wake(post.ChannelID)
	p.log.Error("gave up on a post", "channel", post.ChannelID, "post", post.Key, "error", refusal)
	report := notice.New("⚠️ I could not post in %s, and gave up on that post. %s", notice.Channel(post.ChannelID), Explain(refusal))
	if err := p.NotifyAdmins(ctx, "undeliverable:"+time.Now().Format(time.DateOnly)+"/"+post.ChannelID, report); err != nil {
		p.log.Error("cannot report an undeliverable post", "error", err)
	}
	excuse := store.Content{Notice: asFailure(notice.New("Part of the reply could not be posted. %s", Explain(refusal)))}
	if errors.Is(refusal, errKeptFailing) && !p.substituted && post.Content.Text != "" { // The post takes no edit, so a new one brings its words.
		excuse.Files = []store.File{textAsFile(post.Content)}
	}
	return p.store.PostUndeliverable(ctx, post, excuse)
}

type reactionItem struct {
	*outbox
	message store.Message
}

func (r reactionItem) id() int64 { return r.message.ID }

func (r reactionItem) send(ctx context.Context, attempted bool) error {
	message, shown := r.message, r.message.ShownReaction
	if unsure := attempted || message.AdmittedAt.Before(r.startedAt); unsure && message.State.Finished() && shown != store.ReactionDone {
		shown = store.ReactionWaiting // the most that an unrecorded call can have left there
	}
	if message.ChatID() != "" {
		if err := r.opts.Chat.React(ctx, message.ChannelID, message.ChatID(), shown, message.Reaction); err != nil {
			return chatError{err}
		}
	}
	return r.finish(ctx)
}

// makeWay has nothing to do, since reactions need no order.
func (reactionItem) makeWay(context.Context) (mayBeSkipped, chatWorks bool) { return true, false }

func (r reactionItem) giveUp(ctx context.Context, refusal error) error {
	r.log.Error("gave up on a reaction", "channel", r.message.ChannelID, "message", r.message.SourceID, "error", refusal)
	return r.finish(ctx)
}

func (r reactionItem) finish(ctx context.Context) error {
	if err := r.store.ReactionShown(context.WithoutCancel(ctx), r.message.ID, r.message.Reaction); err != nil {
		return err
	}
	for _, h := range r.hooks {
		if h.AfterReply != nil && r.message.State.Finished() {
			h.AfterReply(ctx, r.message)
		}
	}
	return nil
}
