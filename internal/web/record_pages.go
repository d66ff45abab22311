package web

import (
	"slices"
	"strings"

	"github.com/disclaw/disclaw/store"
)

// A page of a record ends after so many items, or bytes of words. Words are split at the first paragraph's end after wordsPerItem.
const itemsPerPage, wordsPerPage, wordsPerItem = 200, 48 << 10, 16 << 10

// A piece of a turn is some words, or else the step at a position.
type piece struct {
	words    string
	position int
}

// pagesOf returns at least one page.
func pagesOf(turn store.Turn) [][]piece {
	pages, size, from := [][]piece{nil}, 0, 0
	add := func(p piece) {
		if len(pages[len(pages)-1]) >= itemsPerPage || size >= wordsPerPage {
			pages, size = append(pages, nil), 0
		}
		pages[len(pages)-1], size = append(pages[len(pages)-1], p), size+len(p.words)
	}
	addWords := func(to int) {
		for from < to {
			end := from + paragraphEnd(turn.Said[from:to], wordsPerItem)
			if words := strings.Trim(turn.Said[from:end], "\n"); strings.TrimSpace(words) != "" {
				add(piece{words: strings.ToValidUTF8(words, "")})
			}
			from = end
		}
	}
	// A refusal or an added message can come in mid-sentence. It is shown after that paragraph, but before the next other step.
	ends, next := make([]int, len(turn.Steps)), len(turn.Said)
	for i, step := range slices.Backward(turn.Steps) {
		if step.Kind != store.WasRefused && step.Kind != store.Steered {
			next = min(next, step.At)
		}
		ends[i] = next
	}
	for i, step := range turn.Steps {
		if step.At > from && ends[i] > from {
			addWords(from + paragraphEnd(turn.Said[from:ends[i]], step.At-from))
		}
		add(piece{position: i})
	}
	addWords(len(turn.Said))
	return pages
}

// paragraphEnd returns where the first empty line outside a code block lies, from an offset on, or else the length.
func paragraphEnd(markdown string, offset int) int {
	at, fence := 0, ""
	for line := range strings.Lines(markdown) {
		text := strings.TrimSpace(line)
		switch marks := text[:len(text)-len(strings.TrimLeft(text, "`~"))]; {
		case fence == "" && text == "" && at >= offset:
			return at
		case fence == "" && len(marks) >= len("```"):
			fence = marks
		case fence != "" && text == marks && strings.HasPrefix(marks, fence):
			fence = ""
		}
		at += len(line)
	}
	return at
}
