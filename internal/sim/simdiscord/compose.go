package simdiscord

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const everyone = "everyone"

// messageRequest is the body of every create and edit. Absent fields stay as they are.
type messageRequest struct {
	Content         *string          `json:"content"`
	Embeds          *[]Embed         `json:"embeds"`
	Components      *[]Component     `json:"components"`
	Flags           *int             `json:"flags"`
	AllowedMentions *allowedMentions `json:"allowed_mentions"`
	Attachments     *[]keptFile      `json:"attachments"`
}

type keptFile struct {
	ID json.Number `json:"id"`
}

type allowedMentions struct {
	Parse       []string `json:"parse"`
	Users       []string `json:"users"`
	Roles       []string `json:"roles"`
	RepliedUser bool     `json:"replied_user"`
}

var (
	pingAll        = allowedMentions{Parse: []string{"users", "roles", everyone}, RepliedUser: true}
	pingUsers      = allowedMentions{Parse: []string{"users"}}
	mentionPattern = regexp.MustCompile(`<@([!&]?)(\d+)>|@everyone|@here`)
)

// compose applies a request to a message, or refuses and leaves the message alone.
func (s *Server) compose(ch *channel, target *message, req messageRequest, uploads []File) *refusal {
	m := *target
	f := form{}
	set(&m.Content, req.Content)
	set(&m.Embeds, req.Embeds)
	set(&m.rows, req.Components)
	if req.Attachments != nil {
		m.Files = slices.DeleteFunc(slices.Clone(m.Files), func(file File) bool {
			return !slices.Contains(*req.Attachments, keptFile{json.Number(file.id)})
		})
	}
	m.Files = slices.Concat(m.Files, uploads)
	m.Flags &^= flagLoading
	if req.Flags != nil {
		settable := flagSuppressEmbeds
		if m.ID == "" {
			settable |= flagSilent
			if m.interaction != nil {
				settable |= flagEphemeral
			}
		}
		m.Flags = m.Flags&^settable | *req.Flags&settable
	}
	allowed := pingAll
	if m.interaction != nil {
		allowed = pingUsers
	}
	set(&allowed, req.AllowedMentions)

	f.text("content", m.Content, 0, 2000)
	f.count("files", len(m.Files), 0, 10)
	f.embeds(m.Embeds)
	f.rows(m.rows)
	f.allowedMentions(allowed)
	if refused := f.refusal(); refused != nil {
		return refused
	}
	m.Content = strings.TrimSpace(m.Content)
	if m.Content == "" && len(m.Files)+len(m.Embeds)+len(m.rows) == 0 {
		return emptyMessage
	}
	s.ping(ch, &m, allowed)
	*target = m
	return nil
}

func (f form) allowedMentions(allowed allowedMentions) {
	for _, kind := range allowed.Parse {
		f.require(slices.Contains(pingAll.Parse, kind), "allowed_mentions.parse", "Unknown kind of mention.")
		f.require((kind != "users" || len(allowed.Users) == 0) && (kind != "roles" || len(allowed.Roles) == 0),
			"allowed_mentions", "parse and a list of the same kind are mutually exclusive.")
	}
	f.count("allowed_mentions.users", len(allowed.Users), 0, 100)
	f.count("allowed_mentions.roles", len(allowed.Roles), 0, 100)
}

// ping reads the mentions afresh, as Discord does on every create and edit.
func (s *Server) ping(ch *channel, m *message, allowed allowedMentions) {
	m.mentions = nil
	add := func(id string) {
		m.mentions, m.Pinged = appendNew(m.mentions, id), appendNew(m.Pinged, id)
	}
	for _, match := range mentionPattern.FindAllStringSubmatch(m.Content, -1) {
		id, kind, listed := match[2], "users", allowed.Users
		if id == "" {
			id, kind, listed = everyone, everyone, nil
		} else if match[1] == "&" {
			kind, listed = "roles", allowed.Roles
			if r := ch.guild.role(id); m.author == s.bot && (r == nil || !r.Mentionable && !s.botMay(ch, MentionEveryone)) {
				continue
			}
		}
		if slices.Contains(allowed.Parse, kind) || slices.Contains(listed, id) {
			add(id)
		}
	}
	if m.Type == typeReply && allowed.RepliedUser && !m.pingIsOff {
		add(m.reference.AuthorID)
	}
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
