//go:build linux

package task

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestMergeBringsUncommittedWorkAndLeavesTheAgentsOwnAsItWas(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh(`cd $task; save a a; echo two > code; echo new > 'é b'; mkdir node_modules; touch node_modules/x
			cd $app; save b b; echo staged > README; git add README; echo unstaged > README; touch mine`)
		require.Contains(f, f.merge().Text, "merged this task into `main` of `app`: `a`, `code`, `é b`.\nThe task has ended")
		require.Equal(f, "MM README\n?? mine\ntwo\nunstaged\nstaged", f.sh("cd app; git status --short; git show HEAD:code; cat README; git show :README"))
		f.requireGone()
		_, err := f.orch.Press(f.Context(), orchestrator.Operator(), buttons(f.task)[0].Action, nil)
		require.ErrorIs(f, err, errOver)
	})
}

func TestMergePausesTheTasksPreviewAndLeavesTheAgentsOwn(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh("cd $task; echo two > code; cd $app; echo mine > code") // The merge is refused, so the task stays.
		simcore.StartServer(f.T, f.orch, f.agent)
		server, err := f.orch.Serve(f.Context(), f.agent, f.task.Tree(), "npm run dev", 5173)
		require.NoError(f, err)
		f.merge()
		require.NoError(f, server.Wait())
		require.Len(f, f.orch.Servings(f.agent.ID), 1)
	})
}

func TestMergeChangesNothingInATreeThatIsNotReadyForIt(t *testing.T) {
	for name, c := range map[string]struct{ script, says string }{
		"an edit":          {"echo mine > code", "uncommitted work in `code`"},
		"a staged edit":    {"echo mine > code; git add code; echo one > code", "uncommitted work in `code`"},
		"a removal":        {"rm code", "uncommitted work in `code`"},
		"a new file":       {"echo mine > new", "uncommitted work in `new`"},
		"an ignored file":  {"echo new > .gitignore; echo mine > new", "uncommitted work in `new`"},
		"a folder":         {"mkdir new; echo new > .gitignore; echo mine > new/x", "Git failed"},
		"a merge":          {"git rev-parse HEAD > .git/MERGE_HEAD", "own tree is in the middle"},
		"a filter":         {"echo 'new filter=crypt' > .git/info/attributes; git config filter.crypt.clean cat", "`new` need one of the repository's own git filters"},
		"a lost worktree":  {"rm -r .git/worktrees", "no longer a worktree"},
		"a rebase in task": {"mkdir .git/worktrees/fix/rebase-merge", "task is in the middle"},
	} {
		t.Run(name, func(t *testing.T) {
			withEnding(t, true, func(f *endingFixture) {
				const look = "cd app; git rev-parse HEAD; git ls-files -s; grep -r . --exclude-dir=.git"
				before := f.sh("cd $task; echo two > code; echo new > new; cd $app; " + c.script + "; cd $top; " + look)
				require.Contains(f, f.merge().Text, c.says)
				require.Equal(f, before, f.sh(look))
				require.Equal(f, "two\nnew", f.sh("cd $task; cat code new"))
			})
		})
	}
}

func TestAConflictGoesToTheAgentAndThenMergeWorks(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh("echo theirs > $task/code; cd app; save code ours")
		for range 2 { // The agent does nothing at first.
			require.Contains(f, f.merge().Text, "conflicts with the agent's own tree in `code`")
			require.Equal(f, buttons(f.task), f.last().Buttons)
			require.Equal(f, "ours", f.sh("cd app; git status --short; cat code"))
		}
		require.Equal(f, resolveMarkers+"\n- \"code\"", f.prompts[1])
		f.sh("grep -q '^<<<<<<<' $task/code; echo both > $task/code")
		require.Contains(f, f.merge().Text, "The task has ended")
		require.Equal(f, "both", f.sh("cd app; git status --short; cat code"))
		f.requireGone()
	})
}

