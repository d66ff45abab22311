package tokens

import (
	"bytes"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// Markdown returns the blocks of a text. HTML stays text, an image becomes a link, and a line break
// stays one, as in a chat. Past a limit of size, depth or time, the text is one plain paragraph.
func Markdown(ctx context.Context, source string, names Names) []Node {
	return (&converter{source: []byte(source), names: names}).document(ctx)
}

// A converter makes nodes of goldmark's tree.
type converter struct {
	source []byte
	names  Names
	// values are the typed values of a notice, which the source refers to by placeholders.
	values []value
	count  int
}

func (c *converter) document(ctx context.Context) (blocks []Node) {
	ctx, cancel := timed(ctx)
	defer cancel()
	whole := string(c.source)
	defer func() {
		if recover() != nil { // pastLimit, or a fault of the parser, which must not hide the text either
			blocks = []Node{{Type: Paragraph, Children: c.withValues(whole, textNodes)}}
		}
	}()
	stopIf(len(c.source) > maxMarkdownBytes)
	if !strings.HasSuffix(whole, "\n") { // or goldmark would drop the c of a last line ```c
		c.source = append(c.source, '\n')
	}
	limits := &limited{Context: parser.NewContext(), ctx: ctx}
	return c.children(ctx, markdownParser().Parse(text.NewReader(c.source), parser.WithContext(limits)), 0)
}

func (c *converter) children(ctx context.Context, parent ast.Node, depth int) (nodes []Node) {
	// goldmark splits text wherever markup might have begun.
	var run strings.Builder
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		if piece, ok := child.(*ast.Text); ok {
			run.Write(piece.Segment.Value(c.source))
			if piece.HardLineBreak() && c.source[piece.Segment.Stop] == '\\' {
				run.WriteByte('\\') // more often a command that goes on than a request for a break
			}
			if piece.SoftLineBreak() || piece.HardLineBreak() {
				run.WriteByte('\n')
			}
			continue
		}
		nodes = append(append(nodes, c.words(run.String())...), c.convert(ctx, child, depth+1)...)
		run.Reset()
	}
	return append(nodes, c.words(run.String())...)
}

func (c *converter) convert(ctx context.Context, from ast.Node, depth int) []Node {
	c.count++
	stopIf(depth > maxDepth || c.count > maxNodes)
	switch from := from.(type) {
	case *ast.CodeSpan:
		var code []byte
		for piece := from.FirstChild(); piece != nil; piece = piece.NextSibling() {
			code = append(code, piece.(*ast.Text).Segment.Value(c.source)...)
		}
		return []Node{{Type: CodeSpan, Text: c.exact(string(code))}}
	case *ast.FencedCodeBlock:
		if from.Info == nil {
			return c.codeBlock(ctx, from, "")
		}
		return c.codeBlock(ctx, from, c.exact(string(from.Info.Segment.Value(c.source))))
	case *ast.CodeBlock:
		return c.codeBlock(ctx, from, "")
	case *ast.AutoLink:
		label, target := c.exact(string(from.Label(c.source))), c.exact(string(from.URL(c.source)))
		if from.AutoLinkType == ast.AutoLinkEmail || !isSafe(target) { // git@host and name@1.2.x are no addresses
			return textNodes(c.bracketed(from, label))
		}
		return []Node{{Type: Link, URL: target, Children: textNodes(label)}}
	}

	node := Node{Type: Paragraph, Children: c.children(ctx, from, depth)}
	switch from := from.(type) {
	case *ast.Link:
		return c.link(node.Children, from.Destination, from.Title)
	case *ast.Image:
		return c.link(node.Children, from.Destination, from.Title)
	case *ast.Heading:
		node.Type, node.Number = Heading, from.Level
	case *ast.Blockquote:
		node.Type = Quote
	case *ast.List:
		if node.Type = List; from.IsOrdered() {
			node.Type, node.Number = NumberedList, from.Start
		}
	case *ast.ListItem:
		node.Type = Item
	case *ast.ThematicBreak:
		node.Type = Rule
	case *ast.Emphasis:
		if node.Type = Emphasis; from.Level > 1 {
			node.Type = Strong
		}
	case *gfm.Strikethrough:
		node.Type = Struck
	case *gfm.TaskCheckBox:
		if node.Type = Unchecked; from.IsChecked {
			node.Type = Checked
		}
	case *gfm.Table:
		node.Type = Table
	case *gfm.TableHeader, *gfm.TableRow:
		node.Type = Row
	case *gfm.TableCell:
		node.Type, node.Children = Cell, append(node.Children, c.words(c.surplus(from))...)
		if from.Alignment != gfm.AlignNone {
			node.Align = from.Alignment.String()
		}
	}
	return []Node{node}
}

