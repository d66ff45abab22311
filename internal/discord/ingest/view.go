package ingest

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
)

// A view is what people see of a message besides its content, as lines of text. What is not text is named in brackets.
type view struct {
	lines []string
	// files are the attachments, and the pictures and files in embeds and components.
	files []file
}

// A file without an id is no upload, so its link may lead anywhere.
type file struct {
	id, name, mediaType, altText string
	size                         int64
	link, proxyLink              string
}

func uploadsOf(m client.Message) (files []file) {
	for _, a := range m.Attachments {
		files = append(files, file{id: a.ID, name: a.Name(), mediaType: a.ContentType, altText: a.AltText, size: int64(a.Size), link: a.URL})
	}
	return files
}

// viewOf leaves out a message's forwards, which have their own.
func viewOf(m client.Message) (v view) {
	if !slices.Contains(writtenTypes, m.Type) {
		v.name("a notice from Discord", systemNotices[m.Type])
	}
	if m.Command.Name != "" {
		v.name("answer to the command", m.Command.Name, "used by "+displayName(m.Command.User, client.Member{}))
	}
	v.addEmbeds(m)
	v.addRows(m.Rows)
	if m.Poll != nil {
		v.addPoll(*m.Poll)
	}
	for _, upload := range uploadsOf(m) {
		if m.IsVoice() {
			v.name("voice message")
		} else {
			v.addFile(upload)
		}
	}
	for _, sticker := range m.Stickers {
		v.name("sticker", sticker.Name)
	}
	if m.Activity != nil {
		v.name("invitation to an activity", m.Application.Name)
	}
	if m.Theme != nil {
		v.name("a theme for Discord's app")
	}
	for _, reaction := range m.Reactions {
		count := reaction.Count
		if reaction.Me { // the bot's own only shows a message's state
			count--
		}
		if count > 0 && reaction.Emoji != nil {
			v.name("reaction", fmt.Sprint(reaction.Emoji.Name, " × ", count))
		}
	}
	return v
}

// writtenTypes are the types of message whose words are not Discord's own.
var writtenTypes = []discordgo.MessageType{
	discordgo.MessageTypeDefault, discordgo.MessageTypeReply, discordgo.MessageTypeChatInputCommand, discordgo.MessageTypeContextMenuCommand,
}

var systemNotices = map[discordgo.MessageType]string{
	discordgo.MessageTypeChannelPinnedMessage: "a message was pinned",
	discordgo.MessageTypeGuildMemberJoin:      "someone joined the server",
	discordgo.MessageTypeThreadCreated:        "a thread was started",
	24:                                        "AutoMod acted",
	46:                                        "a poll has closed",
}

func joinFilled(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.TrimSpace(text) == "" }), separator)
}

func (v *view) text() string { return joinFilled("\n", v.lines...) }

func (v *view) add(lines ...string) { v.lines = append(v.lines, lines...) }

func (v *view) name(kind string, details ...string) {
	v.add("[" + joinFilled(": ", kind, joinFilled(", ", details...)) + "]")
}

func (v *view) addEmbeds(m client.Message) {
	if m.Flags&discordgo.MessageFlagsSuppressEmbeds != 0 {
		return
	}
	for _, e := range m.Embeds {
		v.add(e.Provider.Name, joinFilled(" ", e.Author.Name, e.Author.URL), e.Title, e.URL, e.Description)
		for _, field := range e.Fields {
			v.add(joinFilled(": ", field.Name, field.Value))
		}
		v.addMedia(e.Image, e.Image.AltText)
		v.nameMedia("thumbnail", e.Thumbnail, e.Thumbnail.AltText)
		v.nameMedia("video", e.Video, e.Video.AltText)
		v.addRows(e.Rows)
		v.add(joinFilled(" • ", e.Footer.Text, e.Timestamp))
	}
}

// The types of component that discordgo lacks.
const (
	section     = 9
	textDisplay = 10
	thumbnail   = 11
	gallery     = 12
	fileDisplay = 13
	divider     = 14
	container   = 17
)

func (v *view) addRows(rows []client.Row) {
	for _, row := range rows {
		label := joinFilled(" ", row.Emoji.Name, row.Label)
		switch row.Type {
		case discordgo.ActionsRowComponent, section, container, divider, textDisplay:
		case discordgo.ButtonComponent:
			v.name("button", label, row.URL)
		case discordgo.SelectMenuComponent, discordgo.UserSelectMenuComponent, discordgo.RoleSelectMenuComponent,
			discordgo.MentionableSelectMenuComponent, discordgo.ChannelSelectMenuComponent:
			v.name("menu", row.Placeholder)
			for _, option := range row.Options {
				v.name("option", joinFilled(" ", option.Emoji.Name, option.Label), option.Description)
			}
		case thumbnail:
			v.nameMedia("thumbnail", row.Media, row.Description)
		case gallery:
			for _, item := range row.Items {
				v.addMedia(item.Media, item.Description)
			}
		case fileDisplay:
			v.addMedia(row.File, "")
		default:
			v.name("a component that DisClaw cannot read", label, row.Description)
		}
		v.add(row.Content)
		v.addRows(row.Components)
		if row.Accessory != nil {
			v.addRows([]client.Row{*row.Accessory})
		}
	}
}

func (v *view) addPoll(poll client.Poll) {
	v.name("poll", poll.Question.Text)
	votes := map[int]int{}
	if poll.Results != nil {
		for _, counted := range poll.Results.Counts {
			votes[counted.ID] = counted.Count
		}
	}
	for _, answer := range poll.Answers {
		var count string
		if poll.Results != nil {
			count = fmt.Sprint("votes: ", votes[answer.ID])
		}
		v.name("answer", joinFilled(" ", answer.Shown.Emoji.Name, answer.Shown.Text), count)
	}
}

func (v *view) nameMedia(kind string, media client.Media, altText string) {
	if media.URL != "" {
		v.name(kind, altText, media.URL)
	}
}

func (v *view) addMedia(media client.Media, altText string) {
	if media.URL != "" {
		v.addFile(file{name: nameIn(media.URL), mediaType: media.MediaType, altText: altText, link: media.URL, proxyLink: media.ProxyURL})
	}
}

// addFile takes a file once, though an embed may show an attachment.
func (v *view) addFile(f file) {
	address := func(f file) string { return strings.Split(f.link, "?")[0] }
	if !slices.ContainsFunc(v.files, func(known file) bool { return known.link == f.link || f.id != "" && address(known) == address(f) }) {
		v.files = append(v.files, f)
		v.name("file", f.name, f.altText)
	}
}

func nameIn(link string) string {
	if parsed, err := url.Parse(link); err == nil && strings.Trim(parsed.Path, "/") != "" {
		return path.Base(parsed.Path)
	}
	return "picture"
}
