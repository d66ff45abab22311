package client

import (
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

	Content     string                       `json:"content"`
	Mentions    []Mention                    `json:"mentions"`
	Rows        []Row                        `json:"components"`
	Embeds      []Embed                      `json:"embeds"`
	Attachments []Attachment                 `json:"attachments"`
	Reactions   []discordgo.MessageReactions `json:"reactions"`
	Stickers    []discordgo.StickerItem      `json:"sticker_items"`
	Poll        *Poll                        `json:"poll"`
	// Command is the one that a bot answers with this message.
	Command struct {
		Name string
		User discordgo.User
	} `json:"interaction"`
	Activity    *struct{}             `json:"activity"`
	Application struct{ Name string } `json:"application"`
	Theme       *struct{}             `json:"shared_client_theme"`

	Reference discordgo.MessageReference `json:"message_reference"`
	// Referenced is what a reply answers. It is nil if that is gone, or Discord did not look.
	Referenced *Message `json:"referenced_message"`
	// Forwards have no id and no author.
	Forwards []struct {
		Message Message `json:"message"`
	} `json:"message_snapshots"`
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
