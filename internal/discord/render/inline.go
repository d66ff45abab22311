package render

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var (
	paragraphsOnly = parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0))
	inlineParser   = parser.NewParser(paragraphsOnly, parser.WithInlineParsers(parser.DefaultInlineParsers()...))

	// filePath matches an address with a dot or a slash, and with no scheme but those that models write for files.
	filePath  = regexp.MustCompile("^(?:file://|sandbox:|computer://)?([^:`]*[./][^:`]*(?::[\\d:-]+)?)$")
	afterWord = regexp.MustCompile(`[\pL\d\])]`)

	simpleTag = regexp.MustCompile(`^<(/?)([a-z]+)(?: open)? ?/?>$`)
	// pairedTags are replaced only in pairs: one alone is more likely talked about than meant.
	pairedTags = map[string]string{
		"b": "**", "strong": "**", "summary": "**", "i": "*", "em": "*", "u": "__", "s": "~~", "del": "~~",
		"code": "`", "kbd": "`", "p": "",
	}
)

// An edit replaces the bytes from start to stop.
type edit struct {
	start, stop int
	with        string
}

// inline rewrites the images, the links to files and the HTML in one line. lineBreak stands in for <br>.
func (r *rewriter) inline(line, lineBreak string) string {
	if !strings.Contains(line, "<") && !strings.Contains(line, "](") || !r.afford(len(line)) {
		return line
	}
	var edits []edit
	opened := map[string]edit{}
	for _, node := range parseInline(line) {
		switch node := node.(type) {
		case *ast.Image:
			edits = append(edits, imageEdits(node, line)...)
		case *ast.Link:
			edits = append(edits, fileLinkEdits(node, line)...)
		case *ast.RawHTML:
			at := node.Segments.At(0)
			tag := simpleTag.FindStringSubmatch(strings.ToLower(line[at.Start:at.Stop]))
			if tag == nil {
				continue
			}
			closes, name := tag[1] != "", tag[2]
			sign, isPaired := pairedTags[name]
			opening, isOpen := opened[name]
			here, endsLine := edit{at.Start, at.Stop, sign}, isBlank(line[at.Stop:])
			switch {
			case name == "br" && !endsLine:
				here.with = lineBreak
				edits = append(edits, here)
			case name == "hr" && at.Start == 0 && endsLine:
				here.with = rule
				edits = append(edits, here)
			case name == "summary" && closes && isOpen && !endsLine:
				here.with += lineBreak
				edits = append(edits, opening, here)
				delete(opened, name)
			case name == "br", name == "details" && (closes && endsLine || at.Start == 0 && (endsLine || strings.Contains(line, "<summary>"))):
				edits = append(edits, here)
			case isPaired && !closes:
				opened[name] = here
			case isOpen:
				edits = append(edits, opening, here)
				delete(opened, name)
			}
		}
	}
	return apply(line, edits)
}

// imageEdits make a link of an image on the web. Discord links nothing else, so any other address
// is put in brackets.
func imageEdits(image *ast.Image, line string) []edit {
	start := image.Pos()
	label, rest, found := strings.Cut(line[start:], "](")
	if !found || !strings.HasPrefix(label, "![") {
		return nil
	}
	middle, name := start+len(label), cmp.Or(label[len("!["):], "image")
	switch address := string(image.Destination); {
	case image.Parent().Kind() == ast.KindLink: // a badge, whose own address is of no use
		return []edit{{start, middle + len("](") + strings.Index(rest, ")") + 1, name}}
	case strings.HasPrefix(address, "https://"), strings.HasPrefix(address, "http://"):
		return []edit{{start, middle, "[" + name}}
	default:
		return []edit{{start, middle + len("]"), name + " "}}
	}
}

// fileLinkEdits name the file that a link leads to, since nobody in the chat could follow it.
func fileLinkEdits(link *ast.Link, line string) []edit {
	start, address := link.Pos(), string(link.Destination)
	path := filePath.FindStringSubmatch(address)
	middle := start + strings.Index(line[start:], "](")
	_, rest, found := strings.Cut(line[max(middle, start):], address)
	// After a word it is more likely code, as in handlers[name](request.body).
	if path == nil || middle < start || !found || afterWord.MatchString(line[max(0, start-1):start]) || strings.Contains(line[start:middle], "![") {
		return nil
	}
	end, name := len(line)-len(rest)+strings.Index(rest, ")")+1, "`"+path[1]+"`"
	if strings.HasSuffix(path[1], strings.Trim(line[start+1:middle], "`")) {
		return []edit{{start, end, name}}
	}
	return []edit{{start, start + 1, ""}, {middle, end, " (" + name + ")"}}
}

// plain gives a cell's text for a code block, in which no markup is drawn. It reports false if
// the cell holds a link, which would be lost there, or something that would end the block.
func plain(cell string) (string, bool) {
	if !strings.ContainsAny(cell, "*`[\\&") {
		return cell, true
	}
	var out strings.Builder
	ok := true
	_ = ast.Walk(inlineParser.Parse(text.NewReader([]byte(cell))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Link, *ast.Image, *ast.AutoLink:
			ok = false
		case *ast.Emphasis:
			// Other signs stay, for the sake of __init__.py and 2*3*4.
			if sign := cell[node.Pos():][:1]; sign != "*" || node.Level != 2 {
				out.WriteString(strings.Repeat(sign, node.Level))
			}
		case *ast.RawHTML:
			if entering {
				out.Write(node.Segments.Value([]byte(cell)))
			}
		case *ast.Text:
			if value := []byte(cell[node.Segment.Start:node.Segment.Stop]); entering && node.IsRaw() {
				out.Write(value)
			} else if entering {
				out.Write(util.ResolveEntityNames(util.UnescapePunctuations(value)))
			}
		}
		return ast.WalkContinue, nil
	})
	return out.String(), ok && !strings.Contains(out.String(), "```")
}

func parseInline(line string) (nodes []ast.Node) {
	_ = ast.Walk(inlineParser.Parse(text.NewReader([]byte(line))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			nodes = append(nodes, node)
		}
		return ast.WalkContinue, nil
	})
	return nodes
}

// apply passes over an edit that begins inside an earlier one.
func apply(line string, edits []edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.start >= done {
			out.WriteString(line[done:e.start] + e.with)
			done = e.stop
		}
	}
	return out.String() + line[done:]
}
