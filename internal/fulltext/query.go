package fulltext

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Query is what someone typed. A document matches if it has all of its terms.
type Query []term

// A term is words that must follow each other, such as those of a path or of a phrase in quotes.
type term struct {
	words []string
	// prefix is set if the last word may go on.
	prefix bool
}

// Parse takes any text. Without a word in it, the Query is empty.
func Parse(typed string) (query Query) {
	pieces := strings.Split(strings.NewReplacer("“", `"`, "”", `"`, "„", `"`).Replace(typed), `"`) // as phones type them
	for i, piece := range pieces {
		if isQuoted := i%2 == 1 && i < len(pieces)-1; isQuoted {
			query = query.with(piece, false)
			continue
		}
		for field := range strings.FieldsSeq(piece) {
			query = query.with(strings.TrimRight(field, "*"), true)
		}
	}
	return query
}

func (q Query) with(text string, mayGoOn bool) Query {
	var t term
	for w := range words(text) {
		t.words = append(t.words, w.text)
		// A single letter, as in "C" or "a.c", would match too much.
		t.prefix = mayGoOn && w.end == len(text) && utf8.RuneCountInString(text[w.start:]) > 1
	}
	if len(t.words) == 0 {
		return q
	}
	return append(q, t)
}

// Match returns the query in FTS5's syntax. No word can hold a quote.
func (q Query) Match() string {
	phrases := make([]string, len(q))
	for i, t := range q {
		if phrases[i] = `"` + strings.Join(t.words, " ") + `"`; t.prefix {
			phrases[i] += "*"
		}
	}
	return strings.Join(phrases, " AND ")
}

// endsAt reports whether the term matches the last of some words.
func (t term) endsAt(recent []word) bool {
	if len(recent) < len(t.words) {
		return false
	}
	last, wanted := recent[len(recent)-1], t.words[len(t.words)-1]
	matches := func(at int) bool {
		return last.text[at:] == wanted || t.prefix && strings.HasPrefix(last.text[at:], wanted)
	}
	if len(t.words) == 1 {
		return matches(0) || slices.ContainsFunc(last.inner, matches)
	}
	return matches(0) && slices.EqualFunc(recent[len(recent)-len(t.words):len(recent)-1], t.words[:len(t.words)-1],
		func(w word, wanted string) bool { return w.text == wanted })
}
