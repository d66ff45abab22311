// Package fulltext splits text into words for search. The index, a query and a snippet all go by these
// words, so they agree on what matches. FTS5's own tokenizers take a Chinese sentence for one word.
package fulltext

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWordBytes is how much of a word counts. It holds a SHA-256 in hex.
const maxWordBytes = 64

// gap stands in a document between words that are no neighbours. It is never a word of a query.
const gap = "· "

// A word has its text in lower case and without accents, and the bytes that it came from.
type word struct {
	text       string
	start, end int
	// inner holds where in text another part of an identifier begins, as "User" does in getUser.
	inner []int
}

// Document returns what the index holds for some texts: words, set apart by spaces.
func Document(texts ...string) string {
	var all, endings strings.Builder
	seen := map[string]bool{}
	for _, text := range texts {
		for w := range words(text) {
			all.WriteString(w.text + " ")
			for _, at := range w.inner {
				if ending := w.text[at:]; !seen[ending] {
					seen[ending] = true
					endings.WriteString(ending + " " + gap)
				}
			}
		}
		if text != "" {
			all.WriteString(gap)
		}
	}
	return all.String() + endings.String()
}

// words yields runs of letters and digits. In a script that needs no spaces, each character is a word, and so is an emoji.
func words(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		var (
			current  word
			folded   []byte
			previous rune
		)
		flush := func() bool {
			if len(folded) == 0 {
				return true
			}
			done := current
			done.text, current, folded = string(folded), word{}, folded[:0]
			return yield(done)
		}
		for at, size := 0, 0; at < len(text); at += size {
			size = characterSize(text[at:])
			character := text[at : at+size]
			first, _ := utf8.DecodeRuneInString(character)
			alone := standsAlone(first)
			inWord := alone || unicode.In(first, unicode.Letter, unicode.Number) || len(folded) > 0 && unicode.IsMark(first)
			if (alone || !inWord) && !flush() {
				return
			}
			if !inWord {
				continue
			}
			if len(folded) == 0 {
				current.start = at
			}
			if current.end = at + size; len(folded) < maxWordBytes {
				next, _ := utf8.DecodeRuneInString(text[at+size:])
				if len(folded) > 0 && unicode.IsUpper(first) && (!unicode.IsUpper(previous) || unicode.IsLower(next)) {
					current.inner = append(current.inner, len(folded))
				}
				folded = appendFolded(folded, character)
			}
			if previous = first; alone && !flush() {
				return
			}
		}
		flush()
	}
}

// characterSize counts the bytes of the first character with the accents that follow it.
func characterSize(text string) int {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		return 1
	}
	return max(1, norm.NFKC.NextBoundaryInString(text, true))
}

func standsAlone(r rune) bool {
	return r >= utf8.RuneSelf && r != utf8.RuneError && (r == 'ー' || r == 'ｰ' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So))
}

// plainLetters has the letters that Unicode does not take apart, as people type them who lack the key.
var plainLetters = map[rune]string{'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d"}

// optionalMarks are accents, and the vowels of Hebrew and Arabic. The marks of other scripts make another word.
var optionalMarks = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x300, Hi: 0x36f, Stride: 1}, {Lo: 0x591, Hi: 0x5c7, Stride: 1}, {Lo: 0x64b, Hi: 0x65f, Stride: 1},
}}

func appendFolded(folded []byte, character string) []byte {
	if len(character) == 1 {
		return append(folded, byte(unicode.ToLower(rune(character[0]))))
	}
	for _, r := range norm.NFKD.String(character) {
		r = unicode.ToLower(unicode.ToUpper(r))
		if plain, ok := plainLetters[r]; ok {
			folded = append(folded, plain...)
		} else if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark, unicode.So) && !unicode.In(r, optionalMarks, unicode.Variation_Selector) {
			folded = utf8.AppendRune(folded, r)
		}
	}
	return folded
}
