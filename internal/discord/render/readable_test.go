package render_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
)

// code lets a raw string hold backticks.
var code = strings.NewReplacer("'", "`").Replace

var rewritten = map[string][2]string{
	"table": {
		"Sizes:\n| File | Lines | Note |\n|---|--:|:-:|\n| 'a.go' | 7 | **new** |\n| 漢字 | 120 | ✅ |\n\nDone.",
		"Sizes:\n'''\nFile  Lines  Note\n----  -----  ----\na.go      7  new\n漢字    120   ✅\n'''\n\nDone.",
	},
	"table without borders": {"a | b\r\n--|--\r\n1 | 2\r\nafter", "'''\na  b\n-  -\n1  2\n'''\r\nafter"},
	"half a row":            {"| a | b |\n|-|-|\n| one", "'''\na    b\n---  -\none\n'''"},
	"signs in cells":        {"|a|b|\n|-|-|\n|__init__.py|2*3*4|\n|x\\|y<br>z|Vec<T>|", "'''\na            b\n-----------  ------\n__init__.py  2*3*4\nx|y z        Vec<T>\n'''"},
	"surplus cells":         {"|a|b|\n|-|-|\n|1|'ls | wc'|", "'''\na  b\n-  -------\n1  ls | wc\n'''"},
	"wide table":            {"|Name|Why|Who|\n|-|-|-|\n|a|" + repeat("x", 80) + "||", "- Name: **a**\n  - Why: " + repeat("x", 80)},
	"table with a link":     {"|a|b|\n|-|-|\n|1|[x](https://example.com)|", "- a: **1**\n  - b: [x](https://example.com)"},
	"quoted table":          {"> |a|b|\n> |-|-|\n> |1|2|", "> - a: **1**\n>   - b: 2"},
	"deep headings":         {"### a\n#### b ##\n###### **c** d", "### a\n**b**\n**c** d"},
	"rules":                 {"a\n\n---\n* * *\n<hr>\nb", "a\n\n" + repeat("────────────\n", 3) + "b"},
	"task boxes":            {"- [ ] a\n  1. [x] b\n[x] c", "- ⬜ a\n  1. ✅ b\n[x] c"},
	"images":                {"![a](https://example.com/a) ![](http://example.com/b) ![c](c.png)", "[a](https://example.com/a) [image](http://example.com/b) c (c.png)"},
	"links to files":        {"See [the report](/workspace/a_b.md), [a.go](src/a.go:12 \"t\") or ['b.go'](<file:///w/b.go>).", "See the report ('/workspace/a_b.md'), a.go ('src/a.go:12') or '/w/b.go'."},
	"badge":                 {"[![build](https://example.com/a)](https://example.com/b)", "[build](https://example.com/b)"},
	"line breaks":           {"a<br>b<BR />\n- c<br/>d\n> e<br>f", "a\nb\n- c\n  d\n> e\n> f"},
	"details":               {"<details>\n<summary>Log</summary>\n<b>a</b> <kbd>b</kbd>\n</details>", "**Log**\n**a** 'b'"},
	"details in one line":   {"<details><summary>Log</summary>a</details>", "**Log**\na"},
}

var untouched = map[string]string{
	"table in a fence":  "'''\n| a | b |\n|---|---|\n#### c<br>\n---\n'''",
	"quoted fence":      "> '''\n> a<br>b\n> '''",
	"links":             "[a](https://example.com/a.md), [b](mailto:b@example.com), '[c](c.md)' and handlers[name](request.body)",
	"shell pipes":       "Run ls | wc -l to count.\nOr cat a | sort.",
	"uneven delimiter":  "| a | b |\n|---|",
	"inline code":       "Use '<br>' or '![a](b)', or \\<br>.",
	"tags talked about": "A <b> tag, the <details> element, List<String> and a < b > c.",
	"Discord's own":     "<@1> <#2> <t:3:R> <https://example.com> ||spoiler||\n-# small\n####5",
}

func TestWhatDiscordDoesNotDrawIsRewritten(t *testing.T) {
	for name, c := range rewritten {
		t.Run(name, func(t *testing.T) { require.Equal(t, []string{code(c[1])}, render.Split(code(c[0]))) })
	}
}

func TestAllElseIsUntouched(t *testing.T) {
	for name, text := range untouched {
		t.Run(name, func(t *testing.T) { require.Equal(t, []string{code(text)}, render.Split(code(text))) })
	}
}

func TestATableBeyondTheParsersShareLosesNoRow(t *testing.T) {
	parts := render.Split("|a|b|\n|-|-|\n" + repeat("|left|right|\n", 10_000))
	require.Contains(t, parts[0], "left  right")
	require.Equal(t, 10_000, strings.Count(strings.Join(parts, ""), "right"))
}

func TestHalfWrittenTextFits(t *testing.T) {
	for _, c := range rewritten {
		for end := range c[0] {
			requireFit(t, code(c[0][:end]))
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, c := range rewritten {
		f.Add(code(c[0]), uint8(0))
		f.Add(code(c[0])+"\n", uint8(60))
	}
	for _, text := range untouched {
		f.Add(code(text), uint8(60))
	}
	f.Fuzz(func(t *testing.T, text string, more uint8) { requireFit(t, repeat(text, 1+int(more))) })
}

func requireFit(t *testing.T, text string) {
	for _, part := range render.Split(text) {
		require.LessOrEqual(t, notice.Length(part), render.PartLimit)
		require.NotEmpty(t, strings.TrimSpace(part))
		require.True(t, utf8.ValidString(part) || !utf8.ValidString(text), "a character was cut")
	}
}

func BenchmarkSplitMegabyte(b *testing.B) {
	for name, piece := range map[string]string{
		"prose":       "Some words, and some more of them.\n",
		"tables":      "|a|b|\n|-|-|\n|`x\\|y`|**z**|\n\n",
		"short rows":  repeat("|a", 1000) + "\n" + repeat("|-", 1000) + "\n" + repeat("|\n", 9000),
		"open links":  repeat("![a](", 790) + "\n",
		"emphasis":    "<" + repeat("*a_ ", 990) + "\n",
		"comments":    repeat("<!--", 990) + "\n",
		"deep quotes": repeat(">", 3000) + "\n",
	} {
		text := repeat(piece, 1<<20/len(piece))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				render.Split(text)
			}
		})
	}
}