func TestConflictsGoToTheAgentWhateverTheLimitsOnAPersonsMessages(t *testing.T) {
	for name, c := range map[string]struct{ perMinute, files int }{
		"the press is the last message allowed": {perMinute: 1, files: 1},
		"the list is longer than a message":     {perMinute: 10, files: 30},
	} {
		t.Run(name, func(t *testing.T) {
			withEnding(t, false, func(f *endingFixture) {
				f.stop()
				f.perMinute = c.perMinute
				f.start()
				f.sh(fmt.Sprintf("for n in $(seq %d); do name=%s$n; echo ours > $name; echo theirs > $task/$name; done", c.files, strings.Repeat("x", 150)))
				require.Contains(f, f.merge().Text, "I have asked the agent to resolve that")
				require.Len(f, f.prompts, 1)
			})
		})
	}
}

func TestAConflictWithoutMarkersIsNeverSettledUnasked(t *testing.T) {
	for name, c := range map[string]struct{ inTask, inAgents, merged string }{
		"binary":               {`printf 'task\0' > code`, `printf 'agent\0' > code`, "task"},
		"deleted in the task":  {"rm code", "echo agent > code", "agent"},
		"deleted by the agent": {"echo task > code", "rm code", "task"},
	} {
		t.Run(name, func(t *testing.T) {
			withEnding(t, true, func(f *endingFixture) {
				head := f.sh("cd $task; " + c.inTask + "; cd $app; " + c.inAgents + "; git commit -qam Change; git rev-parse HEAD")
				require.Contains(f, f.merge().Text, "conflicts with the agent's own tree in `code`")
				require.Equal(f, resolveMarkers+"\n- \"code\""+oneSidedNote, f.prompts[0])
				question := f.merge()
				require.Contains(f, question.Text, "Both sides changed `code`")
				require.Equal(f, head, f.sh("git -C app rev-parse HEAD"))
				require.Contains(f, f.press(question.Buttons[0]).Text, "The task has ended")
				require.Equal(f, c.merged, f.sh(`tr -d '\0' < app/code`))
			})
		})
	}
}

func TestLongConflictMarkersAreNotMerged(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh("echo theirs > $task/code; cd app; save code ours; echo 'code conflict-marker-size=32' > .git/info/attributes")
		f.merge()
		require.Contains(f, f.merge().Text, "conflicts with the agent's own tree in `code`")
	})
}

func TestMergeMakesARepositorysFirstCommit(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh("git -C app switch -q --orphan new; cd $task; git update-ref -d HEAD; git rm -qrf .; echo a > a")
		require.Contains(f, f.merge().Text, "into `new` of `app`: `a`.\nThe task has ended")
		require.Equal(f, "a", f.sh("cd app; git status --short; git show HEAD:a"))
	})
}

func TestMergeRunsNoProgramOfTheRepositoryAndCommitsNoSecret(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh(`printf '#!/bin/sh\ntouch ~/ran\ncat\n' > ~/program; chmod +x ~/program; cd app; save b b
			for hook in pre-commit post-commit post-merge reference-transaction; do cp ~/program .git/hooks/$hook; done
			echo 'README filter=all' > .git/info/attributes; git config filter.all.clean ~/program; git config core.fsmonitor ~/program
			cd $task; touch README .env .env.example; git init -q lib`)
		post := f.merge()
		require.Regexp(f, "`.env.example`.\nThe task stays open(.|\n)*Untracked files: `lib/`\n.*secrets: `.env`$", post.Text)
		require.NoFileExists(f, filepath.Join(f.top, "app/.env"))
		f.press(post.Buttons[0])
		require.NoFileExists(f, filepath.Join(f.home, "ran"))
		f.requireGone()
	})
}

func TestMergeWaitsForTheTurnsInBothTrees(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.say("thread", "$ echo late > $task/late", "")
		simcore.Pass(30 * time.Second)
		f.say("channel", "$ cd app; test ! -e late; save b b", "")
		f.merge()
		simcore.Pass(45 * time.Second)
		require.NoFileExists(f, filepath.Join(f.top, "app/late"))
		simcore.Pass(time.Minute)
		require.Equal(f, "late\nb", f.sh("cd app; cat late b"))
		f.requireGone()
	})
}

