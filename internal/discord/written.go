package discord

import (
	"context"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
)

// maxSearchPages limits each list that WrittenSince reads.
const maxSearchPages = 20

// WrittenSince implements agents.Chat.
func (b *Bot) WrittenSince(ctx context.Context, id string, since time.Time) (bool, error) {
	after := "0"
	if !since.IsZero() {
		after = client.IDAt(b.client.DiscordTime(since))
	}
	written, err := b.writtenAfter(ctx, id, after)
	return written, render.Explain(err, client.ToManageChannels)
}

func (b *Bot) writtenAfter(ctx context.Context, id, after string) (bool, error) {
	channel, err := b.client.Channel(ctx, id)
	if err != nil {
		return false, client.Ignore(err, discordgo.ErrCodeUnknownChannel)
	}
	threads, complete, err := b.threadsOf(ctx, id)
	if err != nil || !complete {
		return err == nil, err
	}
	for _, place := range append(threads, channel) {
		if written, err := b.personWroteAfter(ctx, place, after); written || err != nil {
			return written, err
		}
	}
	return false, nil
}

// threadsOf lists the threads of a channel that the bot can see, archived or not.
func (b *Bot) threadsOf(ctx context.Context, id string) (threads []client.Channel, complete bool, err error) {
	if threads, err = b.client.ActiveThreads(ctx, b.directory.GuildID()); err != nil {
		return nil, false, err
	}
	threads = slices.DeleteFunc(threads, func(thread client.Channel) bool { return thread.ParentID != id })
	for _, list := range []func(context.Context, string, client.Channel) (client.ArchivePage, error){b.client.PublicArchive, b.client.PrivateArchive} {
		var last client.Channel
		for pages := 1; ; pages++ {
			page, err := list(ctx, id, last)
			if err != nil || page.HasMore && pages == maxSearchPages {
				return nil, false, err
			}
			if threads = append(threads, page.Threads...); !page.HasMore || len(page.Threads) == 0 {
				break
			}
			last = threads[len(threads)-1]
		}
	}
	return threads, true, nil
}

func (b *Bot) personWroteAfter(ctx context.Context, place client.Channel, after string) (bool, error) {
	for range maxSearchPages {
		if client.CompareIDs(place.LastMessageID, after) <= 0 {
			return false, nil
		}
		page, err := b.client.MessagesAfter(ctx, place.ID, after)
		if err != nil {
			return false, err
		}
		// A history that the bot may not read is empty.
		if len(page) == 0 || slices.ContainsFunc(page, func(m client.Message) bool { return m.IsOrdinary() && !m.Author.Bot }) {
			return true, nil
		}
		if len(page) < client.HistoryPage {
			return false, nil
		}
		after = page[len(page)-1].ID
	}
	return true, nil
}
