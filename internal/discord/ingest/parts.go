package ingest

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// maxCitedLength bounds the text of a quote, a forward or a preview. Only long links in Discord's largest message pass it.
const maxCitedLength = 20_000

// A citation is another message, as the agent gets it.
type citation struct {
	parts []store.Part
	files []orchestrator.Attachment
}

// readParts gives a message its text and all that came with it. ctx bounds the look-ups.
func (r *Receiver) readParts(ctx context.Context, m client.Message, channel client.Channel, into *orchestrator.Message) {
	into.Text = resolveMentions(r.Directory, m.Content, m.Mentions)
	into.Attachments, into.Parts = r.ownFiles(m), unreadable(m)
	if m.Poll != nil {
		into.Parts = append(into.Parts, leftOut("the poll "+notice.Code(m.Poll.Question.Text)+", because agents cannot take part in polls."))
	}
	if m.Activity != nil || m.Theme != nil {
		into.Parts = append(into.Parts, leftOut("an invitation or a theme, because it works only in Discord's app."))
	}
	var previews view
	previews.addEmbeds(m)
	into.Parts = append(into.Parts, r.textPart(store.Part{Kind: store.LinkPreview}, previews.text(), m)...)
	for _, forward := range m.Forwards {
		cited := r.cite(store.Forward, forward.Message)
		into.Parts, into.Attachments = append(into.Parts, cited.parts...), append(into.Attachments, cited.files...)
	}
	if strings.TrimSpace(into.Text) == "" && len(into.Parts)+len(into.Attachments) == 0 {
		into.Parts = []store.Part{leftOut("the whole message, because it has no text or file that DisClaw can read. Write it as text.")}
	}
	// Earlier messages are read first, but their files come last, as a message can bring only a few.
	prepend := func(cited citation) {
		into.Parts, into.Attachments = slices.Concat(cited.parts, into.Parts), append(into.Attachments, cited.files...)
	}
	if m.IsReply() {
		prepend(r.quote(ctx, m))
	}
	if channel.IsThread() {
		prepend(r.opening(ctx, channel))
	}
}

func (r *Receiver) ownFiles(m client.Message) (files []orchestrator.Attachment) {
	if m.IsVoice() {
		return nil
	}
	for _, upload := range uploadsOf(m) {
		a := r.attachment(upload)
		a.ID = upload.id
		files = append(files, a)
	}
	return files
}

// attachment opens only what Discord hosts or has a copy of, so that no message chooses where DisClaw connects.
func (r *Receiver) attachment(f file) orchestrator.Attachment {
	open := func(ctx context.Context) (io.ReadCloser, error) {
		for _, link := range []string{f.link, f.proxyLink} {
			if f.id != "" || r.Client.IsDiscordLink(link) {
				return r.Client.Download(ctx, r.fetching, link, r.StallLimit)
			}
		}
		return nil, orchestrator.Problem("Discord has no copy of it. Attach it instead.")
	}
	return orchestrator.Attachment{Name: f.name, MediaType: f.mediaType, Size: f.size, AltText: f.altText, Open: open}
}

// unreadable names what of m an agent cannot be given.
func unreadable(m client.Message) (parts []store.Part) {
	if m.IsVoice() {
		parts = append(parts, leftOut("a voice message, because agents cannot listen. Type it, or use your keyboard's dictation."))
	}
	for _, sticker := range m.Stickers {
		parts = append(parts, leftOut("the sticker "+notice.Code(sticker.Name)+", because agents cannot see stickers."))
	}
	return parts
}

func leftOut(whatAndWhy string) store.Part { return store.Part{Kind: store.LeftOut, Text: whatAndWhy} }

func (r *Receiver) quote(ctx context.Context, reply client.Message) citation {
	if reply.Referenced != nil {
		return r.cite(store.Quote, *reply.Referenced)
	}
	why := "Discord did not hand it over."
	switch original, err := r.fetchMessage(ctx, reply.ChannelID, reply.Reference.MessageID); {
	case err == nil:
		return r.cite(store.Quote, original)
	case client.Is(err, discordgo.ErrCodeUnknownMessage):
		why = "it was deleted."
	}
	return citation{parts: []store.Part{leftOut("the message that this one replies to, because " + why)}}
}

func (r *Receiver) fetchMessage(ctx context.Context, channel, id string) (m client.Message, err error) {
	err = retryBriefly(ctx, func() (err error) {
		m, err = r.Client.Message(ctx, channel, id)
		return err
	})
	return m, err
}

// cite turns all that people see of another message into parts of a kind. An empty message gives none.
func (r *Receiver) cite(kind store.PartKind, m client.Message) (c citation) {
	if r.Client.IsSelf(m.Author) {
		m.Content = withoutFooter(m.Content)
	}
	part, rest := store.Part{Kind: kind, From: displayName(m.Author, m.Member)}, viewOf(m)
	// A forward names no author. And only the content is a person's own writing: a link's preview is not.
	if m.Author.ID != "" && !m.Author.Bot && m.WebhookID == "" {
		written := part
		written.ByPerson = true
		c.parts, m.Content = r.textPart(written, m.Content, m), ""
	}
	c.parts = append(c.parts, r.textPart(part, joinFilled("\n", strings.TrimSpace(m.Content), rest.text()), m)...)
	for _, f := range rest.files {
		a := r.attachment(f)
		a.Of = kind
		c.files = append(c.files, a)
	}
	if kind != store.Opening { // which comes with every message of its thread
		c.parts = append(c.parts, unreadable(m)...)
	}
	for _, forward := range m.Forwards {
		cited := r.cite(kind, forward.Message)
		c.parts, c.files = append(c.parts, cited.parts...), append(c.files, cited.files...)
	}
	return c
}

// textPart returns part with a text out of m, or nothing if that is empty.
func (r *Receiver) textPart(part store.Part, text string, m client.Message) []store.Part {
	if part.Text = strings.TrimSpace(resolveMentions(r.Directory, text, m.Mentions)); part.Text == "" {
		return nil
	}
	if notice.Length(part.Text) > maxCitedLength {
		part.Text = notice.Clip(part.Text, maxCitedLength) + "\n[The rest is too long, and was left out. Say so if it matters.]"
	}
	return []store.Part{part}
}

// withoutFooter drops the footer that render gave a post.
func withoutFooter(content string) string {
	lastLine := strings.LastIndexByte(content, '\n') + 1
	if strings.HasPrefix(content[lastLine:], "-# ") {
		return content[:lastLine]
	}
	return content
}

// maxOpenings is the number of threads whose first message is remembered.
const maxOpenings = 256

// ThreadOpening returns the text of the message that a thread grew from, if there is one.
func (r *Receiver) ThreadOpening(ctx context.Context, thread client.Channel) []store.Part {
	return r.opening(ctx, thread).parts
}

func (r *Receiver) opening(ctx context.Context, thread client.Channel) citation {
	if cited, known := r.openings.Get(thread.ID); known {
		return cited
	}
	// Such a thread has the id of its message.
	starter, err := r.fetchMessage(ctx, thread.ParentID, thread.ID)
	if err != nil && !client.IsRefused(err) {
		return citation{parts: []store.Part{leftOut("the message that this thread began with, because Discord did not hand it over.")}}
	}
	cited := r.cite(store.Opening, starter)
	r.openings.Add(thread.ID, cited)
	return cited
}
