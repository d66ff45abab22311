package tokens

import (
	"bytes"
	"context"
	"regexp"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	maxMarkdownBytes = 256 << 10
	maxDepth         = 32
	// maxMarks limits the runs of *, _ and ~, which goldmark pairs in quadratic time without a chance to stop it.
	maxMarks = 10_000
	// maxNodes keeps a page quick to draw.
	maxNodes = 50_000
)

// markdownParser reads GitHub's Markdown without HTML and link definitions, which so stay text.
// It has no underlined headings either: a chat has none, and goldmark moves one past a table.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(),
			parser.NewParagraphParser())...),
		parser.WithInlineParsers(inOrder(
			extension.NewTaskCheckBoxParser(), parser.NewCodeSpanParser(), parser.NewLinkParser(), mentionParser{}, parser.NewAutoLinkParser(),
			markParser{parser.NewEmphasisParser()}, markParser{extension.NewStrikethroughParser()}, extension.NewLinkifyParser())...),
		parser.WithParagraphTransformers(inOrder(tableTransformer{extension.NewTableParagraphTransformer()})...),
		parser.WithASTTransformers(inOrder(extension.NewTableASTTransformer())...))
})

func inOrder(parts ...any) (ordered []util.PrioritizedValue) {
	for i, part := range parts {
		ordered = append(ordered, util.Prioritized(part, i))
	}
	return ordered
}

// mentionParser keeps Discord's markup in one piece of text, so that <t:1:R> is not taken for an address.
type mentionParser struct{}

func (mentionParser) Trigger() []byte { return []byte{'<'} }

func (mentionParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	pc.(*limited).stopIfLate() // the parser of addresses comes next, and reads the rest of the line at each <
	const longest = 128
	line, segment := block.PeekLine()
	found := mention.FindIndex(line[:min(len(line), longest)])
	if found == nil || found[0] > 0 {
		return nil
	}
	block.Advance(found[1])
	return ast.NewTextSegment(segment.WithStop(segment.Start + found[1]))
}

// markParser leaves the marks in src/**/*.js, __init__.py, 2*3*4 and a~b~c as text, where CommonMark would pair them.
type markParser struct{ parser.InlineParser }

var restOfPath = regexp.MustCompile(`^[./][\w*]`)

func (p markParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := p.InlineParser.Parse(parent, block, pc)
	if mark, ok := node.(*parser.Delimiter); ok {
		after, _ := block.PeekLine()
		inWord := before == '/' || (before <= unicode.MaxASCII && util.IsAlphaNumeric(byte(before)))
		mark.CanOpen = mark.CanOpen && !inWord && (mark.Char != '~' || mark.Length == 2)
		mark.CanClose = mark.CanClose && !restOfPath.Match(after)
	}
	return node
}

// tableTransformer refuses a table that is too large before it is built, since short rows are filled up with cells.
type tableTransformer struct{ parser.ParagraphTransformer }

func (t tableTransformer) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines, columns := node.Lines(), 0
	for i := range lines.Len() {
		line := lines.At(i)
		columns = max(columns, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	if columns*lines.Len() <= maxNodes {
		t.ParagraphTransformer.Transform(node, reader, pc)
	}
}

// pastLimit is the panic that ends the work on a text, since goldmark has no other way to be stopped.
type pastLimit struct{}

func stopIf(past bool) {
	if past {
		panic(pastLimit{})
	}
}

// limited checks the limits in the methods that goldmark calls as it goes.
type limited struct {
	parser.Context
	ctx   context.Context
	marks int
}

func (l *limited) stopIfLate() { stopIf(l.ctx.Err() != nil) }

func (l *limited) Get(key parser.ContextKey) any {
	l.stopIfLate()
	return l.Context.Get(key)
}

func (l *limited) IsInLinkLabel() bool {
	l.stopIfLate()
	return l.Context.IsInLinkLabel()
}

func (l *limited) SetOpenedBlocks(blocks []parser.Block) {
	l.stopIfLate()
	stopIf(len(blocks) > maxDepth)
	l.Context.SetOpenedBlocks(blocks)
}

func (l *limited) PushDelimiter(mark *parser.Delimiter) {
	l.marks++
	stopIf(l.marks > maxMarks)
	l.Context.PushDelimiter(mark)
}
