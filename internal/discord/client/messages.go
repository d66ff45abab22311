package client

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/bwmarrin/discordgo"
)

const (
	// MessageLimit is the most characters that a message may have.
	MessageLimit = 2000
	// HistoryPage is the most messages that MessagesAfter returns.
	HistoryPage = 100
)

// A Draft is what a message shall show. Whatever it says, it previews no link.
type Draft struct {
	Content string
	Files   []File
	Rows    []discordgo.MessageComponent
	// Users and Roles are the only ones that Content can ping, and only in CreateMessage.
	Users, Roles []string
}

// A File is uploaded with a message.
type File struct {
	Name string
	Data []byte
}

// messageBody is made only by Draft.body, so no request can forget allowed_mentions.
type messageBody struct {
	Content         string                           `json:"content"`
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags"`
	Attachments     []attachment                     `json:"attachments,omitempty"`
	Components      []discordgo.MessageComponent     `json:"components"`
	Nonce           string                           `json:"nonce,omitempty"`
	EnforceNonce    bool                             `json:"enforce_nonce,omitempty"`
	Reference       *discordgo.MessageReference      `json:"message_reference,omitempty"`

	uploads []*discordgo.File
}

type attachment struct {
	ID       string `json:"id"`
	Filename string `json:"filename"`
}

func (d Draft) body(flags discordgo.MessageFlags) messageBody {
	body := messageBody{Content: d.Content, Flags: flags | discordgo.MessageFlagsSuppressEmbeds, Components: append([]discordgo.MessageComponent{}, d.Rows...)}
	body.AllowedMentions.Parse = []discordgo.AllowedMentionType{} // null would mean the defaults
	for i, file := range d.Files {
		body.Attachments = append(body.Attachments, attachment{ID: strconv.Itoa(i), Filename: file.Name})
		body.uploads = append(body.uploads, &discordgo.File{Name: file.Name, Reader: bytes.NewReader(file.Data)})
	}
	return body
}

// CreateMessage posts a message, as a reply if replyTo is not empty. For a few minutes,
// repeating a nonce returns the first message unchanged.
func (c *Client) CreateMessage(ctx context.Context, channel, replyTo, nonce string, draft Draft) (Message, error) {
	body := draft.body(0)
	body.Nonce, body.EnforceNonce = nonce, true
	body.AllowedMentions.Users, body.AllowedMentions.Roles = draft.Users, draft.Roles
	if replyTo != "" {
		body.Reference = &discordgo.MessageReference{MessageID: replyTo, FailIfNotExists: new(false)}
	}
	return call[Message](ctx, c, http.MethodPost, "/channels/"+channel+"/messages", body)
}

// Message returns one message.
func (c *Client) Message(ctx context.Context, channel, message string) (Message, error) {
	return call[Message](ctx, c, http.MethodGet, messagePath(channel, message), nil)
}

// EditMessage replaces a message's text and components. Its files stay unless the draft has others.
func (c *Client) EditMessage(ctx context.Context, channel, message string, draft Draft) error {
	return c.send(ctx, http.MethodPatch, messagePath(channel, message), draft.body(0))
}

// DeleteMessage deletes a message.
func (c *Client) DeleteMessage(ctx context.Context, channel, message string) error {
	return c.send(ctx, http.MethodDelete, messagePath(channel, message), nil)
}

// MessagesAfter returns the page of history that follows an id, the oldest first.
func (c *Client) MessagesAfter(ctx context.Context, channel, after string) ([]Message, error) {
	query := url.Values{"after": {after}, "limit": {strconv.Itoa(HistoryPage)}}
	page, err := call[[]Message](ctx, c, http.MethodGet, "/channels/"+channel+"/messages?"+query.Encode(), nil)
	slices.SortFunc(page, func(a, b Message) int { return CompareIDs(a.ID, b.ID) })
	return page, err
}

// MessagesFrom returns the page of history that begins with a message, or with the next if that is deleted.
// It is never empty: if there is no such page, the error says that the message is unknown.
func (c *Client) MessagesFrom(ctx context.Context, channel, message string) ([]Message, error) {
	id, _ := strconv.ParseUint(message, 10, 64)
	page, err := c.MessagesAfter(ctx, channel, strconv.FormatUint(max(id, 1)-1, 10))
	if err != nil || len(page) > 0 {
		return page, err
	}
	// A history that the bot may not read is empty too. Only this request tells the two apart.
	m, err := c.Message(ctx, channel, message)
	return []Message{m}, err
}

// React adds the bot's reaction to a message.
func (c *Client) React(ctx context.Context, channel, message, emoji string) error {
	return c.send(ctx, http.MethodPut, reactionPath(channel, message, emoji), nil)
}

// Unreact takes the bot's reaction away.
func (c *Client) Unreact(ctx context.Context, channel, message, emoji string) error {
	return c.send(ctx, http.MethodDelete, reactionPath(channel, message, emoji), nil)
}

// Typing shows the bot as typing for ten seconds.
func (c *Client) Typing(ctx context.Context, channel string) error {
	return c.send(ctx, http.MethodPost, "/channels/"+channel+"/typing", nil)
}

func messagePath(channel, message string) string {
	return "/channels/" + channel + "/messages/" + url.PathEscape(message)
}

func reactionPath(channel, message, emoji string) string {
	return messagePath(channel, message) + "/reactions/" + url.PathEscape(emoji) + "/@me"
}
