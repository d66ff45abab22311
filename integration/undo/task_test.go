//go:build integration

package undo_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func TestATaskAndItsAgentUndoOnlyTheirOwnCommits(t *testing.T) {
	f := newGitFixture(t)
	start := f.git("rev-parse", "main")
	f.shell(`echo agent > code.txt && git commit -qam "Of the agent"`, 0)
	started := f.Command(agent, "task", simdiscord.Args{"prompt": "Mend"}).Content
	mention := regexp.MustCompile(`<#(\d+)>`).FindStringSubmatch(started)
	require.NotNil(t, mention, started)
	thread := mention[1]
	f.Ask(thread, harness.Shell(`echo task > code.txt && git commit -qam "Of the task"`))
	posts := f.Discord.BotMessages(thread)
	require.Contains(t, posts[len(posts)-1].Content, "1 file changed")
	folders, err := filepath.Glob(f.Path(agent, ".tasks/mend-*"))
	require.NoError(t, err)
	require.Len(t, folders, 1)
	name := filepath.Base(folders[0])
	branch, file := "disclaw/"+name, ".tasks/"+name+"/code.txt"
	require.Contains(t, f.Command(thread, "diff", nil).Content, "--- a/code.txt\n+++ b/code.txt\n@@ -1 +1 @@\n-broken\n+task")

	require.Regexp(t, "(?s)Restored: `app/code.txt`\n.*Of the agent", f.Command(agent, "undo", nil).Content)
	require.Equal(t, start, f.git("rev-parse", "main"))
	require.Equal(t, "Of the task", f.git("log", "-1", "--format=%s", branch))
	f.requireFiles(map[string]string{"app/code.txt": "broken\n", file: "task\n"})

	f.shell(`echo again > code.txt && git commit -qam "Again"`, 0)
	f.bot.Stop()
	f.Serve("DOCKER_HOST=" + f.docker.Host())
	require.Regexp(t, "(?s)Restored: `code.txt`\n.*Of the task", f.Command(thread, "undo", nil).Content)
	require.Equal(t, start, f.git("rev-parse", branch))
	require.Equal(t, "Again", f.git("log", "-1", "--format=%s", "main"))
	f.requireFiles(map[string]string{"app/code.txt": "again\n", file: "broken\n"})
	status := f.Ask(thread, harness.Shell(`echo "changes: $(git status --short | wc -l)"`))
	require.Contains(t, strings.ReplaceAll(status, `\`, ""), "changes: 0")
}
