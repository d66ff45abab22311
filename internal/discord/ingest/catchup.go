package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// The bounds of one agent's catch-up.
const (
	maxHistoryPages = 50 // in each channel and thread
	maxArchivePages = 10 // in each of the two archives
)

// hurriedPass is how long a new message waits for Discord's answers, once its feed has run out of patience.
const hurriedPass = 2 * time.Second

// A pass is one try at catching a feed up. Its feed is locked.
type pass struct {
	*feed
	agent store.Agent
	// fetching bounds the requests to Discord.
	fetching context.Context
	// isImpatient is set if the pass goes on past a failure. It does so at the cost of the messages' order.
	isImpatient bool
	failure     error
	// incomplete has the channels and threads with something that the pass could not take. Their cursors stop there.
	incomplete    map[string]bool
	failedLookups map[string]error
}

func (r *Receiver) newPass(fetching context.Context, f *feed, agent store.Agent) *pass {
	return &pass{feed: f, agent: agent, fetching: fetching, isImpatient: r.isOutOfPatience(f), incomplete: map[string]bool{}, failedLookups: map[string]error{}}
}

func (r *Receiver) isOutOfPatience(f *feed) bool {
	return !f.failingSince.IsZero() && time.Since(f.failingSince) >= r.Patience
}

// goesOn records a failure, and reports whether the pass may take what follows it. On a full disk nothing would fare better.
func (p *pass) goesOn(err error) bool {
	p.failure, p.isImpatient = cmp.Or(p.failure, err), p.isImpatient && !store.IsFull(err)
	return p.isImpatient
}

// catchUp takes all that a feed has missed, and tries again later if any of it is left. It reports
// whether newer messages may follow.
func (r *Receiver) catchUp(ctx context.Context, p *pass) (mayFollow bool) {
	var checkErr error
	if p.needsQueueCheck { // it does not affect the order, so its failure keeps no message from being stored
		checkErr = r.checkQueued(ctx, p)
		p.needsQueueCheck = checkErr != nil
	}
	r.takeMissed(ctx, p)
	switch {
	case p.failure != nil:
		r.failed(p.feed, p.failure)
	case checkErr != nil:
		r.failed(p.feed, step("check whether waiting messages were edited or deleted", checkErr))
	default:
		r.caughtUp(p.feed)
	}
	return p.failure == nil || p.isImpatient
}

func (r *Receiver) takeMissed(ctx context.Context, p *pass) {
	if p.needsArchiveSearch {
		err := r.ignoreHidden(ctx, p.channel, r.searchArchives(ctx, p))
		if p.needsArchiveSearch = err != nil; err != nil && !p.goesOn(step("list the archived threads", err)) {
			return
		}
	}
	history, skipped, ok := r.readMissed(ctx, p)
	if !ok || !r.submitHistory(ctx, p, history, skipped) {
		return
	}
	for channelID, lastID := range p.unread {
		if p.incomplete[channelID] {
			continue
		}
		if first := skipped[channelID]; first != "" {
			if err := r.reportSkipped(ctx, p.agent, channelID, first); err != nil {
				p.goesOn(err)
				continue
			}
			r.advanceCursor(p.agent, channelID, lastID)
		}
		delete(p.unread, channelID)
	}
}

func isHidden(err error) bool {
	return client.Is(err, discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions)
}

// ignoreHidden drops the error of a channel that is gone or hidden, which must not hold up the others.
func (r *Receiver) ignoreHidden(ctx context.Context, channelID string, err error) error {
	if isHidden(err) {
		r.Log.Warn("cannot look for missed messages: the channel is gone, or the bot lacks View Channel or Read Message History", "channel", channelID)
		if client.Is(err, discordgo.ErrCodeUnknownChannel) {
			return nil
		}
		return r.Core.NotifyAdmins(ctx, "unread:"+time.Now().Format(time.DateOnly)+"/"+channelID, notice.New("⚠️ I may not read %s, "+
			"so whatever was written there while I was away gets no answer. Give the bot View Channel and Read Message History, and send it again.", notice.Channel(channelID)))
	}
	return err
}

// searchArchives adds the archived threads that have unread messages to the feed's.
func (r *Receiver) searchArchives(ctx context.Context, p *pass) error {
	at, err := r.cursorOf(ctx, p.agent, p.channel)
	if err != nil {
		return err
	}
	p.quietSince = cmp.Or(p.quietSince, at)
	if err := r.searchArchive(ctx, p, r.Client.PublicArchive, p.quietSince); err != nil {
		return err
	}
	p.quietSince = ""
	// Private threads are not listed by when they were archived, so any page may have unread messages.
	return r.searchArchive(ctx, p, r.Client.PrivateArchive, "")
}

