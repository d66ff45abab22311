// Package simpage draws a channel of the Discord stand-in as a page, the way a phone would show it.
package simpage

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

// Width is the page's width in CSS pixels.
const Width = 430

//go:embed page.html
var layout string

var page = template.Must(template.New("page").Parse(layout))

// A post is a message as the page shows it.
type post struct {
	simdiscord.Message
	Body template.HTML
	// Begins is set where the author's name is shown, and Quoted on a reply.
	Begins bool
	Quoted *simdiscord.Message
}

// Draw writes a page that needs no other file. A mention of someone who has not written in the
// channel shows as unknown.
func Draw(w io.Writer, server *simdiscord.Server, channel string) error {
	messages := server.Messages(channel)
	p := painter{now: time.Now(), names: map[string]string{}}
	for _, message := range messages {
		p.names[message.AuthorID] = message.Author
	}
	for _, channel := range server.Channels() {
		p.names[channel.ID] = channel.Name
	}
	var posts []post
	for i, message := range messages {
		shown := post{Message: message, Body: p.message(message.Content, len(message.Edits) > 0)}
		shown.Begins = i == 0 || messages[i-1].AuthorID != message.AuthorID || message.ReplyTo != "" || message.Ephemeral
		if at := slices.IndexFunc(messages, func(m simdiscord.Message) bool { return m.ID == message.ReplyTo }); at >= 0 {
			shown.Quoted = &messages[at]
		}
		posts = append(posts, shown)
	}
	return page.Execute(w, struct {
		Channel string
		Width   int
		Posts   []post
	}{channel, Width, posts})
}