func TestAMergeThatWasCutOffIsFinished(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh("cd $task; save a a; save code two; save README two; save empty three; save half four")
		f.crashInMerge(`cd app; echo a > a; rm code; : > empty; printf fo > half
			for name in index HEAD ORIG_HEAD $(git symbolic-ref HEAD); do touch .git/$name.lock; done`)
		require.Equal(f, "a\ntwo\ntwo\nthree\nfour", f.sh("cd app; git status --short; cat a code README empty half"))
		f.requireGone()
	})
}

func TestAMergeThatWasCutOffKeepsAnEdit(t *testing.T) {
	for name, script := range map[string]string{
		"made after git was killed":         "echo tw > code; touch .git/index.lock",
		"that is the start of the new file": "printf tw > code",
	} {
		t.Run(name, func(t *testing.T) {
			withEnding(t, true, func(f *endingFixture) {
				f.sh(`cd $task; save code two; echo more >> README`)
				f.crashInMerge("cd app; " + script)
				posts := f.chat.Posts("")
				require.Contains(f, posts[len(posts)-1].Text, "uncommitted work in `code`")
				require.Equal(f, "one\ntw", f.sh("cd app; cat README code"))
			})
		})
	}
}

// crashInMerge starts anew with a merge that was under way. The script makes what that left.
func (f *endingFixture) crashInMerge(script string) {
	f.stop()
	f.sh(script)
	require.NoError(f, f.db.AddMessage(f.Context(), &store.Message{
		SourceID: "cut-off", Origin: store.FromCommand, Kind: store.MergeTask, AgentID: f.agent.ID, Tree: f.task.Tree(), Attempts: 1,
		Conversation: "thread", ChannelID: "thread", Author: orchestrator.Operator(), State: store.Running, AdmittedAt: time.Now(),
	}, store.Reply{}, nil))
	f.start()
	simcore.Pass(time.Minute)
}

func TestWithoutARepositoryMergeMovesFilesAndOverwritesNone(t *testing.T) {
	withEnding(t, false, func(f *endingFixture) {
		f.sh(`mkdir docs; echo ours > docs/a; echo same > same; cd $task; mkdir docs rules .claude
			echo theirs > docs/a; echo same > same; touch b claude.md .claude/settings.json rules/style.md`)
		require.Contains(f, f.merge().Text, "conflicts with the agent's own tree in `docs/a`")
		require.NoFileExists(f, filepath.Join(f.top, "b"))
		f.sh("mv $task/docs/a $task/docs/a2")
		require.Regexp(f, "`b`, `docs/a2`.\nThe task stays open(.|\n)*Files: `.claude/settings.json`, `claude.md`, `rules/style.md`$", f.merge().Text)
		require.Equal(f, ".tasks\nb\ndocs\nsame\nours\ntheirs", f.sh("ls -A; cat docs/a docs/a2"))
	})
}

