package simdiscord

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"
)

const (
	typeReply         = 19
	typeThreadCreated = 18
	typeCommandReply  = 20
	typeThreadStarter = 21

	flagSuppressEmbeds = 1 << 2
	flagHasThread      = 1 << 5
	flagEphemeral      = 1 << 6
	flagLoading        = 1 << 7
	flagSilent         = 1 << 12
	flagVoice          = 1 << 13
	flagForward        = 1 << 14
	flagComponentsV2   = 1 << 15
)

// Message is a snapshot of a message.
type Message struct {
	ID, ChannelID    string
	AuthorID, Author string
	FromBot          bool // written by the bot under test
	Type, Flags      int
	Ephemeral        bool
	Content          string
	ReplyTo          string // a message id
	Files            []File
	Embeds           []Embed
	Buttons, Selects []Component
	Reactions        []string // the bot's, oldest first
	Pinged           []string // user and role ids, or "everyone", over the create and every edit
	Created          time.Time
	Original         string // the content it was created with
	Edits            []Edit
}

// Edit is one change of a message.
type Edit struct {
	At      time.Time
	Content string
}

type message struct {
	Message
	channel     *channel
	author      *Person
	reference   *message
	forwarded   *message
	rows        []Component
	mentions    []string
	pingIsOff   bool
	nonce       json.RawMessage
	interaction *Interaction
	webhookID   string
	extra       string                     // constant JSON fields, for stickers and polls
	fields      map[string]json.RawMessage // see Fields
	deleted     bool
}

func (m *message) ephemeral() bool { return m.Flags&flagEphemeral != 0 }

func (m *message) snapshot() Message {
	out := m.Message
	out.Ephemeral = m.ephemeral()
	out.Files, out.Embeds, out.Edits = slices.Clone(m.Files), slices.Clone(m.Embeds), slices.Clone(m.Edits)
	out.Reactions, out.Pinged = slices.Clone(m.Reactions), slices.Clone(m.Pinged)
	for _, c := range leaves(m.rows) {
		if c.Type == componentButton {
			out.Buttons = append(out.Buttons, c)
		} else if c.isSelect() {
			out.Selects = append(out.Selects, c)
		}
	}
	return out
}

func (ch *channel) message(id string) *message {
	return find(ch.messages, func(m *message) bool { return m.ID == id })
}

func (ch *channel) history() []*message {
	return slices.DeleteFunc(slices.Clone(ch.messages), (*message).ephemeral)
}

func (s *Server) post(ch *channel, m *message) {
	m.ID, m.ChannelID, m.channel = s.newID(), ch.ID, ch
	m.AuthorID, m.Author, m.FromBot = m.author.ID, m.author.Name, m.author == s.bot
	m.Created, m.Original = s.now(), m.Content
	if m.Type == typeReply {
		m.ReplyTo = m.reference.ID
	}
	s.storeFiles(m)
	if ch.Archived {
		s.setArchived(ch, false)
	}
	if m.FromBot || slices.Contains(m.Pinged, s.bot.ID) {
		s.joinThread(ch)
	}
	ch.activeAt = s.now()
	ch.messages = append(ch.messages, m)
	s.announceMessage("MESSAGE_CREATE", m)
}

func (s *Server) recordEdit(m *message) {
	m.Edits = append(m.Edits, Edit{s.now(), m.Content})
	s.storeFiles(m)
	s.announceMessage("MESSAGE_UPDATE", m)
}

func (s *Server) removeMessage(m *message) {
	ch := m.channel
	m.deleted = true
	ch.messages = slices.DeleteFunc(ch.messages, func(other *message) bool { return other == m })
	if !m.ephemeral() {
		s.broadcastIn(ch, intentMessages, "MESSAGE_DELETE", identified{ID: m.ID, ChannelID: ch.ID, GuildID: ch.guild.id})
	}
}

func (s *Server) announceMessage(event string, m *message) {
	if m.ephemeral() || !s.botMay(m.channel, ViewChannel) {
		return
	}
	for _, session := range s.sessionsWith(intentMessages) {
		w := s.messageJSON(m, session.intents&intentMessageContent != 0)
		w.GuildID, w.Nonce = m.channel.guild.id, m.nonce
		if m.webhookID == "" {
			w.Member = m.author.memberJSON(m.channel.guild, nil)
		}
		s.dispatch(session, event, w)
	}
}

type wireContent struct {
	Type         int               `json:"type"`
	Content      string            `json:"content"`
	Mentions     []json.RawMessage `json:"mentions"`
	MentionRoles []string          `json:"mention_roles"`
	Attachments  []json.RawMessage `json:"attachments"`
	Embeds       []Embed           `json:"embeds"`
	Components   []Component       `json:"components"`
	Timestamp    time.Time         `json:"timestamp"`
	Edited       *time.Time        `json:"edited_timestamp"`
	Flags        int               `json:"flags"`
	fields       map[string]json.RawMessage
}

type wireReference struct {
	Type      int    `json:"type"`
	MessageID string `json:"message_id"`
	ChannelID string `json:"channel_id"`
	GuildID   string `json:"guild_id,omitempty"`
}

