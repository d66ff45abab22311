package render

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Pace keeps edits under a channel's rate limit and the bot's 50 requests a second, and renews the typing
// indicator before its ten seconds are over.
var Pace = orchestrator.Pace{Edit: 1200 * time.Millisecond, Typing: 8 * time.Second, Drafts: 25, Typings: 10}

// A Layout cuts one turn's words into posts. It implements orchestrator.Layout.
type Layout struct {
	// Split cuts Markdown into texts that each fit a post.
	Split func(text string) []string
	// AttachAfter is the number of posted characters above which an answer comes as a preview and a file.
	AttachAfter int
}

// Draft implements orchestrator.Layout.
func (l *Layout) Draft(turn orchestrator.Turn, shown int) []store.Content {
	if posts, fits := l.posts(turn.Turn, math.MaxInt); fits {
		return posts
	}
	preview, _ := l.posts(turn.Turn, max(shown, 1))
	return preview
}

// Final implements orchestrator.Layout.
func (l *Layout) Final(turn orchestrator.Turn, shown int) (posts []store.Content, lastIsNew bool) {
	if posts, fits := l.posts(turn.Turn, math.MaxInt); fits {
		return posts, false
	}
	file := store.Content{
		Text:  fmt.Sprintf("*The whole answer, %d characters, is in the file.*", utf8.RuneCountInString(turn.Said)),
		Files: []store.File{{Name: "answer.md", Data: []byte(turn.Said)}},
	}
	preview := l.Draft(turn, shown)
	// After long work people want the conclusion, which may lie beyond the preview.
	before, concludes := strings.CutSuffix(strings.TrimRight(turn.Said, " \n"), turn.Answer)
	earlier, _ := l.posts(store.Turn{Said: before, Steps: turn.Steps}, max(shown, 1))
	if texts := l.Split(l.clip(turn.Answer)); concludes && len(texts) > 0 && store.CountTexts(earlier) == store.CountTexts(preview) {
		preview = slices.Concat(earlier, []store.Content{{Text: texts[0]}})
	}
	return append(slices.Clip(preview), file), true
}

// posts lays out at most limit texts, and reports whether they stay within AttachAfter. It starts a new post wherever
// the turn posted something else, so that the channel reads in order, and wherever a later run took it up.
// A stretch with no text keeps an empty post, so that the others keep their positions between drafts.
func (l *Layout) posts(turn store.Turn, limit int) (posts []store.Content, fits bool) {
	text, from, length := l.clip(turn.Said), 0, 0
	ends := slices.DeleteFunc(slices.Clone(turn.Steps), func(step store.Step) bool {
		return step.Kind != store.Asked && step.Kind != store.Posted && step.Kind != store.Resumed
	})
	for _, end := range append(ends, store.Step{At: len(text)}) {
		// Words can be taken back, so a step may no longer lie between two characters.
		to := min(max(end.At, from), len(text))
		for to < len(text) && !utf8.RuneStart(text[to]) {
			to++
		}
		texts := l.Split(text[from:to])
		texts = texts[:min(len(texts), limit)]
		if limit -= len(texts); len(texts) == 0 {
			texts = []string{""}
		}
		for _, text := range texts {
			posts, length = append(posts, store.Content{Text: text}), length+utf8.RuneCountInString(text)
		}
		if last := &posts[len(posts)-1]; end.Kind == store.Resumed && last.Text != "" {
			last.Footer = "Interrupted here"
		}
		from = to
	}
	return posts, length <= l.AttachAfter && len(text) == len(turn.Said)
}

// clip leaves out what could never be posted, so that a draft costs the same however long the turn is.
func (l *Layout) clip(text string) string {
	if most := maxParsed + utf8.UTFMax*l.AttachAfter; len(text) > most {
		return strings.ToValidUTF8(text[:most], "")
	}
	return text
}
