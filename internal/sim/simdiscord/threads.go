package simdiscord

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"
)

var archiveDurations = []int{60, 1440, 4320, 10080}

func (ch *channel) threadJSON() json.RawMessage {
	type metadata struct {
		Archived bool      `json:"archived"`
		Changed  time.Time `json:"archive_timestamp"`
		Minutes  int       `json:"auto_archive_duration"`
		Locked   bool      `json:"locked"`
	}
	return with(struct {
		ID            string   `json:"id"`
		Type          int      `json:"type"`
		GuildID       string   `json:"guild_id"`
		Name          string   `json:"name"`
		ParentID      string   `json:"parent_id"`
		OwnerID       string   `json:"owner_id"`
		LastMessageID *string  `json:"last_message_id"`
		Metadata      metadata `json:"thread_metadata"`
		MessageCount  int      `json:"message_count"`
		TotalSent     int      `json:"total_message_sent"`
	}{
		ch.ID, ch.Type, ch.guild.id, ch.Name, ch.ParentID, ch.ownerID, ch.lastMessageID(),
		metadata{ch.Archived, ch.archiveChanged.UTC(), ch.archiveMinutes, ch.Locked}, len(ch.messages), len(ch.messages),
	}, `"flags":0,"member_count":1`)
}

// addThread also posts the system messages that come with a thread. The starter may be nil.
func (s *Server) addThread(parent *channel, starter *message, by *Person, c Channel, archiveMinutes int) *channel {
	c.ID, c.ParentID = s.newID(), parent.ID
	if starter != nil {
		c.ID, c.Type = starter.ID, PublicThread
	}
	thread := &channel{
		Channel: c, guild: parent.guild, parent: parent, ownerID: by.ID,
		archiveMinutes: archiveMinutes, activeAt: s.now(), archiveChanged: s.now(),
	}
	if by == s.bot {
		thread.botJoined = s.now()
	}
	s.channels = append(s.channels, thread)
	s.announce(thread, "CREATE")
	if starter != nil {
		starter.Flags |= flagHasThread
		s.announceMessage("MESSAGE_UPDATE", starter)
		s.post(thread, &message{author: by, Message: Message{Type: typeThreadStarter}, reference: starter})
	} else if c.Type == PublicThread {
		s.post(parent, &message{author: by, Message: Message{Type: typeThreadCreated, Content: c.Name}})
	}
	return thread
}

// joinThread makes the bot a member, as writing in a thread or being mentioned there does.
func (s *Server) joinThread(ch *channel) {
	if ch.isThread() && ch.botJoined.IsZero() && s.botMay(ch.parent, ViewChannel) {
		ch.botJoined = s.now()
		s.broadcast(intentGuilds, "THREAD_CREATE", ch.json())
	}
}

func (s *Server) createThread(c *call) (any, *refusal) {
	var req struct {
		Name           string `json:"name"`
		Type           int    `json:"type"`
		ArchiveMinutes int    `json:"auto_archive_duration"`
	}
	if refused := c.decode(&req); refused != nil {
		return nil, refused
	}
	req.ArchiveMinutes = cmp.Or(req.ArchiveMinutes, 4320)
	needed := CreatePublicThreads
	if c.message == nil && req.Type != PublicThread {
		req.Type, needed = PrivateThread, CreatePrivateThreads
	}
	switch refused := checkThread(req.Name, req.ArchiveMinutes); {
	case refused != nil:
		return nil, refused
	case c.channel.Type != TextChannel:
		return nil, wrongChannelType
	case !s.botMay(c.channel, needed):
		return nil, missingPermissions
	case c.message != nil && s.channelByID(c.message.ID) != nil:
		return nil, threadExists
	}
	return created{s.addThread(c.channel, c.message, s.bot, Channel{Name: req.Name, Type: req.Type}, req.ArchiveMinutes).json()}, nil
}

func checkThread(name string, archiveMinutes int) *refusal {
	f := form{}
	f.text("name", name, 1, 100)
	f.require(slices.Contains(archiveDurations, archiveMinutes), "auto_archive_duration", "Must be 60, 1440, 4320 or 10080.")
	return f.refusal()
}

