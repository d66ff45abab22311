package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

// The bounds of one agent's catch-up.
const (
	maxHistoryPages = 50 // in each channel and thread
	maxArchivePages = 10 // in each of the two archives
	maxQueueChecks  = 25
)

// catchUp takes all that a feed has missed.
func (r *Receiver) catchUp(ctx context.Context, f *feed, agent store.Agent) error {
	if f.needsQueueCheck {
		err := r.checkQueued(ctx, f, agent)
		if err != nil {
			r.Log.Warn("cannot tell whether waiting messages were edited or deleted", "agent", agent.Name, "error", err)
		}
		f.needsQueueCheck = err != nil && !isPermanent(err)
	}
	if f.needsArchiveSearch {
		if err := r.ignoreHidden(ctx, f.channel, r.searchArchives(ctx, f, agent)); err != nil {
			return fmt.Errorf("listing archived threads: %w", err)
		}
		f.needsArchiveSearch = false
	}
	history, skipped, err := r.readMissed(ctx, f, agent)
	if err != nil {
		return fmt.Errorf("reading history: %w", err)
	}
	if err := r.submitHistory(ctx, f, agent, history, skipped); err != nil {
		return err
	}
	for channelID, first := range skipped {
		if err := r.reportSkipped(ctx, agent, channelID, first); err != nil {
			return err
		}
	}
	for channelID, lastID := range f.unread {
		if skipped[channelID] != "" {
			r.advanceCursor(agent, channelID, lastID)
		}
	}
	clear(f.unread)
	clear(f.notified)
	if f.needsQueueCheck { // the check does not affect the order, so it holds up no message
		r.retryLater(f)
	} else {
		f.pauses.Reset()
	}
	return nil
}

// ignoreHidden drops the error of a channel that is gone or hidden, which must not hold up the others.
func (r *Receiver) ignoreHidden(ctx context.Context, channelID string, err error) error {
	if client.Is(err, discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions) {
		r.Log.Warn("cannot look for missed messages: the channel is gone, or the bot lacks View Channel or Read Message History", "channel", channelID)
		if client.Is(err, discordgo.ErrCodeUnknownChannel) {
			return nil
		}
		return r.Core.NotifyAdmins(ctx, "unread:"+time.Now().Format(time.DateOnly)+"/"+channelID, notice.New("⚠️ I may not read %s, "+
			"so whatever was written there while I was away gets no answer. Give the bot View Channel and Read Message History, and send it again.", notice.Channel(channelID)))
	}
	return err
}

// searchArchives adds the archived threads that have unread messages to f.unread.
func (r *Receiver) searchArchives(ctx context.Context, f *feed, agent store.Agent) error {
	quietSince, err := r.cursorOf(ctx, agent, f.channel)
	if err != nil {
		return err
	}
	if err := r.searchArchive(ctx, f, agent, r.Client.PublicArchive, quietSince); err != nil {
		return err
	}
	// Private threads are not listed by when they were archived, so any page may have unread messages.
	return r.searchArchive(ctx, f, agent, r.Client.PrivateArchive, "")
}

type archive func(ctx context.Context, channel string, last client.Channel) (client.ArchivePage, error)

// searchArchive stops at a page that has nothing unread and ends before the id quietSince.
func (r *Receiver) searchArchive(ctx context.Context, f *feed, agent store.Agent, list archive, quietSince string) error {
	var last client.Channel
	for range maxArchivePages {
		page, err := list(r.fetching, f.channel, last)
		if err != nil {
			return err
		}
		unread := false
		for _, last = range page.Threads {
			at, err := r.cursorOf(ctx, agent, last.ID)
			if err != nil {
				return err
			}
			if client.CompareIDs(last.LastMessageID, at) > 0 {
				unread = true
				r.Directory.PutChannel(last)
				f.markUnread(last.ID, last.LastMessageID)
			}
		}
		if !page.HasMore || !unread && client.CompareIDs(client.IDAt(last.Thread.ArchivedAt), quietSince) < 0 {
			return nil
		}
	}
	r.Log.Warn("too many archived threads; the older ones were not searched for missed messages", "agent", agent.Name)
	return nil
}

