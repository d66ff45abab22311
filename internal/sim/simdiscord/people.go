package simdiscord

import (
	"encoding/json"
	"slices"
	"time"
	"unicode/utf8"
)

// Person is a member of the guild. People may post anywhere, as in a channel that somebody has opened to them;
// [Person.CanSee] tells what Discord would show them. Only the bot is held to its permissions.
type Person struct {
	ID, Name string

	server    *Server
	roles     []string
	isBot     bool
	isWebhook bool
}

func (s *Server) newPerson(name string) *Person {
	p := &Person{ID: s.newID(), Name: name, server: s}
	s.people[p.ID] = p
	return p
}

// Owner owns the guilds and the application.
func (s *Server) Owner() *Person { return s.owner }

// Bot is the bot as a member of the guild.
func (s *Server) Bot() *Person { return s.bot }

// AddMember adds a person who has the given role ids.
func (s *Server) AddMember(name string, roles ...string) *Person {
	s.mu.Lock()
	defer s.unlockChanged()
	p := s.newPerson(name)
	p.roles = slices.Clone(roles)
	return p
}

// AddBot adds another bot.
func (s *Server) AddBot(name string) *Person {
	s.mu.Lock()
	defer s.unlockChanged()
	p := s.newPerson(name)
	p.isBot = true
	return p
}

// AddWebhook adds an author that is no member.
func (s *Server) AddWebhook(name string) *Person {
	s.mu.Lock()
	defer s.unlockChanged()
	return &Person{ID: s.newID(), Name: name, server: s, isBot: true, isWebhook: true}
}

// SetRoles replaces the person's roles. A bot without the members intent is told only of its own.
func (p *Person) SetRoles(roles ...string) {
	s := p.server
	s.mu.Lock()
	defer s.unlockChanged()
	p.roles = slices.Clone(roles)
	if p == s.bot {
		s.broadcast(intentGuilds, "GUILD_MEMBER_UPDATE", with(p.memberJSON(s.home, p.userJSON()), `"guild_id":"`+s.home.id+`"`))
	}
}

// Leave takes the person out of the guild. Their messages stay.
func (p *Person) Leave() {
	p.server.mu.Lock()
	defer p.server.unlockChanged()
	delete(p.server.people, p.ID)
}

// Mention is the markup that mentions the person.
func (p *Person) Mention() string { return "<@" + p.ID + ">" }

// SayOption shapes a message.
type SayOption func(*Server, *message)

// WithFiles attaches files.
func WithFiles(files ...File) SayOption {
	return func(_ *Server, m *message) {
		for _, f := range files {
			m.Files = append(m.Files, File{Name: f.Name, ContentType: f.ContentType, Data: f.Data, AltText: f.AltText})
		}
	}
}

// ReplyTo makes the message a reply.
func ReplyTo(original Message) SayOption {
	return func(s *Server, m *message) {
		if m.reference = s.mustFindMessage(original); m.reference != nil {
			m.Type = typeReply
		}
	}
}

// ReplyWithoutPing makes the message a reply whose author has turned its ping off.
func ReplyWithoutPing(original Message) SayOption {
	return func(s *Server, m *message) {
		ReplyTo(original)(s, m)
		m.pingIsOff = true
	}
}

// Forward makes the message a forward. Real ones have no text of their own.
func Forward(original Message) SayOption {
	return func(s *Server, m *message) {
		if found := s.mustFindMessage(original); found != nil {
			m.forwarded, m.Flags = new(*found), m.Flags|flagForward
		}
	}
}

// Voice makes the message a voice message.
func Voice(audio []byte, length time.Duration) SayOption {
	return func(_ *Server, m *message) {
		m.Flags |= flagVoice
		m.Files = []File{{Name: "voice-message.ogg", ContentType: "audio/ogg", Data: audio, seconds: length.Seconds()}}
	}
}

// Sticker adds a sticker.
func Sticker(name string) SayOption {
	return func(s *Server, m *message) {
		m.extra += `,"sticker_items":[{"id":"` + s.newID() + `","format_type":1,"name":` + string(marshal(name)) + `}]`
	}
}

// Poll adds a poll with the answers Yes and No.
func Poll(question string) SayOption {
	return func(s *Server, m *message) {
		m.extra += `,"poll":{"question":{"text":` + string(marshal(question)) + `},"allow_multiselect":false,"layout_type":1,
			"answers":[{"answer_id":1,"poll_media":{"text":"Yes"}},{"answer_id":2,"poll_media":{"text":"No"}}],
			"expiry":` + string(marshal(s.now().Add(24*time.Hour))) + `,"results":{"answer_counts":[],"is_finalized":false}}`
	}
}

// System gives the message a system type, such as 6 for a pin or 7 for a join.
func System(messageType int) SayOption {
	return func(_ *Server, m *message) { m.Type = messageType }
}

// ComponentsV2 moves the text into a container, as newer bots send it.
func ComponentsV2() SayOption {
	return func(_ *Server, m *message) {
		text := Component{Type: componentText, ID: 2, Content: m.Content}
		m.rows = []Component{{Type: componentContainer, ID: 1, Components: []Component{text}}}
		m.Content, m.Flags = "", m.Flags|flagComponentsV2
	}
}

// AsEmbed moves the text into an embed with this title, as older bots send it.
func AsEmbed(title string) SayOption {
	return func(_ *Server, m *message) {
		m.Embeds, m.Content = []Embed{{Type: "rich", Title: title, Description: m.Content}}, ""
	}
}

