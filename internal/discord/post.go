package discord

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/ingest"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
)

// Put implements orchestrator.Chat.
func (b *Bot) Put(ctx context.Context, post orchestrator.Post) (string, error) {
	var id string
	err := b.retryIfArchived(ctx, post.ChannelID, func() (err error) {
		id, err = b.put(ctx, post)
		return err
	})
	switch hasFiles := len(post.Files) > 0; {
	case hasFiles && client.Is(err, discordgo.ErrCodeRequestEntityTooLarge):
		post.Content = post.WithoutFiles("Too big for Discord, so not attached: ")
		return b.Put(ctx, post)
	case hasFiles && client.Is(err, discordgo.ErrCodeMissingPermissions):
		post.Content = post.WithoutFiles("The bot needs the Attach Files permission to send: ")
		return b.Put(ctx, post)
	default:
		return id, render.Explain(err, client.ToPost)
	}
}

func (b *Bot) put(ctx context.Context, post orchestrator.Post) (string, error) {
	var pinged render.Audience
	if post.ID == "" && !post.Removed {
		var err error
		if pinged, err = b.audienceOf(ctx, post.Ping); err != nil {
			return "", err
		}
	}
	draft := render.Draft(post.Content, pinged)
	if post.ID == "" && !post.Attempted.IsZero() {
		found, err := b.findAttempt(ctx, post)
		if err != nil {
			return "", err
		}
		if found.ID != "" && !post.Removed && shows(found, draft) {
			return found.ID, nil
		}
		post.ID = found.ID
	}
	switch {
	case post.Removed && post.ID == "":
		return "", nil
	case post.Removed:
		return post.ID, client.Ignore(b.client.DeleteMessage(ctx, post.ChannelID, post.ID), discordgo.ErrCodeUnknownMessage, discordgo.ErrCodeUnknownChannel)
	case post.ID == "":
		return b.create(ctx, post, draft)
	default:
		return b.edit(ctx, post, draft)
	}
}

// create posts a message, in place of post.ID if there is one.
func (b *Bot) create(ctx context.Context, post orchestrator.Post, draft client.Draft) (string, error) {
	if post.ReplyTo == post.ChannelID { // The message that a thread grew from stands outside it, where no reply reaches.
		post.ReplyTo = ""
	}
	// A replacement needs its own nonce, or Discord would answer with the message it replaces.
	sum := sha256.Sum256([]byte(post.Key + "\x00" + post.ID))
	message, err := b.client.CreateMessage(ctx, post.ChannelID, post.ReplyTo, hex.EncodeToString(sum[:12]), draft)
	if err != nil || shows(message, draft) {
		return message.ID, err
	}
	// The nonce brought back an earlier revision.
	post.ID = message.ID
	return b.edit(ctx, post, draft)
}

func (b *Bot) edit(ctx context.Context, post orchestrator.Post, draft client.Draft) (string, error) {
	if err := b.ensureOpen(ctx, post.ChannelID); err != nil {
		return post.ID, err
	}
	err := b.client.EditMessage(ctx, post.ChannelID, post.ID, draft)
	if client.Is(err, discordgo.ErrCodeMaximumNumberOfEditsToMessagesOlderThanOneHourReached) {
		if err := client.Ignore(b.client.DeleteMessage(ctx, post.ChannelID, post.ID), discordgo.ErrCodeUnknownMessage); err != nil {
			return "", err
		}
	} else if !client.Is(err, discordgo.ErrCodeUnknownMessage) {
		return post.ID, err
	}
	return b.create(ctx, post, draft)
}

// findAttempt returns the message that an earlier attempt made, or a zero one. The nonce alone
// would not do: Discord forgets it after a few minutes.
func (b *Bot) findAttempt(ctx context.Context, post orchestrator.Post) (client.Message, error) {
	self, err := b.client.Self(ctx)
	if err != nil {
		return client.Message{}, err
	}
	after := client.Newest(post.After, b.idBefore(post.Attempted))
	for {
		page, err := b.client.MessagesAfter(ctx, post.ChannelID, after)
		if err != nil {
			return client.Message{}, err
		}
		for _, message := range page {
			if message.Author.ID == self.ID && message.IsOrdinary() && !ingest.IsDirectNotice(message) {
				return message, nil
			}
			after = message.ID
		}
		if len(page) < client.HistoryPage {
			return client.Message{}, nil
		}
	}
}

// shows reports whether a message equals a draft. It compares files by size, because Discord rewrites their names.
func shows(message client.Message, draft client.Draft) bool {
	if strings.TrimSpace(message.Content) != strings.TrimSpace(draft.Content) || len(message.Attachments) != len(draft.Files) {
		return false
	}
	for i, file := range draft.Files {
		if message.Attachments[i].Size != len(file.Data) {
			return false
		}
	}
	var wanted []client.Row
	encoded, err := json.Marshal(draft.Rows)
	return err == nil && json.Unmarshal(encoded, &wanted) == nil && slices.EqualFunc(message.Rows, wanted, sameRow)
}

func sameRow(a, b client.Row) bool {
	return a.CustomID == b.CustomID && a.Label == b.Label && slices.EqualFunc(a.Components, b.Components, sameRow)
}

// ensureOpen comes before an edit or a reaction, which an archived thread refuses. A new post
// reopens it by itself.
func (b *Bot) ensureOpen(ctx context.Context, channelID string) error {
	if known, _ := b.directory.Channels.Get(channelID); !known.Thread.Archived {
		return nil
	}
	return b.reopen(ctx, channelID)
}

// retryIfArchived repeats work once if its channel was archived before the gateway reported that.
func (b *Bot) retryIfArchived(ctx context.Context, channelID string, work func() error) error {
	if err := work(); !client.Is(err, discordgo.ErrCodePerformedOperationOnArchivedThread) {
		return err
	}
	if err := b.reopen(ctx, channelID); err != nil {
		return err
	}
	return work()
}

func (b *Bot) reopen(ctx context.Context, id string) error {
	thread, err := b.client.ReopenThread(ctx, id)
	if err == nil {
		b.directory.PutChannel(thread)
	}
	return err
}
