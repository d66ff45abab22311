package simpage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simpage"
)

func draw(t *testing.T, act func(owner *simdiscord.Person)) string {
	server := simdiscord.New(simdiscord.Options{})
	defer server.Close()
	act(server.Owner())
	var page strings.Builder
	require.NoError(t, simpage.Draw(&page, server, "general"))
	return page.String()
}

func TestOnlyWhatDiscordDrawsIsDrawn(t *testing.T) {
	for text, want := range map[string]string{
		"**a *b*** `*c*` \\*d\\* snake_case_name": "<b>a <i>b</i></b> <code>*c*</code> *d* snake_case_name",
		"```go\n# a < b\n```":                     "<pre># a &lt; b</pre>",
		"-# small":                                `<div class="subtext">small</div>`,
		"> ### title":                             "<blockquote><h3>title</h3></blockquote>",
		"#### title":                              ">#### title<",
		"| a | b |\n|---|---|":                    ">|---|---|<",
		"- [ ] a<br>":                             `<div class="item">[ ] a&lt;br&gt;</div>`,
		fmt.Sprintf("<t:%d:R>", time.Now().Add(3*time.Hour).Unix()): "in 3 hours",
	} {
		require.Contains(t, draw(t, func(owner *simdiscord.Person) { owner.Say("general", text) }), want)
	}
}

func TestAMessageShowsWithAllAroundItAndStaysText(t *testing.T) {
	const tag = "<script>"
	page := draw(t, func(owner *simdiscord.Person) {
		first := owner.Say("general", tag+" **"+tag+"** `"+tag+"` ["+tag+"](https://example.com) ||"+tag+"||")
		reply := owner.Say("general", "hello", simdiscord.ReplyTo(first), simdiscord.WithFiles(simdiscord.File{Name: tag, Data: []byte("abc")}))
		owner.Edit(reply, "hello "+owner.Mention())
	})
	require.NotContains(t, page, tag)
	for _, want := range []string{"DisClaw's simulator", `class="quoted"`, ">@owner<", "(edited)", "3 bytes"} {
		require.Contains(t, page, want)
	}
}
