package tokens

import (
	"errors"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/disclaw/disclaw/internal/notice"
)

// Flags on the command line override these.
func init() {
	if err := errors.Join(flag.Set("rapid.seed", "17"), flag.Set("rapid.checks", "2000")); err != nil {
		panic(err)
	}
}

// markup has all that Markdown may use up: its signs, white space, a list's number and a task's tick.
const markup = "*_~`#>-+=|:[]()!<\\\"'. \t\r\n1x"

var texts = rapid.Custom(func(t *rapid.T) string {
	atoms := append(strings.Split(markup, ""), "a", "b", "Zed", "é", "漢", "🙂", "7 ", "/", "&amp;", "$", "{", "}", ";", "@", "\x00", "\ue000", "\ue001",
		"\n", "\n\n", "**", "~~", "```", "\n```go\n", "\n- ", "\n  - ", "\n1. ", "- [x] ", "\n> ", "\n    ", "\n|-|-|\n", "\nh|i\n-|-\n", "](", "![", "[c]: d",
		"](https://e.test/f)", `](g "h")`, "https://e.test/f", "www.e.test", "<b>", "<!--", "-->", "<ab:c>", "/*", "//")
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(atoms), 0, 40).Draw(t, "atoms"), "")
})

// shown is all the text that nodes put on a page.
func shown(nodes []Node) string {
	var text strings.Builder
	for _, node := range nodes {
		text.WriteString(node.Text + shown(node.Children) + node.URL + textOfLines(node.Lines))
	}
	return text.String()
}

func TestMarkdownLosesNoText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		nodes := Markdown(t.Context(), text, testNames)
		rest, found := shown(nodes), false
		for _, character := range text {
			if !strings.ContainsRune(markup, character) {
				_, rest, found = strings.Cut(rest, string(character))
				require.True(t, found, "%q is lost from %q", character, outline(nodes))
			}
		}
	})
}

func TestANoticeShowsAValueExactlyWhateverSurroundsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typed := "§" + strings.ReplaceAll(texts.Draw(t, "typed"), "\r", "") + "§"
		n := notice.New("%s%s%s", texts.Draw(t, "before"), notice.Text(typed), texts.Draw(t, "after"))
		require.Contains(t, shown(Notice(t.Context(), n, time.UTC, testNames)), typed)
	})
}

func TestEscapedTextComesBackAsItWas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := "a " + strings.NewReplacer("\n", "", "\r", "", "www.", "").Replace(texts.Draw(t, "line")) + " z"
		rapid.SyncTest(t, func(t *rapid.T) {
			require.Equal(t, "paragraph("+line+")", outline(Notice(t.Context(), notice.Markdown(notice.Text(line).Formatted(time.UTC)), time.UTC, testNames)))
		})
	})
}

func TestCodeLosesNoByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text") + string(rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(t, "bytes"))
		lines := Code(t.Context(), rapid.SampledFrom(registry().Names(false)).Draw(t, "language"), text)
		require.Len(t, lines, strings.Count(text, "\n")+1)
		require.Equal(t, text, textOfLines(lines))
	})
}