func TestDiscardNamesTheWorkThatIsNowhereElse(t *testing.T) {
	for name, c := range map[string]struct{ script, says string }{
		"nothing":         {"echo 'dist\n*.pyc' > $app/.git/info/exclude; mkdir dist node_modules; touch dist/a node_modules/b c.pyc; cd $app; echo x > code; git stash -q", ""},
		"pushed":          {"save a a; git push -q origin HEAD", ""},
		"commits":         {"save a a; git switch -q --detach HEAD~; save b b", "neither merged nor pushed: `\\w+ Save .`, `\\w+ Save .`"},
		"files":           {"echo two > code; touch new notes; echo notes > $app/.git/info/exclude", "Uncommitted changes: `code`\nUntracked files: `new`\n.*ignores.*: `notes`"},
		"a database":      {"echo dist > $app/.git/info/exclude; mkdir dist; touch dist/a dist/my.db", "ignores.*: `dist/my.db`"},
		"hidden edits":    {"git update-index --skip-worktree code; git update-index --assume-unchanged README; echo two | tee code > README", "Uncommitted changes: `README`, `code`"},
		"both marks":      {"git update-index --skip-worktree code; git update-index --assume-unchanged code; echo two > code", "Uncommitted changes: `code`"},
		"only marks":      {"git update-index --skip-worktree code README; rm README", ""},
		"a stash":         {"echo two > code; git stash push -qm idea", "Stashes.*: `On disclaw/fix: idea`"},
		"a lost worktree": {"rm -r $app/.git/worktrees", "Files: `.git`, `README`, `code`"},
		"many":            {"touch $(seq 100 199)", "Untracked files: `100`, .* and 76 more"},
	} {
		t.Run(name, func(t *testing.T) {
			withEnding(t, true, func(f *endingFixture) {
				f.sh("cd $task; " + c.script)
				post := f.discard()
				if c.says != "" {
					require.Regexp(f, "^Discard this task.*\n.*nowhere else.*\n.*"+c.says+"$", post.Text)
					post = f.press(post.Buttons[0])
				}
				require.Contains(f, post.Text, "discarded this task")
				f.requireGone()
			})
		})
	}
}

func TestDiscardAsksAgainIfANamedFileHasChanged(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh("echo two > $task/code")
		question := f.discard()
		f.sh("echo three > $task/code")
		require.Contains(f, f.press(question.Buttons[0]).Text, "has changed since I asked")
		require.Equal(f, "three", f.sh("cat $task/code"))
	})
}

func TestOnlyWhoMayUseTheAgentEndsItsTask(t *testing.T) {
	withEnding(t, false, func(f *endingFixture) {
		for _, button := range buttons(f.task) {
			_, err := f.orch.Press(f.Context(), orchestrator.Person{ID: "stranger"}, button.Action, nil)
			require.ErrorIs(f, err, orchestrator.ErrNoAccess)
		}
		require.Equal(f, store.TaskReady, f.now().State)
	})
}

func TestAPlanInATaskHasOnlyItsOwnDiscard(t *testing.T) {
	withEnding(t, false, func(f *endingFixture) {
		f.say("thread", "plan it", store.Planning)
		var labels []string
		for _, post := range f.chat.Posts("") {
			for _, button := range post.Buttons {
				labels = append(labels, button.Label)
			}
		}
		require.Equal(f, []string{"Approve", "Revise", "Discard"}, labels)
	})
}

func TestARemovalThatFailedIsFinishedAfterARestart(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.setAfterJob(func(job orchestrator.Job) error {
			if slices.Contains(job.Command, "remove") {
				return errors.New("cut off")
			}
			return nil
		})
		f.discard()
		require.True(f, f.now().Removing)
		f.stop()
		f.setAfterJob(nil)
		f.start()
		f.requireGone()
	})
}

func TestAnIdleTaskIsClearedOnlyOnceItsWorkIsSafe(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		const idle = idleDays*24*time.Hour + 2*tendEvery
		f.sh("cd $task; save a a")
		simcore.Pass(idle + 3*tendEvery)
		require.Len(f, f.chat.Posts("This task has been idle"), 1)
		require.Equal(f, store.TaskReady, f.now().State)

		f.say("thread", "$ cd $task; git push -q origin HEAD", "")
		simcore.Pass(idle)
		require.Equal(f, store.TaskCleared, f.now().State)
		require.NoDirExists(f, filepath.Join(f.top, f.task.Folder()))
		f.merge()
		require.Contains(f, f.last().Text, "`a`.\nThe task has ended")
	})
}

