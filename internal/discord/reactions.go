package discord

import (
	"context"
	"slices"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/store"
)

var reactions = map[store.Reaction][]string{
	store.ReactionWaiting:   {"👀", "⏳"},
	store.ReactionSeen:      {"👀"},
	store.ReactionDone:      {"✅"},
	store.ReactionFailed:    {"❌"},
	store.ReactionStopped:   {"⏹️"},
	store.ReactionThrottled: {"🛑"},
	store.ReactionTooLong:   {"⚠️"},
}

// React implements orchestrator.Chat. The new reaction is added first, so a message is never without one.
func (b *Bot) React(ctx context.Context, channelID, message string, shown, wanted store.Reaction) error {
	if message == channelID { // The message that a thread grew from has the thread's id, and stands outside it.
		thread, known := b.directory.Channels.Get(channelID)
		if !known {
			var err error
			if thread, err = b.client.Channel(ctx, channelID); err != nil {
				return render.Explain(err, client.ToReact)
			}
		}
		channelID = thread.RootID()
	}
	err := b.retryIfArchived(ctx, channelID, func() error {
		if err := b.ensureOpen(ctx, channelID); err != nil {
			return err
		}
		there, err := b.reactionsOn(ctx, channelID, message, shown)
		if err != nil {
			return err
		}
		for _, emoji := range onlyIn(reactions[wanted], there) {
			if err := b.client.React(ctx, channelID, message, emoji); err != nil {
				return err
			}
		}
		for _, emoji := range onlyIn(there, reactions[wanted]) {
			if err := b.client.Unreact(ctx, channelID, message, emoji); err != nil {
				return err
			}
		}
		return nil
	})
	return render.Explain(client.Ignore(err, discordgo.ErrCodeUnknownMessage), client.ToReact)
}

// reactionsOn lists the bot's reactions. It asks Discord when shown is ReactionWaiting, which also
// stands for a reaction that is not known for sure.
func (b *Bot) reactionsOn(ctx context.Context, channelID, message string, shown store.Reaction) (emojis []string, err error) {
	if shown != store.ReactionWaiting {
		return reactions[shown], nil
	}
	m, err := b.client.Message(ctx, channelID, message)
	for _, reaction := range m.Reactions {
		if reaction.Me && reaction.Emoji != nil {
			emojis = append(emojis, reaction.Emoji.Name)
		}
	}
	return emojis, err
}

func onlyIn(one, other []string) []string {
	return slices.DeleteFunc(slices.Clone(one), func(emoji string) bool { return slices.Contains(other, emoji) })
}
