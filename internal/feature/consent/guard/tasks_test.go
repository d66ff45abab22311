package guard

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

func TestWritesStayInTheirTree(t *testing.T) {
	all, err := profiles.Builtin()
	require.NoError(t, err)
	worktree, plain := store.Task{Name: "a", Project: "app", Branch: "disclaw/a"}, store.Task{Name: "a"}
	const outside = "outside this task's folder"
	for _, c := range []struct {
		profile string
		task    store.Task
		// what is a command for developer, and otherwise the path of a Write.
		what, refusal string
	}{
		{"developer", worktree, "echo x > main.go; cp /workspace/app/go.mod .; touch /tmp/x ~/.cache/x; cat ../b/main.go", ""},
		{"developer", worktree, "echo x > /workspace/app/main.go", outside},
		{"developer", worktree, "touch ../ab/main.go", outside},
		{"developer", worktree, "rm -rf ../*", outside},
		{"developer", worktree, "rm -rf /workspace/.tasks/a", "break this task's folder"},
		{"developer", worktree, "rm .git", "break this task's folder"},
		{"developer", store.Task{}, "cat .tasks/a/main.go > app/main.go", ""},
		{"developer", worktree, "cd ../../app && git commit -am x", outside},
		{"developer", worktree, "git -C /workspace/app add -A", outside},
		{"developer", worktree, "git -C ../b stash", outside},
		{"developer", worktree, "git --git-dir=../../app/.git commit -m x", outside},
		{"developer", worktree, "git --work-tree ../b reset --hard", outside},
		{"developer", worktree, "git -C ../../app log; git commit -am x; git -C sub add .; git --git-dir=.git add .; git -C /tmp/x commit; git -C ~/x pull", ""},
		{"developer", worktree, "cd ../../app; git status; git diff; git stash list; git branch -a --contains x; git apply --check /tmp/p", ""},
		{"developer", store.Task{}, "git -C .tasks/a commit -am x", "only in their own threads"},
		{"developer", store.Task{}, "git -C .tasks/a log; git add -A; cd app; git merge disclaw/a", ""},
		{"developer", store.Task{}, "rm -rf .tasks", "only in their own threads"},
		{"sandboxed", store.Task{}, "/workspace/.TASKS/a/x", "only in their own threads"},
		{"sandboxed", plain, memory + "/MEMORY.md", ""},
		{"researcher", plain, "/workspace/.tasks/a/notes/x.md", ""},
		{"researcher", plain, "/workspace/.tasks/a/x.md", "may not change"},
		{"researcher", plain, "/workspace/notes/x.md", outside},
	} {
		profile, _ := all.Get(c.profile)
		call, in := Call{Tool: "Write", Dir: workspace + "/" + c.task.Folder(), Task: c.task}, toolInput{FilePath: c.what}
		if c.profile == "developer" {
			call.Tool, in = "Bash", toolInput{Command: c.what}
		}
		call.Input, err = json.Marshal(in)
		require.NoError(t, err)
		if refusal := Check(profile, call).Refusal; c.refusal == "" {
			require.Empty(t, refusal, c.what)
		} else {
			require.Contains(t, refusal, c.refusal, c.what)
		}
	}
}