// bracketed puts back the angle brackets of what is no link after all, such as <xsl:template>.
func (c *converter) bracketed(link *ast.AutoLink, label string) string {
	if at := link.Pos(); at >= 0 && c.source[at] == '<' {
		return "<" + label + ">"
	}
	return label
}

func (c *converter) codeBlock(ctx context.Context, block ast.Node, info string) []Node {
	language, _, _ := strings.Cut(info, " ")
	code := strings.TrimSuffix(strings.ReplaceAll(string(block.Lines().Value(c.source)), "\r\n", "\n"), "\n")
	return []Node{{Type: CodeBlock, Text: info, Lines: Code(ctx, language, c.exact(code))}}
}

// surplus returns what follows the last cell of a row that has more cells than the head, which GitHub drops.
func (c *converter) surplus(cell *gfm.TableCell) string {
	if cell.NextSibling() != nil || cell.Lines().Len() == 0 {
		return ""
	}
	rest, _, _ := bytes.Cut(c.source[cell.Lines().At(0).Stop:], []byte("\n"))
	return strings.TrimRight(string(rest), "| \t\r")
}

// link shows a target that cannot be followed, such as a file in the workspace, after its label.
func (c *converter) link(label []Node, destination, title []byte) (nodes []Node) {
	switch target := c.exact(unescape(string(destination))); {
	case !isSafe(target):
		nodes = slices.Concat(label, []Node{{Type: Text, Text: " ("}, {Type: CodeSpan, Text: target}, {Type: Text, Text: ")"}})
	case len(label) == 0:
		nodes = []Node{{Type: Link, URL: target, Children: textNodes(target)}}
	case hasLink(label): // such as a badge, and a page cannot nest links
		nodes = slices.Concat(label, []Node{{Type: Text, Text: " "}, {Type: Link, URL: target, Children: textNodes(target)}})
	default:
		nodes = []Node{{Type: Link, URL: target, Children: label}}
	}
	if len(title) > 0 {
		nodes = append(nodes, c.words(` "`+string(title)+`"`)...)
	}
	return nodes
}

func hasLink(nodes []Node) bool {
	return slices.ContainsFunc(nodes, func(node Node) bool { return node.Type == Link || hasLink(node.Children) })
}

func isSafe(target string) bool {
	address, err := url.Parse(target)
	return err == nil && (address.Scheme == "mailto" || (address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")))
}

var (
	wordWithBackslash = regexp.MustCompile(`\S*\\\S*`)
	escaped           = regexp.MustCompile(`\\([[:punct:]])`)
)

// unescape leaves a word alone if one of its backslashes escapes nothing, as in C:\temp\_old or \d+\.\d+.
func unescape(text string) string {
	return wordWithBackslash.ReplaceAllStringFunc(text, func(word string) string {
		if strings.Contains(escaped.ReplaceAllString(word, ""), `\`) {
			return word
		}
		return escaped.ReplaceAllString(word, "$1")
	})
}

// words makes nodes of a run of text. Mentions are found first, so that an escaped one stays text.
func (c *converter) words(run string) []Node {
	return c.withValues(run, func(text string) []Node {
		nodes := Plain(text, c.names)
		for i, node := range nodes {
			if node.Type == Text {
				nodes[i].Text = unescape(node.Text)
			}
		}
		return nodes
	})
}