// replacing returns encoded with the fields that a test has given.
func (w wireContent) replacing(encoded json.RawMessage) json.RawMessage {
	if w.fields == nil {
		return encoded
	}
	var all map[string]json.RawMessage
	_ = json.Unmarshal(encoded, &all)
	maps.Copy(all, w.fields)
	return marshal(all)
}

type wireSnapshot struct {
	Message json.RawMessage `json:"message"`
}

type wireMessage struct {
	wireContent
	ID              string            `json:"id"`
	ChannelID       string            `json:"channel_id"`
	GuildID         string            `json:"guild_id,omitempty"`
	Author          json.RawMessage   `json:"author"`
	Member          json.RawMessage   `json:"member,omitempty"`
	MentionEveryone bool              `json:"mention_everyone"`
	Nonce           json.RawMessage   `json:"nonce,omitempty"`
	WebhookID       string            `json:"webhook_id,omitempty"`
	Reactions       []json.RawMessage `json:"reactions,omitempty"`
	Reference       *wireReference    `json:"message_reference,omitempty"`
	Referenced      json.RawMessage   `json:"referenced_message,omitempty"`
	Snapshots       []wireSnapshot    `json:"message_snapshots,omitempty"`
	Thread          json.RawMessage   `json:"thread,omitempty"`
	extra           string
}

func (w wireMessage) MarshalJSON() ([]byte, error) {
	type fields wireMessage
	return w.replacing(with(fields(w), `"pinned":false,"tts":false`+w.extra)), nil
}

func (s *Server) contentJSON(m *message, readable bool) wireContent {
	w := wireContent{
		Type: m.Type, Flags: m.Flags, Timestamp: m.Created.UTC(), MentionRoles: []string{},
		Mentions: []json.RawMessage{}, Attachments: []json.RawMessage{}, Embeds: []Embed{}, Components: []Component{},
	}
	if readable {
		w.Content, w.Embeds, w.Components = m.Content, orEmpty(m.Embeds), orEmpty(m.rows)
		w.Attachments = each(m.Files, s.attachmentJSON)
		w.fields = m.fields
	}
	if len(m.Edits) > 0 {
		w.Edited = new(m.Edits[len(m.Edits)-1].At.UTC())
	}
	for _, id := range m.mentions {
		if p := s.people[id]; p != nil {
			w.Mentions = append(w.Mentions, p.userJSON())
		} else if id != everyone {
			w.MentionRoles = append(w.MentionRoles, id)
		}
	}
	return w
}

func (s *Server) flatMessageJSON(m *message, contentIntent bool) wireMessage {
	readable := contentIntent || m.FromBot || slices.Contains(m.mentions, s.bot.ID)
	w := wireMessage{
		wireContent: s.contentJSON(m, readable), ID: m.ID, ChannelID: m.ChannelID, Author: m.author.userJSON(),
		MentionEveryone: slices.Contains(m.mentions, everyone), WebhookID: m.webhookID,
		Reactions: each(m.Reactions, reactionJSON), extra: m.extra,
	}
	if target := cmp.Or(m.reference, m.forwarded); target != nil {
		w.Reference = &wireReference{MessageID: target.ID, ChannelID: target.ChannelID, GuildID: target.channel.guild.id}
	}
	if m.forwarded != nil {
		w.Reference.Type = 1
		content := s.contentJSON(m.forwarded, readable)
		w.Snapshots = []wireSnapshot{{content.replacing(marshal(content))}}
	}
	if thread := s.channelByID(m.ID); thread != nil {
		w.Thread = thread.json()
	}
	return w
}

func (s *Server) messageJSON(m *message, contentIntent bool) wireMessage {
	w := s.flatMessageJSON(m, contentIntent)
	if m.reference != nil {
		w.Referenced = json.RawMessage("null")
		if !m.reference.deleted {
			w.Referenced = marshal(s.flatMessageJSON(m.reference, contentIntent))
		}
	}
	return w
}

// restMessage has no guild_id, member or nonce.
func (s *Server) restMessage(m *message) wireMessage {
	return s.messageJSON(m, !s.opts.NoMessageContent)
}

func reactionJSON(emoji string) json.RawMessage {
	return with(struct {
		Emoji json.RawMessage `json:"emoji"`
	}{emojiJSON(emoji)}, `"count":1,"count_details":{"burst":0,"normal":1},"burst_colors":[],"me_burst":false,"me":true`)
}

func emojiJSON(emoji string) json.RawMessage {
	return with(struct {
		Name string `json:"name"`
	}{emoji}, `"id":null`)
}

// Messages lists a channel's messages, oldest first and ephemeral ones included.
func (s *Server) Messages(channelName string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ch := s.channelByIDOrName(channelName); ch != nil {
		return each(ch.messages, (*message).snapshot)
	}
	return nil
}

// BotMessages lists those of [Server.Messages] that the bot wrote.
func (s *Server) BotMessages(channelName string) []Message {
	return slices.DeleteFunc(s.Messages(channelName), func(m Message) bool { return !m.FromBot })
}

// Message gives a message as it is now, or the zero value if it is gone.
func (s *Server) Message(id string) Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.messageByID(id); m != nil {
		return m.snapshot()
	}
	return Message{}
}

func (s *Server) messageByID(id string) *message {
	for _, ch := range s.channels {
		if m := ch.message(id); m != nil {
			return m
		}
	}
	return nil
}
