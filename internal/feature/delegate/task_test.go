package delegate_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestATaskSendsAndDelegatesItsOwnFileBeforeTheWorkspaces(t *testing.T) {
	withFixture(t, "a>b", func(t *testing.T, f *fixture) {
		task := simcore.ReadyTask(t, f.db, f.agents["a"], "fix")
		require.NoError(t, os.MkdirAll(filepath.Join(f.root, "a", task.Folder()), 0o755))
		for name, text := range map[string]string{task.Folder() + "/both.txt": "task", "both.txt": "top", "other.txt": "other"} {
			require.NoError(t, os.WriteFile(filepath.Join(f.root, "a", name), []byte(text), 0o644))
		}
		names, wanted := []string{"both.txt", "/workspace/both.txt", "other.txt"}, []string{"task", "top", "other"}
		f.scripts["a"] = func(t turn) string {
			if t.Text != "go" {
				return "heard back"
			}
			for _, name := range names {
				t.call("send_file", map[string]string{"path": name})
			}
			return t.give("b", names...)
		}
		require.NoError(t, f.Submit(t.Context(), orchestrator.Message{SourceID: "1", Agent: "a", ChannelID: task.ThreadID, From: owner, Text: "go"}))
		f.wait()

		var sent, copied []string
		for _, post := range f.chat.Posts("") {
			for _, file := range post.Files {
				sent = append(sent, string(file.Data))
			}
		}
		require.Equal(t, wanted, sent)
		inbox := os.DirFS(filepath.Join(f.root, "b", workspace.Inbox))
		require.NoError(t, fs.WalkDir(inbox, ".", func(name string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(name) != ".txt" {
				return err
			}
			data, err := fs.ReadFile(inbox, name)
			copied = append(copied, string(data))
			return err
		}))
		require.ElementsMatch(t, wanted, copied)
		require.Contains(t, f.channel(task.ThreadID), "heard back")
	})
}