func TestAMergedPullRequestEndsItsTaskUnlessWorkCameAfter(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		end := func(head string) bool {
			ended, err := f.service.EndMerged(f.Context(), f.agent, f.task, head, notice.New("It was merged."))
			require.NoError(f, err)
			simcore.Pass(2 * time.Second)
			return ended
		}
		squashed := f.sh("cd $task; save a a; git rev-parse HEAD; save b b; git push -q origin HEAD")
		require.False(f, end(squashed))
		require.Regexp(f, "^It was merged.\nThe task stays open(.|\n)*pushed: `\\w+ Save b`$", f.last().Text)
		head := f.sh("cd $task; git rev-parse HEAD; git push -q origin :disclaw/fix")
		require.True(f, end(head))
		require.True(f, end(head))
		require.Len(f, f.chat.Posts("It was merged.\nThe task has ended"), 1)
		f.requireGone()
	})
}

func TestADeletedThreadLosesNoWork(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		f.sh("echo two > $task/code")
		require.NoError(f, f.orch.CancelInChannel(f.Context(), "thread"))
		simcore.Pass(2 * time.Second)
		require.NotEqual(f, "thread", f.now().ThreadID)
		require.Equal(f, f.now().ThreadID, f.last().ChannelID)
		require.Contains(f, f.last().Text, "Uncommitted changes: `code`")

		f.sh("echo one > $task/code")
		require.NoError(f, f.orch.CancelInChannel(f.Context(), f.now().ThreadID))
		simcore.Pass(2 * time.Second)
		f.requireGone()
	})
}

func TestAThreadThatWasDeletedUnseenIsReplacedAtTheNextPost(t *testing.T) {
	withEnding(t, false, func(f *endingFixture) {
		f.sh("touch $task/notes")
		_, err := f.db.ChangeTask(f.Context(), f.task.ID, func(task *store.Task) { task.ThreadID = "deleted" })
		require.NoError(f, err)
		require.NoError(f, f.orch.Announce(f.Context(), "any", "deleted", store.Content{Text: "Hello."}))
		simcore.Pass(2 * time.Second)
		require.Equal(f, f.now().ThreadID, f.last().ChannelID)
		require.Contains(f, f.last().Text, "Files: `notes`")
	})
}

func TestASubmoduleIsUnsavedOnlyWithWorkOfItsOwn(t *testing.T) {
	const record = "; cd ..; git commit -qam Move; git push -q origin HEAD"
	for name, c := range map[string]struct {
		script string
		saved  bool
	}{
		"clean":             {":", true},
		"a filter":          {"echo '* filter=x' > $(git rev-parse --git-path info/attributes); git config filter.x.clean 'touch ~/ran; cat'; touch -d tomorrow code", true},
		"an edit":           {"echo two > code", false},
		"a hidden edit":     {"git update-index --skip-worktree code; echo two > code", false},
		"an ignored file":   {"touch .env", false},
		"a stash":           {"echo two > code; git stash -q", false},
		"a branch":          {"git switch -qc idea; save a a; git switch -q main", false},
		"another commit":    {"git switch -q --detach HEAD~", false},
		"a recorded commit": {"save a a" + record, false},
	} {
		t.Run(name, func(t *testing.T) {
			withEnding(t, true, func(f *endingFixture) {
				f.sh("cd $task; git -c protocol.file.allow=always submodule -q add ~/host lib; git commit -qm Add; git push -q origin HEAD; cd lib; " + c.script)
				if post := f.discard(); c.saved {
					f.requireGone()
				} else {
					require.Contains(f, post.Text, "Repositories inside it: `lib`")
				}
				require.NoFileExists(f, filepath.Join(f.home, "ran"))
			})
		})
	}
}

func TestMergeKeepsATaskWithAHiddenEdit(t *testing.T) {
	withEnding(t, true, func(f *endingFixture) {
		// The edit keeps the file's size and time.
		f.sh("cd $task; save a a; git config core.trustctime false; touch -t 200101010000 code; git update-index --refresh; " +
			"git update-index --assume-unchanged code; echo two > code; touch -t 200101010000 code")
		require.Regexp(f, "The task stays open(.|\n)*Uncommitted changes: `code`", f.merge().Text)
		require.Equal(f, "h code", f.sh("git -C $task ls-files -v code"))
	})
}