func (s *Server) editThread(thread *channel, req channelRequest) (any, *refusal) {
	wanted, minutes := thread.Channel, thread.archiveMinutes
	set(&wanted.Name, req.Name)
	set(&wanted.Archived, req.Archived)
	set(&wanted.Locked, req.Locked)
	set(&minutes, req.ArchiveMinutes)
	moderator := s.botMay(thread, ManageThreads)
	onlyReopens := !wanted.Archived && wanted.Name == thread.Name && minutes == thread.archiveMinutes
	switch refused := checkThread(wanted.Name, minutes); {
	case refused != nil:
		return nil, refused
	case thread.Locked && !moderator:
		return nil, threadLocked
	case thread.Archived && wanted.Archived:
		return nil, threadArchived
	case !moderator && (wanted.Locked || !onlyReopens && thread.ownerID != s.bot.ID):
		return nil, missingPermissions
	}
	thread.Name, thread.Locked, thread.archiveMinutes = wanted.Name, wanted.Locked, minutes
	s.setArchived(thread, wanted.Archived)
	return thread.json(), nil
}

func (s *Server) setArchived(thread *channel, archived bool) {
	thread.Archived, thread.archiveChanged, thread.activeAt = archived, s.now(), s.now()
	s.announce(thread, "UPDATE")
}

func (s *Server) archiveIdleThreads() {
	for _, ch := range s.channels {
		if ch.isThread() && !ch.Archived && s.now().Sub(ch.activeAt) >= time.Duration(ch.archiveMinutes)*time.Minute {
			s.setArchived(ch, true)
		}
	}
}

func (s *Server) activeThreads(g *guild) []*channel {
	return s.channelsWhere(func(ch *channel) bool {
		return ch.guild == g && ch.isThread() && !ch.Archived && s.botMay(ch, ViewChannel)
	})
}

func (s *Server) threadList(threads []*channel, hasMore bool) any {
	type member struct {
		Thread string    `json:"id"`
		User   string    `json:"user_id"`
		Joined time.Time `json:"join_timestamp"`
		Flags  int       `json:"flags"`
	}
	members := []member{}
	for _, ch := range threads {
		if !ch.botJoined.IsZero() {
			members = append(members, member{Thread: ch.ID, User: s.bot.ID, Joined: ch.botJoined.UTC()})
		}
	}
	return struct {
		Threads []json.RawMessage `json:"threads"`
		Members []member          `json:"members"`
		HasMore bool              `json:"has_more"`
	}{each(threads, (*channel).json), members, hasMore}
}

func (s *Server) listActiveThreads(c *call) (any, *refusal) {
	return s.threadList(s.activeThreads(c.guild), false), nil
}

func (s *Server) listPublicArchive(c *call) (any, *refusal) {
	f, cursor := form{}, c.URL.Query().Get("before")
	before, err := time.Parse(time.RFC3339, cursor)
	f.require(cursor == "" || err == nil, "before", "Must be an ISO 8601 time.")
	return s.listArchive(c, f,
		func(ch *channel) bool {
			return ch.Type == PublicThread && (cursor == "" || ch.archiveChanged.Before(before))
		},
		func(a, b *channel) int { return b.archiveChanged.Compare(a.archiveChanged) })
}

func (s *Server) listJoinedPrivateArchive(c *call) (any, *refusal) {
	f, cursor := form{}, c.URL.Query().Get("before")
	before, err := strconv.ParseUint(cursor, 10, 64)
	f.require(cursor == "" || err == nil, "before", "Value is not snowflake.")
	return s.listArchive(c, f,
		func(ch *channel) bool {
			return ch.Type == PrivateThread && !ch.botJoined.IsZero() && (cursor == "" || idNumber(ch.ID) < before)
		},
		func(a, b *channel) int { return cmp.Compare(idNumber(b.ID), idNumber(a.ID)) })
}

func (s *Server) listArchive(c *call, f form, keep func(*channel) bool, order func(a, b *channel) int) (any, *refusal) {
	if !s.botMay(c.channel, ReadMessageHistory) {
		return nil, missingAccess
	}
	limit := c.limit(f, 2)
	if refused := f.refusal(); refused != nil {
		return nil, refused
	}
	threads := s.channelsWhere(func(ch *channel) bool { return ch.parent == c.channel && ch.Archived && keep(ch) })
	slices.SortFunc(threads, order)
	return s.threadList(threads[:min(limit, len(threads))], len(threads) > limit), nil
}

// ArchiveThread archives a thread, as a moderator would.
func (s *Server) ArchiveThread(thread string) {
	s.inChannel(thread, func(ch *channel) { s.setArchived(ch, true) })
}

// LockThread archives a thread so that only a moderator can reopen it.
func (s *Server) LockThread(thread string) {
	s.inChannel(thread, func(ch *channel) {
		ch.Locked = true
		s.setArchived(ch, true)
	})
}
