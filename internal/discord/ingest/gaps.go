package ingest

import (
	"context"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// No event reports a thread that was written in and archived during a gap, so the archives of
	// an agent that looks idle are listed too: a few at once, the rest slowly.
	idleBurst = 12
	idleEvery = 5 * time.Second

	maxCachedMembers = 1024
	memberTTL        = time.Minute
)

// A gap is a time in which the bot got no events. Discord never replays them, so they are read from history.
type gap struct {
	// number counts from 1.
	number int
	// lastIDs has the newest message id of each channel and active thread, under the channel's id.
	lastIDs map[string]map[string]string
	members *lru.Cache[string, cachedMember]
	// superseded is closed when the next gap has ended.
	superseded chan struct{}
}

type cachedMember struct {
	member client.Member
	at     time.Time
}

func newGap(number int, guild client.Guild) *gap {
	g := &gap{number: number, lastIDs: map[string]map[string]string{}, members: client.NewCache[cachedMember](maxCachedMembers), superseded: make(chan struct{})}
	for _, channel := range slices.Concat(guild.Channels, guild.Threads) {
		if g.lastIDs[channel.RootID()] == nil {
			g.lastIDs[channel.RootID()] = map[string]string{}
		}
		if channel.LastMessageID != "" {
			g.lastIDs[channel.RootID()][channel.ID] = channel.LastMessageID
		}
	}
	return g
}

// hadChannel reports whether a channel existed in the gap. Even one without a message may have private threads.
func (g *gap) hadChannel(channel string) bool { return g.lastIDs[channel] != nil }

// guildCreated comes with every new session, and after an outage of the server.
func (r *Receiver) guildCreated(guild client.Guild) {
	r.Directory.PutGuild(guild)
	if guildID := r.Directory.GuildID(); guild.Unavailable || (guildID != "" && guildID != guild.ID) {
		return
	}
	r.suspendUnchecked()
	g := newGap(r.gap.Load().number+1, guild)
	close(r.gap.Swap(g).superseded)
	r.workers.Go(func() {
		if r.awaitReady() {
			stuck := orchestrator.Stuck{What: notice.Markdown("Catching up on missed messages")}
			_ = r.keepTrying(r.running, "catchup", stuck, func() error { return r.catchUpAll(r.running, g) }) // it fails only at shutdown
		}
	})
}

// catchUpNewChannels takes what was written in a channel before it was stored as an agent's, as when a kill came between the two.
func (r *Receiver) catchUpNewChannels() {
	for {
		select {
		case channel := <-r.Core.NewChannels():
			r.enqueueCatchUp(channel, r.gap.Load())
		case <-r.running.Done():
			return
		}
	}
}

// catchUpAll catches every agent up. An agent that gets a new message is caught up at once instead.
func (r *Receiver) catchUpAll(ctx context.Context, g *gap) error {
	agents, err := r.Core.Agents(ctx)
	if err != nil {
		return err
	}
	var idle []string
	newest := map[string]string{}
	for _, agent := range agents {
		channel := agent.ChannelID
		for _, lastID := range g.lastIDs[channel] {
			newest[channel] = client.Newest(newest[channel], lastID)
		}
		switch urgent, err := r.hasUnread(ctx, agent, g); {
		case err != nil:
			return err
		case urgent:
			r.enqueueCatchUp(channel, g)
		case g.hadChannel(channel):
			idle = append(idle, channel)
		}
	}
	r.Log.Info("catching up", "agents", len(agents), "idle", len(idle))
	slices.SortFunc(idle, func(a, b string) int { return client.CompareIDs(newest[b], newest[a]) })
	pace := rate.NewLimiter(rate.Every(idleEvery), idleBurst)
	for _, channel := range idle {
		select {
		case <-time.After(pace.Reserve().Delay()):
			r.enqueueCatchUp(channel, g)
		case <-g.superseded:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// hasUnread reports whether an agent has unread messages, or waiting ones that may have changed.
func (r *Receiver) hasUnread(ctx context.Context, agent store.Agent, g *gap) (bool, error) {
	if agent.ChannelID == "" {
		return false, nil
	}
	for channelID, lastID := range g.lastIDs[agent.ChannelID] {
		if at, err := r.cursorOf(ctx, agent, channelID); err != nil || client.CompareIDs(lastID, at) > 0 {
			return true, err
		}
	}
	return r.Unchecked.count(agent) > 0, nil
}

// member returns a user's roles and nickname, which history lacks. One who has left has neither.
// A lookup that has failed is not repeated in the same pass.
func (r *Receiver) member(p *pass, user string) (client.Member, error) {
	if seen, known := p.gap.members.Get(user); known && time.Since(seen.at) < memberTTL {
		return seen.member, nil
	}
	if err := p.failedLookups[user]; err != nil {
		return client.Member{}, err
	}
	member, err := r.Client.Member(p.fetching, r.Directory.GuildID(), user)
	if err := client.Ignore(err, discordgo.ErrCodeUnknownMember, discordgo.ErrCodeUnknownUser); err != nil {
		p.failedLookups[user] = err
		return member, err
	}
	p.gap.members.Add(user, cachedMember{member, time.Now()})
	return member, nil
}
