package render_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestTheLimitCountsWhatIsPosted(t *testing.T) {
	layout := render.Layout{Split: render.Split, AttachAfter: 8000}
	saying := func(text string) orchestrator.Turn {
		return orchestrator.Turn{Turn: store.Turn{Said: text}, Answer: text}
	}

	// Each row repeats the headings, since the table is too wide for a code block.
	table := strings.Repeat("| A rather long heading ", 10) + "|\n" + strings.Repeat("|-", 10) + "|\n" + strings.Repeat(strings.Repeat("|12", 10)+"|\n", 230)
	require.Less(t, len(table), layout.AttachAfter)
	require.Len(t, layout.Draft(saying(table), 3), 3, "drafts keep what they have shown")
	posts, _ := layout.Final(saying(table), 0)
	require.Len(t, posts, 2)
	require.Equal(t, table, string(posts[1].Files[0].Data))

	padded := "|a|b|\n|-|-|\n" + strings.Repeat("|1"+strings.Repeat(" ", 100)+"|2|\n", 100)
	require.Greater(t, len(padded), layout.AttachAfter)
	posts, _ = layout.Final(saying(padded), 0)
	require.Len(t, posts, 1)
	require.Empty(t, posts[0].Files)
}
