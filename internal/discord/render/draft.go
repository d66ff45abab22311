package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// Draft turns content into a message. The text gets all the room it needs, then the mentions, then the footer.
func Draft(content store.Content, pinged Audience) client.Draft {
	content = Worded(content)
	draft := client.Draft{Content: content.Text, Rows: componentRows(content)}
	for _, file := range content.Files {
		draft.Files = append(draft.Files, client.File{Name: file.Name, Data: file.Data})
	}
	pinged.mentionIn(&draft)
	lead := "-# "
	if draft.Content != "" {
		lead = "\n" + lead
	}
	footer := notice.Escape(OneLine(content.Footer))
	if room := client.MessageLimit - notice.Length(draft.Content+lead); footer != "" && room > 1 {
		draft.Content += lead + strings.Replace(notice.Shorten(footer, room), `\…`, "…", 1)
	}
	return draft
}

// An Audience is those whom a post pings.
type Audience struct {
	IDs []string
	// Roles are all of the guild's. Any other id is a user's.
	Roles []discordgo.Role
}

// mentionIn adds as many mentions as fit. They lead, where no open code fence can swallow them.
func (a Audience) mentionIn(draft *client.Draft) {
	var mentions []string
	room := client.MessageLimit - notice.Length(draft.Content)
	for _, id := range a.IDs {
		mention, allowed := "<@"+id+">", &draft.Users
		if slices.ContainsFunc(a.Roles, func(role discordgo.Role) bool { return role.ID == id }) {
			mention, allowed = "<@&"+id+">", &draft.Roles
		}
		if room -= len(mention) + 1; room < 0 {
			break
		}
		mentions, *allowed = append(mentions, mention), append(*allowed, id)
	}
	if len(mentions) > 0 {
		draft.Content = strings.Join(mentions, " ") + "\n" + draft.Content
	}
}

// Mention names a role of the guild, or else a user.
func Mention(guild client.Guild, id string) string {
	if _, isRole := guild.Role(id); isRole {
		return "<@&" + id + ">"
	}
	return "<@" + id + ">"
}

// FirstOf joins some items, and counts the rest.
func FirstOf(items []string, separator string) string {
	const maxItems = 10
	if len(items) <= maxItems {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:maxItems], separator), separator, len(items)-maxItems)
}
