package ingest

import (
	"context"
	"slices"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
)

// dispatch runs on the gateway's goroutine, so it only updates the directory and queues work.
func (r *Receiver) dispatch(event discordgo.Event) {
	var err error
	switch event.Type {
	case "READY":
		err = client.Decode(event, func(ready struct{ Guilds []client.Guild }) { r.Directory.SetGuilds(ready.Guilds) })
	case "GUILD_CREATE":
		err = client.Decode(event, r.guildCreated)
	case "GUILD_UPDATE":
		err = client.Decode(event, r.Directory.PutGuild)
	case "GUILD_DELETE":
		err = client.Decode(event, r.Directory.RemoveGuild)
	case "GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE":
		err = client.Decode(event, func(changed struct{ Role discordgo.Role }) { r.Directory.PutRole(changed.Role) })
	case "CHANNEL_UPDATE":
		err = client.Decode(event, r.channelUpdated)
	case "CHANNEL_CREATE", "THREAD_CREATE", "THREAD_UPDATE":
		err = client.Decode(event, r.Directory.PutChannel)
	case "CHANNEL_DELETE":
		err = client.Decode(event, r.channelDeleted)
	case "THREAD_DELETE":
		err = client.Decode(event, func(thread client.Channel) {
			r.enqueue(thread.ID, "a deleted thread's messages were not cancelled", func(ctx context.Context) error { return r.Core.CancelInChannel(ctx, thread.ID) })
		})
	case "MESSAGE_CREATE":
		err = client.Decode(event, r.messageCreated)
	case "TYPING_START":
		err = client.Decode(event, r.typingStarted)
	case "MESSAGE_UPDATE":
		err = client.Decode(event, r.messageUpdated)
	case "MESSAGE_DELETE", "MESSAGE_DELETE_BULK":
		err = client.Decode(event, r.messagesDeleted)
	case "INTERACTION_CREATE":
		err = client.Decode(event, func(i client.Interaction) { r.workers.Go(func() { r.interactionCreated(i) }) })
	}
	if err != nil {
		r.Log.Error("cannot read an event from Discord", "event", event.Type, "error", err)
	}
	switch event.Type {
	// The owner may be another, or the bot may have gained Manage Roles. Member updates are only about the bot.
	case "GUILD_CREATE", "GUILD_UPDATE", "GUILD_ROLE_UPDATE", "GUILD_MEMBER_UPDATE":
		r.Core.ReadersChanged()
	}
}

func (r *Receiver) channelUpdated(channel client.Channel) {
	before, _ := r.Directory.Channels.Get(channel.ID)
	r.Directory.PutChannel(channel)
	if !slices.Equal(before.Overwrites, channel.Overwrites) {
		r.Core.ReadersChanged()
	}
}

func (r *Receiver) isInServer(m client.Message) bool {
	guildID := r.Directory.GuildID()
	return m.GuildID != "" && (guildID == "" || m.GuildID == guildID)
}

func isFromPerson(m client.Message) bool { return !m.Author.Bot && m.IsOrdinary() }

// messageCreated passes on the bot's own messages too, which move the cursor.
func (r *Receiver) messageCreated(m client.Message) {
	if g := r.gap.Load(); r.isInServer(m) {
		r.enqueue(m.ChannelID, "a message was not taken", func(ctx context.Context) error { return r.receive(ctx, g, m) })
	}
}

type typing struct {
	ChannelID string        `json:"channel_id"`
	GuildID   string        `json:"guild_id"`
	Member    client.Member `json:"member"`
}

// typingStarted skips the job queue: it is only a hint, and must never make a message wait.
func (r *Receiver) typingStarted(t typing) {
	if t.Member.User.Bot || t.GuildID == "" || t.GuildID != r.Directory.GuildID() {
		return
	}
	r.workers.Go(func() {
		channel, err := r.tryChannel(r.running, t.ChannelID)
		if err != nil {
			return
		}
		if agent, err := r.Core.AgentAt(r.running, channel.RootID()); err == nil {
			r.Core.Prewarm(r.running, r.person(t.Member.User, t.Member), agent, t.ChannelID)
		}
	})
}

// messageUpdated is also called for link previews and pins. On a message that was edited earlier they
// look like edits, but bring the text that the orchestrator has already. Removing an attachment may not count as an edit.
func (r *Receiver) messageUpdated(m client.Message) {
	if m.Author.ID == "" { // only part of a message
		return
	}
	r.openings.Remove(m.ID)
	if r.isInServer(m) && isFromPerson(m) {
		r.enqueueChange(m.ChannelID, "an edit was not followed", func(ctx context.Context) error { return r.followUpdate(ctx, m) })
	}
}

// A deletion has ID or IDs.
type deletion struct {
	ID        string   `json:"id"`
	IDs       []string `json:"ids"`
	ChannelID string   `json:"channel_id"`
}

func (r *Receiver) messagesDeleted(d deletion) {
	if d.ID != "" {
		d.IDs = []string{d.ID}
	}
	for _, id := range d.IDs {
		r.openings.Remove(id)
	}
	r.enqueueChange(d.ChannelID, "a deleted message was not withdrawn", func(ctx context.Context) error { return r.cancelDeleted(ctx, d.IDs) })
}

func (r *Receiver) channelDeleted(channel client.Channel) {
	r.enqueue(channel.ID, "a deleted channel was not dealt with", func(storing context.Context) error {
		r.feeds.Delete(channel.ID)
		r.Core.ClearStuck(stuckKey(channel.ID))
		err := retryBriefly(storing, func() error { return r.OnChannelDeleted(storing, channel.ID) })
		if err != nil || !r.isManagement(channel.ID) {
			return err
		}
		return r.OnManagementDeleted(r.running)
	})
}

func (r *Receiver) interactionCreated(i client.Interaction) {
	select {
	case <-r.Joined:
		if i.GuildID == r.Directory.GuildID() {
			r.OnInteraction(r.running, i, r.person(i.Member.User, i.Member))
		}
	case <-r.running.Done():
	}
}
