package tokens

import (
	"regexp"
	"strconv"
	"time"
)

// A Node is a block of Markdown, or a piece of a line.
type Node struct {
	Type Type `json:"type"`
	// Text is shown as it is. A CodeBlock has the words after its opening fence here.
	Text     string `json:"text,omitempty"`
	Children []Node `json:"children,omitempty"`
	// URL is where a Link leads, by http, https or mailto.
	URL string `json:"url,omitempty"`
	// Number is the level of a Heading, or the start of a NumberedList.
	Number int `json:"number,omitempty"`
	// Align is left, center, right or empty, for a Cell.
	Align string    `json:"align,omitempty"`
	Lines []Line    `json:"lines,omitempty"`
	Time  time.Time `json:"time,omitzero"`
}

// Type is what a Node is.
type Type string

// The types of blocks. The first Row of a Table is its head.
const (
	Paragraph    Type = "paragraph"
	Heading      Type = "heading"
	Quote        Type = "quote"
	List         Type = "list"
	NumberedList Type = "numbered_list"
	Item         Type = "item"
	CodeBlock    Type = "code_block"
	Rule         Type = "rule"
	Table        Type = "table"
	Row          Type = "row"
	Cell         Type = "cell"
)

// The types within a line. The Text of a Time is Discord's letter for its style, such as R for relative.
const (
	Text      Type = "text"
	CodeSpan  Type = "code"
	Emphasis  Type = "emphasis"
	Strong    Type = "strong"
	Struck    Type = "struck"
	Link      Type = "link"
	Checked   Type = "checked"
	Unchecked Type = "unchecked"
	Person    Type = "person"
	Role      Type = "role"
	Channel   Type = "channel"
	Emoji     Type = "emoji"
	Time      Type = "time"
)

// Names returns the name of a Person, a Role or a Channel, or nothing if it is unknown.
type Names func(of Type, id string) string

// mention matches Discord's markup. A time has few enough digits for a year that JSON can hold.
var mention = regexp.MustCompile(`<(@!?|@&|#)(\d{1,20})>|<t:(-?\d{1,10})(?::([tTdDfFsSR]))?>|<a?(:\w{1,32}:)\d{1,20}>|<(/[\w -]{1,100}):\d{1,20}>`)

// Plain keeps text as it was typed, except that it names what Discord's markup refers to.
func Plain(text string, names Names) []Node {
	return split(text, mention, maxMentions, textNodes, func(groups []string) Node {
		switch {
		case groups[3] != "":
			seconds, _ := strconv.ParseInt(groups[3], 10, 64) // the pattern has checked it
			return Node{Type: Time, Text: groups[4], Time: time.Unix(seconds, 0).UTC()}
		case groups[5] != "":
			return Node{Type: Emoji, Text: groups[5]}
		case groups[6] != "":
			return Node{Type: CodeSpan, Text: groups[6]}
		case groups[1] == "#":
			return names.node(Channel, groups[2])
		case groups[1] == "@&":
			return names.node(Role, groups[2])
		default:
			return names.node(Person, groups[2])
		}
	})
}

func (names Names) node(of Type, id string) Node {
	if name := names(of, id); name != "" {
		return Node{Type: of, Text: name}
	}
	return Node{Type: of, Text: "unknown " + string(of) + " " + id}
}

func textNodes(text string) []Node {
	if text == "" {
		return nil
	}
	return []Node{{Type: Text, Text: text}}
}

// maxMentions limits the names that one text can have looked up. Later markup stays as it was written.
const maxMentions = 1000

// split makes nodes of the matches of a pattern and of the text between them.
func split(text string, pattern *regexp.Regexp, most int, between func(string) []Node, match func(groups []string) Node) (nodes []Node) {
	at := 0
	for _, found := range pattern.FindAllStringIndex(text, most) {
		nodes = append(nodes, between(text[at:found[0]])...)
		nodes, at = append(nodes, match(pattern.FindStringSubmatch(text[found[0]:found[1]]))), found[1]
	}
	return append(nodes, between(text[at:])...)
}
