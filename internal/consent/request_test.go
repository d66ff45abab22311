package consent

import (
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/guard"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestACommandCannotHideOrLeaveItsFence(t *testing.T) {
	needs := []guard.Need{{Covers: "`rm -rf` of `src`"}}
	text, fits := request{subject: "echo ```\n**harmless**\u202e" + strings.Repeat("😀", 5000) + "; rm -rf src", needs: needs}.text("coder")
	require.True(t, fits)
	require.LessOrEqual(t, len(utf16.Encode([]rune(text))), longestQuestion)
	require.Equal(t, 2, strings.Count(text, "```"))
	require.NotContains(t, text, "\u202e")
	for _, shown := range []string{"- `rm -rf` of `src`", "characters not shown", "; rm -rf src\n```"} {
		require.Contains(t, text, shown)
	}
}

func TestAPushNamesEveryRefOrIsNotAsked(t *testing.T) {
	push := orchestrator.Action{Name: "git.example/app", Refs: []string{"refs/heads/a", ":refs/heads/b"}}
	text, fits := pushRequest(push).text("coder")
	require.True(t, fits)
	require.Contains(t, text, "- pushing, by force too, to `refs/heads/a` in `git.example/app`\n- deleting `refs/heads/b` in `git.example/app`")

	push.Refs = strings.Fields(strings.Repeat("refs/tags/v1 ", 100))
	_, fits = pushRequest(push).text("coder")
	require.False(t, fits)
}