// Fields gives the message the fields of a JSON object as Discord would send them, such as embeds with pictures.
// They replace those of the same name.
func Fields(object string) SayOption {
	return func(s *Server, m *message) {
		if err := json.Unmarshal([]byte(object), &m.fields); err != nil {
			s.violate("the fields of a message: %v", err)
		}
	}
}

// Host puts a file on Discord's host for files, and returns its link.
func (s *Server) Host(f File) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.id = s.newID()
	s.files[f.id] = f
	var hosted struct{ URL string }
	_ = json.Unmarshal(s.attachmentJSON(f), &hosted)
	return hosted.URL
}

// Say posts a message. Mentions are read from the text. Beyond 4000 characters the text becomes message.txt.
func (p *Person) Say(channelName, text string, options ...SayOption) (said Message) {
	s := p.server
	s.inChannel(channelName, func(ch *channel) {
		m := &message{author: p, Message: Message{Content: text}}
		if p.isWebhook {
			m.webhookID = p.ID
		}
		if utf8.RuneCountInString(text) > 4000 {
			m.Content = ""
			m.Files = []File{{Name: "message.txt", ContentType: "text/plain; charset=utf-8", Data: []byte(text)}}
		}
		for _, option := range options {
			option(s, m)
		}
		s.ping(ch, m, pingAll)
		s.post(ch, m)
		said = m.snapshot()
	})
	return said
}

// DM sends the bot a direct message, which only a session with that intent receives.
func (p *Person) DM(text string) {
	s := p.server
	s.mu.Lock()
	defer s.unlockChanged()
	m := &message{author: p, Message: Message{ID: s.newID(), ChannelID: s.newID(), Content: text, Created: s.now()}}
	s.broadcast(intentDirectMessages, "MESSAGE_CREATE", s.messageJSON(m, true))
}

// Edit changes the text of the person's own message.
func (p *Person) Edit(own Message, text string) {
	s := p.server
	s.onMessage(own, func(m *message) {
		if m.author != p {
			s.violate("%s cannot edit a message of %s", p.Name, m.Author)
			return
		}
		m.Content = text
		s.ping(m.channel, m, pingAll)
		s.recordEdit(m)
	})
}

// ChangeFiles removes a file from the person's own message, by its name, and adds others. The message does not show as edited.
func (p *Person) ChangeFiles(own Message, removed string, added ...File) {
	s := p.server
	s.onMessage(own, func(m *message) {
		m.Files = append(slices.DeleteFunc(m.Files, func(f File) bool { return f.Name == removed }), added...)
		s.storeFiles(m)
		s.announceMessage("MESSAGE_UPDATE", m)
	})
}

// Delete deletes anyone's message.
func (p *Person) Delete(m Message) { p.server.onMessage(m, p.server.removeMessage) }

// Purge deletes messages of one channel in bulk, as a moderation bot would.
func (s *Server) Purge(targets ...Message) {
	s.inChannel(targets[0].ChannelID, func(ch *channel) {
		var ids []string
		for _, target := range targets {
			if m := s.mustFindMessage(target); m != nil {
				m.deleted, ids = true, append(ids, m.ID)
			}
		}
		ch.messages = slices.DeleteFunc(ch.messages, func(m *message) bool { return m.deleted })
		s.broadcastIn(ch, intentMessages, "MESSAGE_DELETE_BULK", struct {
			IDs       []string `json:"ids"`
			ChannelID string   `json:"channel_id"`
			GuildID   string   `json:"guild_id"`
		}{ids, ch.ID, ch.guild.id})
	})
}

// Type shows the person as typing.
func (p *Person) Type(channelName string) {
	p.server.inChannel(channelName, func(ch *channel) { p.server.announceTyping(ch, p) })
}

// StartThread opens a public thread that stands alone.
func (p *Person) StartThread(channelName, name string) Channel {
	return p.startThread(channelName, Channel{Name: name, Type: PublicThread})
}

// StartPrivateThread opens a thread that is hidden from the bot until it is mentioned there.
func (p *Person) StartPrivateThread(channelName, name string) Channel {
	return p.startThread(channelName, Channel{Name: name, Type: PrivateThread})
}

func (p *Person) startThread(channelName string, wanted Channel) (thread Channel) {
	p.server.inChannel(channelName, func(ch *channel) {
		thread = p.server.addThread(ch, nil, p, wanted, 4320).snapshot()
	})
	return thread
}

// StartThreadFrom opens a thread on a message.
func (p *Person) StartThreadFrom(starter Message, name string) (thread Channel) {
	p.server.onMessage(starter, func(m *message) {
		thread = p.server.addThread(m.channel, m, p, Channel{Name: name}, 4320).snapshot()
	})
	return thread
}

// Unfurl adds a link preview, which updates a message that nobody edited.
func (s *Server) Unfurl(target Message, url string) {
	s.onMessage(target, func(m *message) {
		m.Embeds = append(m.Embeds, Embed{Type: "link", URL: url})
		s.announceMessage("MESSAGE_UPDATE", m)
	})
}

func (s *Server) onMessage(target Message, change func(*message)) {
	s.mu.Lock()
	defer s.unlockChanged()
	if m := s.mustFindMessage(target); m != nil {
		change(m)
	}
}

func (s *Server) mustFindMessage(target Message) *message {
	m := s.messageByID(target.ID)
	if m == nil {
		s.violate("there is no message %q", target.ID)
	}
	return m
}