// readMissed returns the missed messages, the oldest first. For each channel that has too much, skipped
// has the id of the first message left out.
func (r *Receiver) readMissed(ctx context.Context, f *feed, agent store.Agent) (history []client.Message, skipped map[string]string, err error) {
	// Anything newer comes from the gateway, which keeps the order across threads.
	var newestMissed string
	for _, lastID := range f.unread {
		newestMissed = client.Newest(newestMissed, lastID)
	}
	skipped = map[string]string{}
	for channelID, lastID := range f.unread {
		after, err := r.cursorOf(ctx, agent, channelID)
		if err != nil {
			return nil, nil, err
		}
		for pages := 0; client.CompareIDs(lastID, after) > 0; pages++ {
			page, err := r.Client.MessagesAfter(r.fetching, channelID, after)
			if err := r.ignoreHidden(ctx, channelID, err); err != nil {
				return nil, nil, err
			}
			if pages == maxHistoryPages && len(page) > 0 {
				skipped[channelID] = page[0].ID
				break
			}
			for _, m := range page {
				if after = m.ID; client.CompareIDs(m.ID, newestMissed) <= 0 {
					history = append(history, m)
				}
			}
			if len(page) < client.HistoryPage {
				break
			}
		}
	}
	slices.SortFunc(history, func(a, b client.Message) int { return client.CompareIDs(a.ID, b.ID) })
	return history, skipped, nil
}

// submitHistory submits messages in order, and stops at the first that cannot be stored.
func (r *Receiver) submitHistory(ctx context.Context, f *feed, agent store.Agent, history []client.Message, skipped map[string]string) error {
	notices := r.unstoredNotices(f, history)
	taken, overflowed := 0, map[string]bool{}
	for i, m := range history {
		if err := r.running.Err(); err != nil {
			return err // the next start can still fetch the attachments
		}
		if isFromPerson(m) {
			var err error
			if m.Member, err = r.member(f.gap, m.Author.ID); err != nil {
				return fmt.Errorf("looking up a member: %w", err)
			}
			if r.Core.CheckAgent(r.person(m.Author, m.Member), agent) == nil {
				taken++
			}
			if taken > r.MaxBacklog && !overflowed[m.ChannelID] {
				overflowed[m.ChannelID], skipped[m.ChannelID] = true, m.ID
			}
			if overflowed[m.ChannelID] {
				continue
			}
			channel, err := r.channel(r.fetching, m.ChannelID)
			if err == nil {
				err = r.submit(ctx, agent, channel, m)
			}
			if err != nil {
				r.notifyAllUnstored(ctx, f, agent, history[i:], err)
				return err
			}
			r.retractUnstored(ctx, m, notices[m.ID])
		}
		if !overflowed[m.ChannelID] {
			r.advanceCursor(agent, m.ChannelID, m.ID)
		}
	}
	return nil
}

func (r *Receiver) reportSkipped(ctx context.Context, agent store.Agent, channelID, first string) error {
	r.Log.Warn("too many missed messages; the rest are skipped", "agent", agent.Name, "channel", channelID, "from", first)
	text := "⚠️ More was written while I was away than I can take at once. I skipped this message, " +
		"and those that followed it here before I was back. Send again what still matters."
	return r.Core.Announce(ctx, agent.Key("skipped/"+first), channelID, store.Content{Text: text, ReplyTo: first})
}

func (r *Receiver) enqueueCatchUp(channel string, g *gap) {
	r.enqueue(channel, "missed messages were not fetched", func(ctx context.Context) error {
		f := r.lockFeed(channel, g)
		defer f.mu.Unlock()
		agent, err := r.agentAt(ctx, f.channel)
		if err == nil {
			err = r.catchUp(ctx, f, agent)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			r.logAndRetry(f, err)
		}
		return nil
	})
}

func (r *Receiver) logAndRetry(f *feed, cause error) {
	if !f.retrying && r.running.Err() == nil {
		r.Log.Warn("messages are waiting in a channel's history; trying again", "channel", f.channel, "error", cause)
	}
	r.retryLater(f)
}

// retryLater waits outside the job queue, which stays open for edits and deletions.
func (r *Receiver) retryLater(f *feed) {
	if f.retrying || r.running.Err() != nil {
		return
	}
	f.retrying = true
	pause, g := f.pauses.NextBackOff(), f.gap
	r.workers.Go(func() {
		if !retry.Sleep(r.running, pause) {
			return
		}
		f.mu.Lock()
		f.retrying = false
		f.mu.Unlock()
		r.enqueueCatchUp(f.channel, g)
	})
}
