package markdown

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// chatMarkup matches escapes and code too, so that nothing is found inside them.
	chatMarkup   = regexp.MustCompile("\\\\([[:punct:]])|`[^`\n]+`|\\*\\*|<#(\\d+)>|<t:(\\d{1,13})(?::([a-zA-Z]))?>| \\(<t:\\d+:R>\\)")
	slashCommand = regexp.MustCompile("^`/[a-z]+(-[a-z]+)*[ `]")
	leadingSign  = regexp.MustCompile(`^[\p{So}\x{FE0F}]+ `)
)

// ForTerminal rewords one of DisClaw's own notices, which are written for Discord, to be read
// as plain text elsewhere.
func ForTerminal(notice string, zone *time.Location) string {
	return chatMarkup.ReplaceAllStringFunc(leadingSign.ReplaceAllString(notice, ""), func(markup string) string {
		match := chatMarkup.FindStringSubmatch(markup)
		escaped, channel, moment, style := match[1], match[2], match[3], match[4]
		switch {
		case escaped != "", markup == "**", markup[0] == ' ': // the last is a time that has just been given
			return escaped
		case channel != "":
			return "the channel " + channel
		case moment != "":
			seconds, _ := strconv.ParseInt(moment, 10, 64) // 13 digits always fit
			text := time.Unix(seconds, 0).In(zone).Format("2006-01-02 15:04 MST")
			if style == "R" { // which Discord shows as "in 2 hours"
				return "at " + text
			}
			return text
		case slashCommand.MatchString(markup) && !strings.HasPrefix(markup, "`/workspace") && !strings.HasPrefix(markup, "`/tmp"):
			return markup + " in Discord"
		}
		return markup
	})
}
