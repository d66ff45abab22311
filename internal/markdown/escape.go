package markdown

import "regexp"

// markup matches what can begin formatting, a link or a mention within a line, and what can
// begin a heading or a list at its start.
var markup = regexp.MustCompile("[\\\\*_~`|<>\\[\\]]|^[#-]")

// Escape makes one line of plain text show as it is.
func Escape(line string) string { return markup.ReplaceAllString(line, `\$0`) }
