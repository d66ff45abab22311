//go:build linux

package task

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/diff"
	"github.com/disclaw/disclaw/store"
)

func (f *endingFixture) review() (set diff.Set, files []string) {
	f.Helper()
	set, err := f.service.Review(f.Context(), f.agent, f.now())
	require.NoError(f, err)
	for _, file := range set.Files {
		files = append(files, fmt.Sprintf("%s %s>%s %s>%s +%d -%d %s%d", file.Change, file.OldPath, file.Path, file.OldMode, file.Mode, file.Added, file.Removed, file.Omitted, file.Summary().Rows))
	}
	return set, files
}

func TestAReviewHasAllThatAMergeWouldBringAndWritesNothing(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh(`cd $app; seq 50 > long; echo run > run.sh; echo was > became; git add .; git commit -qm More; cd $task; git merge -q main
			save committed new; echo two >> code; rm README; mv long moved; echo 51 >> moved; chmod +x run.sh; ln -sf code became
			printf 'a\0b' > picture; seq 900000 > huge; echo '* -diff' > .gitattributes; echo 'diff --git a b' > 'with space'
			echo KEY=1 > .env; echo KEY=1 > prod.env; git add prod.env; cd $app; save theirs one`)
		const state = "find . -type f | sort | xargs -d '\n' cksum"
		before := f.sh(state)
		_, files := f.review()
		require.Equal(t, []string{
			"added >.gitattributes >file +1 -0 2", "deleted >README file> +0 -1 2", "changed >became file>link +1 -1 4", "changed >code file>file +1 -0 3",
			"added >committed >file +1 -0 2", "added >huge >file +900000 -0 too_large0", "renamed long>moved file>file +1 -0 5", "added >picture >file +0 -0 binary0",
			"added >prod.env >file +1 -0 secret0", "changed >run.sh file>executable +0 -0 0", "added >with space >file +1 -0 2",
		}, files)
		require.Equal(t, before, f.sh(state))
	})
}

func TestATaskThatChangedSinceItsReviewIsNotMerged(t *testing.T) {
	for name, hasRepository := range map[string]bool{"a worktree": true, "a folder": false} {
		t.Run(name, func(t *testing.T) {
			withEnding(t, hasRepository, func(f *endingFixture) {
				f.sh("echo seen > $task/new")
				shown, files := f.review()
				require.Equal(t, []string{"added >new >file +1 -0 2"}, files)
				f.sh("echo else > $task/new")
				f.press(ReviewButtons(f.task, shown.Version)[0])
				require.Contains(t, fmt.Sprint(f.last()), "has changed since its review was shown")
				require.Equal(t, "./.tasks/fix/new", f.sh("find . -name new"))

				shown, _ = f.review()
				if hasRepository {
					f.sh("cd $task; git add new; git commit -qm 'The same work'; cd $app; save other one")
				}
				f.press(ReviewButtons(f.task, shown.Version)[0])
				f.requireGone()
				require.Equal(t, "else", f.sh("cat $(find . -name new)"))
			})
		})
	}
}

func TestAReviewCoversAConflictAndAClearedTask(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh("cd $task; save code task; cd $app; save code agent; save theirs one")
		f.merge()
		f.sh("echo both > $task/code")
		_, files := f.review()
		require.Equal(t, []string{"changed >code file>file +1 -1 3"}, files, "the agent's own work is not the task's")

		f.sh("cd $task; git commit -qam Resolve")
		require.NoError(t, f.service.remove(f.Context(), f.agent, f.task, store.TaskCleared))
		_, cleared := f.review()
		require.Equal(t, files, cleared)
	})
}
