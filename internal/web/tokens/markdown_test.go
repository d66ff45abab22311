package tokens

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
)

func testNames(of Type, id string) string {
	return map[string]string{"person 1": "Ada *L*", "role 2": "leads", "channel 3": "shop"}[string(of)+" "+id]
}

// outline writes nodes on one line, as type(content), and text as it is.
func outline(nodes []Node) string {
	var out strings.Builder
	for _, node := range nodes {
		content := node.Text + outline(node.Children)
		if node.Type == Text {
			out.WriteString(content)
			continue
		}
		for _, more := range []string{node.URL, node.Align, textOfLines(node.Lines)} {
			if more != "" {
				content += "→" + more
			}
		}
		if node.Number != 0 {
			content += fmt.Sprint("→", node.Number)
		}
		if node.Type == Time {
			content += "→" + node.Time.UTC().Format(time.DateOnly)
		}
		fmt.Fprintf(&out, "%s(%s)", node.Type, content)
	}
	return out.String()
}

func TestWhatOnlyLooksLikeMarkupStaysAsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, text := range []string{
			`src/**/*.js and C:\temp\_old\*`, "src/**/*.js or lib/**/*.ts", "*.js and src/*.ts", "pkg/__init__.py and __main__.py", "snake_case_name",
			"2*3*4", "a~b~c, ~5 to 10~", `\d+\.\d+ in .\dir\_x`, "make \\\nall", "one\ntwo", "<script>alert(1)</script>", "<!-- note -->", "&amp; &#65;",
			"<xsl:template> <javascript:alert(1)> <me@example.test>", "git@example.test:a/b.git", "[1]: https://", "[a][b] m[i]",
		} {
			assert.Equal(t, "paragraph("+text+")", outline(Markdown(t.Context(), text, testNames)))
		}
	})
}

func TestMarkdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for text, want := range map[string]string{
			"_a_ **b** ~~c~~ `*d*` \\*e\\*":        "paragraph(emphasis(a) strong(b) struck(c) code(*d*) *e*)",
			"**src/** and **.env**.":               "paragraph(strong(src/) and strong(.env).)",
			"## T\n> q\n\n---":                     "heading(T→2)quote(paragraph(q))rule()",
			"3. a\n   - b\n     - c\n4. d":         "numbered_list(item(paragraph(a)list(item(paragraph(b)list(item(paragraph(c))))))item(paragraph(d))→3)",
			"- [x] a\n- [ ] b":                     "list(item(paragraph(checked()a))item(paragraph(unchecked()b)))",
			"a\nb|c\n-|-\n---":                     "paragraph(a)table(row(cell(b)cell(c)))rule()",
			"```go title\r\n\ta\r\n\r\nb\r\n```":   "code_block(go title→\ta\n\nb)",
			"```c":                                 "code_block(c)",
			"```\nstill written":                   "code_block(→still written)",
			"|a|b|\n|-|-:|\n|`c\\|d`|e|f|\n|g|":    "table(row(cell(a)cell(b→right))row(cell(code(c|d))cell(e|f→right))row(cell(g)cell()))",
			"[a](https://x.test/b_(c))":            "paragraph(link(a→https://x.test/b_(c)))",
			"(see https://x.test/b_(c)).":          "paragraph((see link(https://x.test/b_(c)→https://x.test/b_(c))).)",
			`![a](https://x.test/p.png "t")`:       `paragraph(link(a→https://x.test/p.png) "t")`,
			"[![a](http://x.test)](http://y.test)": "paragraph(link(a→http://x.test) link(http://y.test→http://y.test))",
			"[a](JavaScript:b) [c](src/d.go:3) [e](//x.test) ![f](data:g)": "paragraph(a (code(JavaScript:b)) c (code(src/d.go:3)) e (code(//x.test)) f (code(data:g)))",
			"<@1> <@!1> <@&2> <#3> <@9> `<@1>`":                            "paragraph(person(Ada *L*) person(Ada *L*) role(leads) channel(shop) person(unknown person 9) code(<@1>))",
			"<t:86400:R> <a:_wave_:5> </task new:6>":                       "paragraph(time(R→1970-01-02) emoji(:_wave_:) code(/task new))",
		} {
			assert.Equal(t, want, outline(Markdown(t.Context(), text, testNames)), text)
		}
	})
}

func TestAPersonsTextIsAsTyped(t *testing.T) {
	assert.Equal(t, `# *a* \_ person(Ada *L*)`, outline(Plain(`# *a* \_ <@1>`, testNames)))
}

func TestANoticesValuesAreNotParsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const typed = "**`a`** \\_ [b](https://x.test) <@1> \ue0000\ue001"
		n := notice.New("**%s** in %s, %s: run %s or `%s` \ue0007\ue001", notice.Text(typed), notice.Channel("3"), notice.In(time.Unix(0, 0)), notice.Command("new"), notice.Text("a`b"))
		assert.Equal(t, "paragraph(strong("+typed+") in channel(shop), time(R→1970-01-01): run code(/new) or code(a`b) \ue0007\ue001)",
			outline(Notice(t.Context(), n, time.UTC, testNames)))
	})
}

func TestTextPastALimitIsWholeAndPlain(t *testing.T) {
	for limit, text := range map[string]string{
		"size":         "*a* " + strings.Repeat("b", maxMarkdownBytes),
		"quotes":       strings.Repeat("> ", 50_000) + "a",
		"lists":        strings.Repeat("- ", 50_000) + "a",
		"emphasis":     strings.Repeat("*a ", 100) + strings.Repeat("b* ", 100),
		"marks":        strings.Repeat("*a_ ", maxMarks),
		"brackets":     strings.Repeat("<", 250_000),
		"nodes":        strings.Repeat("a\n\n", maxNodes+1),
		"filled cells": strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + strings.Repeat("\nb", 1000),
	} {
		assert.True(t, outline(Markdown(t.Context(), text, testNames)) == "paragraph("+text+")", limit)
	}

	late, cancel := context.WithCancel(t.Context())
	cancel()
	require.Equal(t, "paragraph(**<@1>)", outline(Notice(late, notice.New("**%s", notice.Text("<@1>")), time.UTC, testNames)))
}

func TestCallsShareABudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := WithBudget(t.Context())
		require.Equal(t, "paragraph(emphasis(a))", outline(Markdown(ctx, "*a*", testNames)))
		ctx.Value(spentKey{}).(*atomic.Int64).Add(int64(maxSharedTime))
		assert.Equal(t, "paragraph(*a*)", outline(Markdown(ctx, "*a*", testNames)))
		assert.Equal(t, []Line{{{Text: "var a"}}}, Code(ctx, "go", "var a"))
	})
}
