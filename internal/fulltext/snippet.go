package fulltext

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A snippet has up to so many bytes before its first match, and from there on.
const bytesBefore, bytesAfter = 60, 240

// A Span is a piece of a snippet.
type Span struct {
	Text  string
	Match bool
}

var spaces = regexp.MustCompile(`\s+`)

// Snippet returns one line of a text from around its first match, or nothing if no term matches.
func (q Query) Snippet(text string) (spans []Span) {
	matches := q.firstMatches(text)
	if len(matches) == 0 {
		return nil
	}
	from, to := max(0, matches[0].start-bytesBefore), min(len(text), matches[0].start+bytesAfter)
	if space := strings.IndexAny(text[from:matches[0].start], " \n"); from > 0 && space >= 0 {
		from += space + 1
	}
	for from < to && !utf8.RuneStart(text[from]) {
		from++
	}
	for to > from && to < len(text) && !utf8.RuneStart(text[to]) {
		to--
	}
	add := func(piece string, match bool) {
		if piece != "" {
			spans = append(spans, Span{spaces.ReplaceAllString(piece, " "), match})
		}
	}
	if from > 0 {
		add("…", false)
	}
	for _, match := range matches {
		start, end := min(match.start, to), min(match.end, to)
		add(text[from:start], false)
		add(text[start:end], true)
		from = end
	}
	if add(text[from:to], false); to < len(text) {
		add("…", false)
	}
	return spans
}

type extent struct{ start, end int }

// firstMatches returns the matches that one snippet can hold, in order. Those that touch are joined.
func (q Query) firstMatches(text string) (matches []extent) {
	longest := 0
	for _, t := range q {
		longest = max(longest, len(t.words))
	}
	var recent []word
	for w := range words(text) {
		if len(matches) > 0 && w.start >= matches[0].start+bytesAfter {
			break
		}
		recent = append(recent[max(0, len(recent)-longest):], w)
		for _, t := range q {
			if !t.endsAt(recent) {
				continue
			}
			match := extent{recent[len(recent)-len(t.words)].start, w.end}
			for len(matches) > 0 && matches[len(matches)-1].end >= match.start {
				match.start, matches = min(match.start, matches[len(matches)-1].start), matches[:len(matches)-1]
			}
			matches = append(matches, match)
		}
	}
	return matches
}
