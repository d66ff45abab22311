// Package tokens turns Markdown and code into typed tokens for the dashboard to draw, so that the
// server never sends HTML. Nothing here fails: what is past a limit comes back whole, as plain text.
package tokens

import (
	"context"
	"strings"

	"github.com/alecthomas/chroma/v2"
)

const (
	maxCodeBytes = 1 << 20
	// maxLineBytes leaves minified code and data plain, on which a lexer's patterns are slowest.
	maxLineBytes = 2000
)

// A Line is a line of code without its line feed. The texts of its tokens add up to it.
type Line []Token

// A Token is a piece of code in one colour. Its keys are short because a diff has very many.
type Token struct {
	Kind Kind   `json:"k,omitempty"`
	Text string `json:"t"`
}

// Kind is what a Token is in its language, and is empty for plain text.
type Kind string

// kinds holds types, subcategories and categories of chroma's tokens. The narrowest counts.
var kinds = map[chroma.TokenType]Kind{
	chroma.Keyword: "keyword", chroma.OperatorWord: "keyword", chroma.CommentPreproc: "keyword",
	chroma.KeywordType: "type", chroma.NameClass: "type", chroma.NameException: "type", chroma.NameBuiltin: "type",
	chroma.NameFunction: "function", chroma.NameDecorator: "function",
	chroma.NameTag: "name", chroma.NameAttribute: "name", chroma.NameVariable: "name",
	chroma.GenericHeading: "name", chroma.GenericSubheading: "name",
	chroma.LiteralString: "string", chroma.CommentPreprocFile: "string",
	chroma.LiteralNumber: "constant", chroma.LiteralDate: "constant", chroma.KeywordConstant: "constant", chroma.NameConstant: "constant",
	chroma.Comment: "comment", chroma.GenericInserted: "added", chroma.GenericDeleted: "removed",
}

func kindOf(t chroma.TokenType) Kind {
	for _, wider := range []chroma.TokenType{t, t.SubCategory(), t.Category()} {
		if kind, ok := kinds[wider]; ok {
			return kind
		}
	}
	return ""
}

// File colours text in the language of a file's name. There is a Line for each piece of
// strings.Split(text, "\n"), and a carriage return stays in its line.
func File(ctx context.Context, name, text string) []Line {
	return colour(ctx, lexerOfFile(name), text)
}

// Code is File for a language as a fence names it, such as "go" or "sh".
func Code(ctx context.Context, language, text string) []Line {
	return colour(ctx, lexerOfLanguage(language), text)
}

func colour(ctx context.Context, lexer chroma.Lexer, text string) []Line {
	texts := strings.Split(text, "\n")
	lines := make([]Line, len(texts))
	if lexer != nil && len(text) <= maxCodeBytes {
		ctx, cancel := timed(ctx)
		defer cancel()
		lex(ctx, lexer, texts, lines)
	}
	for i, line := range lines {
		lines[i] = line.completed(texts[i])
	}
	return lines
}

// lex fills lines with the lexer's tokens, as far as it gets.
func lex(ctx context.Context, lexer chroma.Lexer, texts []string, lines []Line) {
	defer func() { _ = recover() }() // chroma reports a fault in a lexer's rules by a panic
	var source strings.Builder
	for _, text := range texts {
		if len(text) <= maxLineBytes {
			source.WriteString(strings.TrimSuffix(text, "\r"))
		}
		source.WriteByte('\n')
	}
	if ctx.Err() != nil {
		return
	}
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, source.String())
	for row := 0; err == nil && ctx.Err() == nil; {
		token := next()
		if token == chroma.EOF {
			return
		}
		for i, piece := range strings.Split(token.Value, "\n") {
			if row += min(i, 1); row >= len(lines) {
				return
			}
			lines[row] = lines[row].add(kindOf(token.Type), piece)
		}
	}
}

func (l Line) add(kind Kind, text string) Line {
	if last := len(l) - 1; last >= 0 && (l[last].Kind == kind || strings.Trim(text, " \t") == "") {
		l[last].Text += text
	} else if text != "" {
		l = append(l, Token{kind, text})
	}
	return l
}

// completed keeps the tokens that agree with text and adds the rest plain, so no lexer can lose or change any.
func (l Line) completed(text string) Line {
	agreed := 0
	for ; agreed < len(l) && strings.HasPrefix(text, l[agreed].Text); agreed++ {
		text = text[len(l[agreed].Text):]
	}
	if l == nil {
		l = Line{} // which is a list in JSON
	}
	return l[:agreed].add("", text)
}