type archive func(ctx context.Context, channel string, last client.Channel) (client.ArchivePage, error)

// searchArchive stops at a page that has nothing unread and ends before the id quietSince.
func (r *Receiver) searchArchive(ctx context.Context, p *pass, list archive, quietSince string) error {
	var last client.Channel
	for range maxArchivePages {
		page, err := list(p.fetching, p.channel, last)
		if err != nil {
			return err
		}
		unread := false
		for _, last = range page.Threads {
			at, err := r.cursorOf(ctx, p.agent, last.ID)
			if err != nil {
				return err
			}
			if client.CompareIDs(last.LastMessageID, at) > 0 {
				unread = true
				r.Directory.PutChannel(last)
				p.markUnread(last.ID, last.LastMessageID)
			}
		}
		if !page.HasMore || !unread && client.CompareIDs(client.IDAt(last.Thread.ArchivedAt), quietSince) < 0 {
			return nil
		}
	}
	r.Log.Warn("too many archived threads; the older ones were not searched for missed messages", "agent", p.agent.Name)
	return nil
}

// readMissed returns the missed messages, the oldest first. For each channel that has too much, skipped
// has the id of the first message left out.
func (r *Receiver) readMissed(ctx context.Context, p *pass) (history []client.Message, skipped map[string]string, ok bool) {
	// Anything newer comes from the gateway, which keeps the order across threads.
	var newestMissed string
	for _, lastID := range p.unread {
		newestMissed = client.Newest(newestMissed, lastID)
	}
	skipped = map[string]string{}
	for channelID, lastID := range p.unread {
		after, err := r.cursorOf(ctx, p.agent, channelID)
		for pages := 0; err == nil && client.CompareIDs(lastID, after) > 0; pages++ {
			var page []client.Message
			page, err = r.Client.MessagesAfter(p.fetching, channelID, after)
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
		if err := r.ignoreHidden(ctx, channelID, err); err != nil {
			if p.incomplete[channelID] = true; !p.goesOn(step("read the history", err)) {
				return nil, nil, false
			}
		}
	}
	slices.SortFunc(history, func(a, b client.Message) int { return client.CompareIDs(a.ID, b.ID) })
	return history, skipped, true
}

// submitHistory submits messages in order, and reports whether it came to their end.
func (r *Receiver) submitHistory(ctx context.Context, p *pass, history []client.Message, skipped map[string]string) bool {
	notices := r.unstoredNotices(p.feed, history)
	taken, overflowed := 0, map[string]bool{}
	for i, m := range history {
		if err := r.running.Err(); err != nil { // the next start can still fetch the attachments
			p.failure, p.isImpatient = err, false
			return false
		}
		if isFromPerson(m) {
			var err error
			if m.Member, err = r.member(p, m.Author.ID); r.Core.CheckAgent(r.person(m.Author, m.Member), p.agent) == nil && !r.isAside(m) {
				taken++
			}
			if taken > r.MaxBacklog && !overflowed[m.ChannelID] {
				overflowed[m.ChannelID], skipped[m.ChannelID] = true, m.ID
			}
			if overflowed[m.ChannelID] {
				continue
			}
			if err = step("look up a message's author", err); err == nil {
				err = r.submitMissed(ctx, p, m)
			}
			if err == nil {
				r.retractUnstored(ctx, m, notices[m.ID])
			} else if p.incomplete[m.ChannelID] = true; p.goesOn(err) {
				r.notifyUnstored(ctx, p.feed, p.agent, m, err)
			} else {
				r.notifyAllUnstored(ctx, p, history[i:], err)
				return false
			}
		}
		if !overflowed[m.ChannelID] && !p.incomplete[m.ChannelID] {
			r.advanceCursor(p.agent, m.ChannelID, m.ID)
		}
	}
	return true
}

func (r *Receiver) submitMissed(ctx context.Context, p *pass, m client.Message) error {
	channel, err := r.tryChannel(p.fetching, m.ChannelID)
	if err != nil {
		return step("look up a thread", err)
	}
	return r.submit(ctx, p.agent, channel, m)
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
		switch agent, err := r.agentAt(ctx, f.channel); {
		case err == nil:
			r.catchUp(ctx, r.newPass(r.fetching, f, agent))
		case errors.Is(err, store.ErrNotFound):
			r.caughtUp(f)
		default:
			r.failed(f, err)
		}
		return nil
	})
}
