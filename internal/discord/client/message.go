package client

import (
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

// A Message is one that Discord holds. From history it has no GuildID and no Member.
type Message struct {
	ID        string                 `json:"id"`
	Type      discordgo.MessageType  `json:"type"`
	Flags     discordgo.MessageFlags `json:"flags"`
	ChannelID string                 `json:"channel_id"`
	GuildID   string                 `json:"guild_id"`
	WebhookID string                 `json:"webhook_id"`
	Author    discordgo.User         `json:"author"`
	Member    Member                 `json:"member"`
	Timestamp time.Time              `json:"timestamp"`
	// Edited is zero until the author changes the message.
	Edited time.Time `json:"edited_timestamp"`

	Content     string                        `json:"content"`
	Mentions    []Mention                     `json:"mentions"`
	Rows        []Row                         `json:"components"`
	Embeds      []discordgo.MessageEmbed      `json:"embeds"`
	Attachments []discordgo.MessageAttachment `json:"attachments"`
	Reactions   []discordgo.MessageReactions  `json:"reactions"`
	Stickers    []discordgo.StickerItem       `json:"sticker_items"`
	Poll        *struct {
		Question struct {
			Text string `json:"text"`
		} `json:"question"`
	} `json:"poll"`

	Reference discordgo.MessageReference `json:"message_reference"`
	// Referenced is what a reply answers. It is nil if that is gone, or Discord did not look.
	Referenced *Message `json:"referenced_message"`
	// Forwards have no id and no author.
	Forwards []struct {
		Message Message `json:"message"`
	} `json:"message_snapshots"`
}

// A Row is what we read of a message's components. Other bots' may have any shape.
type Row struct {
	CustomID   string `json:"custom_id"`
	Label      string `json:"label"`
	Content    string `json:"content"`
	Components []Row  `json:"components"`
}

// A Mention is a user whom a message names.
type Mention struct {
	discordgo.User
	Member Member `json:"member"`
}

// IsOrdinary reports whether an account wrote m, rather than Discord, a webhook or a command.
func (m Message) IsOrdinary() bool {
	return (m.Type == discordgo.MessageTypeDefault || m.IsReply()) && m.WebhookID == ""
}

// IsReply reports whether m answers the message in Reference.
func (m Message) IsReply() bool { return m.Type == discordgo.MessageTypeReply }

// IsVoice reports whether m's attachment is a voice message.
func (m Message) IsVoice() bool { return m.Flags&discordgo.MessageFlagsIsVoiceMessage != 0 }

// Text returns m's content or, if it has none, what its embeds and components say.
func (m Message) Text() string {
	if m.Content != "" {
		return m.Content
	}
	var lines []string
	for _, embed := range m.Embeds {
		lines = append(lines, embed.Title, embed.URL, embed.Description)
		for _, field := range embed.Fields {
			lines = append(lines, field.Name+": "+field.Value)
		}
	}
	lines = appendTexts(lines, m.Rows)
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func appendTexts(lines []string, rows []Row) []string {
	for _, row := range rows {
		lines = appendTexts(append(lines, row.Content), row.Components)
	}
	return lines
}
