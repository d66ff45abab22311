package store

import (
	"database/sql/driver"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
)

// Content is what a post shows.
type Content struct {
	// Notice is what DisClaw itself says. It comes before Text, and the chat may shorten it.
	Notice notice.Notice `json:"notice,omitzero"`
	// NoticeIsAbove is set if earlier posts hold the whole Notice, so that the chat only points to them.
	NoticeIsAbove bool `json:"notice_is_above,omitempty"`
	// Text is Markdown that fits one post. It pings nobody.
	Text string `json:"text,omitempty"`
	// Footer is one line of plain text in small print. The chat may shorten it.
	Footer string `json:"footer,omitempty"`
	// ReplyTo is the chat's id of the message that this one answers.
	ReplyTo string `json:"reply_to,omitempty"`
	Files   []File `json:"files,omitempty"`
	// Ping lists the ids of the users and roles to notify, or Owners. Nobody else ever is.
	Ping    []string `json:"ping,omitempty"`
	Buttons []Button `json:"choices,omitempty"`
	Menu    *Menu    `json:"menu,omitempty"`
	// Removed takes the post out of the chat.
	Removed bool `json:"removed,omitempty"`
}

// Owners, in Content.Ping, stands for the owners of the server and of the application.
const Owners = "owners"

// A Button stands under a post.
type Button struct {
	Label string `json:"label"`
	// Action is "verb:argument", at most 90 bytes. A click hands it back.
	Action string `json:"action"`
	Style  Style  `json:"style,omitempty"`
	// AsksFor, if set, labels a text that the person types before the click counts.
	AsksFor string `json:"asks_for,omitempty"`
}

// Style is how a button looks. The zero Style is plain.
type Style string

// The styles that stand out.
const (
	Primary Style = "primary"
	Danger  Style = "danger"
)

// A Menu is a list to pick from. A click hands back Action and the positions that were picked.
type Menu struct {
	Action string     `json:"action"`
	Items  []MenuItem `json:"items"`
	Many   bool       `json:"many,omitempty"`
}

// A MenuItem is one line of a Menu. The chat may shorten its texts.
type MenuItem struct {
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"`
}

// A File is attached to a post.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
	// Path is where in the workspace it was read, if it was. Only the turn keeps that.
	Path string `json:"-"`
}

// WithPatch adds a whole patch: in a code block if it is short and would show there exactly, or else as a file.
func (c Content) WithPatch(fileName, patch string) Content {
	const maxLength = 1750 // which leaves room for the footer
	block := "```diff\n" + strings.TrimSuffix(patch, "\n") + "\n```"
	switch {
	case patch == "":
	case notice.Length(c.Notice.Plain(time.UTC)+block) <= maxLength && notice.FitsCodeBlock(patch):
		c.Text = block
	default:
		c.Files = append(c.Files, File{Name: fileName, Data: []byte(patch)})
	}
	return c
}

// WithoutFiles names the files in the footer, after a reason, in place of attaching them.
func (c Content) WithoutFiles(why string) Content {
	var names []string
	for _, file := range c.Files {
		names = append(names, file.Name)
	}
	// The note leads, since a footer is shortened from its end.
	c.Footer, c.Files = strings.TrimSuffix(why+strings.Join(names, ", ")+" · "+c.Footer, " · "), nil
	return c
}

func (c Content) isEmpty() bool {
	return c.Notice.IsEmpty() && c.Text == "" && c.Footer == "" && len(c.Files) == 0
}

// Value implements driver.Valuer.
func (c Content) Value() (driver.Value, error) { return jsonText(c) }

// Scan implements sql.Scanner.
func (c *Content) Scan(column any) error { return scanJSON(column, c) }
