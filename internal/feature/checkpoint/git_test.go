//go:build unix

package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// collect makes git forget all that no ref keeps.
const collect = "git -c gc.reflogExpire=now -c gc.reflogExpireUnreachable=now gc -q --prune=now"

func TestBranchIndexAndFilesGoBackTogetherAndReturn(t *testing.T) {
	const conflict = "cd app; save code mine; colleague code theirs; git fetch -q"
	const worktree = "cd app; git worktree add -qb side ../side; echo 'gitdir: ../app/.git/worktrees/side' > ../side/.git"
	for name, c := range map[string]struct{ before, turn, says string }{
		"commit":                {"", "cd app; save creds.txt secret", "Removed: `app/creds.txt`\nGit: `app: main at \\w{7}`\nCommits dropped, and kept under `refs/disclaw/undo/\\w{8}`: `app: \\w{7} Save creds.txt`$"},
		"commit and no file":    {"echo two > app/code", "cd app; git commit -qam Two", "Two`"},
		"pull":                  {"colleague code two", "cd app; git pull -q; echo reworded > README", "Save code"},
		"merge":                 {"cd app; save mine one; colleague code two", "cd app; git pull -q", "Merge branch"},
		"rebase":                {"cd app; save mine one; colleague code two", "cd app; git pull -q --rebase", "brought back: `app: \\w+ Save mine`"},
		"amend":                 {"", "cd app; git commit -q --amend -m Reworded", "Reworded"},
		"reset":                 {"", "cd app; git reset -q --hard HEAD~", "brought back"},
		"stash":                 {"cd app; echo a > code; git stash -q; echo b > code", "cd app; git stash -q", "app: stash at"},
		"first stash":           {"echo b > app/code", "cd app; git stash -q", "app: stash deleted"},
		"older stash dropped":   {"cd app; for v in a b; do echo $v > code; git stash -q; done", "cd app; git stash drop -q 'stash@{1}'", "app: stash at"},
		"stash popped":          {"cd app; echo a > code; git stash -q", "cd app; git stash pop -q", "app: stash at"},
		"switch":                {"cd app; git switch -qc side; save code two; git switch -q main", "cd app; git switch -q side", "Git: `app: on main at \\w+`$"},
		"new branch and tag":    {"", "cd app; git switch -qc side; save code two; git tag -am One v1", "`app: side deleted`, `app: tags/v1 deleted`"},
		"branch becomes folder": {"cd app; git branch side", "cd app; git branch -m side side/one", "side/one deleted"},
		"detach":                {"", "cd app; git switch -q --detach; save code two", "Save code"},
		"from detached":         {"cd app; git switch -q --detach; save code two", "cd app; git switch -q main", "HEAD at"},
		"unborn":                {"git init -q new", "cd new; save first one", "new: main deleted"},
		"orphan":                {"", "cd app; git switch -q --orphan pages", "on main"},
		"packed refs":           {"cd app; git branch side; git pack-refs --all", "cd app; save code two; git branch -qD side; git gc -q", "side at"},
		"merge left half done":  {conflict, "cd app; ! git merge origin/main", "the index"},
		"merge finished":        {conflict + "; ! git merge origin/main", "cd app; save code both", "main at"},
		"rebase left half done": {conflict, "cd app; ! git rebase origin/main", "on main"},
		"rebase finished":       {conflict + "; ! git rebase origin/main", "cd app; echo both > code; git add code; git rebase --continue", "HEAD at"},
		"bisect":                {"cd app; save a a; save b b", "cd app; git bisect start HEAD HEAD~3", "on main"},
		"staged before":         {"cd app; echo staged > code; git add code; echo more >> code; echo n > n; git add -N n", "cd app; git commit -qam All", "All"},
		"only staged":           {"echo two > app/code", "cd app; git add code", "the index"},
		"index of version 4":    {"cd app; mkdir d; save d/one 1; save d/other 2; git update-index --index-version 4", "cd app; git rm -q --cached d/other", "the index"},
		"sparse checkout":       {"cd app; mkdir d e; save d/f 1; save e/f 2; git sparse-checkout set --sparse-index d", "cd app; save d/f two", "Save d/f"},
		"SHA-256":               {"git init -q --object-format=sha256 new; cd new; save a a", "cd new; save b b", "Save b"},
		"several, one on top":   {"git init -q; save notes one; git clone -q \"$HOST\" ./-lib", "save notes two; for r in app ./-lib; do (cd $r; save code two); done", "`main at \\w+`, `-lib: main at \\w+`, `app: main at"},
		"cloned":                {"", "mkdir deep; git clone -q \"$HOST\" deep/lib", "New repositories, moved to `.disclaw/undone/\\w+`: `deep/lib`"},
		"made on top":           {"", "git init -q; save creds.txt secret", "New repositories"},
		"renamed":               {"", "mv app moved", "put back: `app`"},
		"linked worktree":       {worktree, "cd side; save code two", "side at"},
		"worktree made":         {"", worktree + "; cd ../side; save code two", "side deleted"},
		"submodule":             {"cd app; git submodule -q add \"$HOST\" lib; git commit -qm Lib", "cd app/lib; save code two; cd ..; git commit -qam Bump", "`app/lib: main at"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newGitFixture(t)
			f.sh(c.before)
			before := f.state()
			require.Len(t, f.turn(c.turn).Buttons, 2)
			require.Zero(t, f.jobs, "a turn starts no box")
			after := f.state()
			require.NotEqual(t, before, after)

			require.Regexp(t, c.says, f.undo())
			require.Equal(t, before, f.state())
			f.sh("if [ -e app/.git ]; then cd app; " + collect + "; git fsck --no-dangling; fi")
			f.undo()
			require.Equal(t, after, f.state())
			f.undo()
			require.Equal(t, before, f.state())
		})
	}
}

func TestOnlyWhatAnUndoWouldTakeBackMakesATurn(t *testing.T) {
	f := newGitFixture(t)
	require.Zero(t, f.turn("colleague code two; cd app; touch README; git status; git fetch -q; git gc -q"))
	require.Equal(t, []string{"Changed in git only"}, f.turn("cd app; git commit -q --allow-empty -m Empty").Notes)
	require.Regexp(t, "0 files changed.*\nGit: `app: main at \\w+`$", f.lastDiff().Text)
	require.Equal(t, []string{"1 file changed"}, f.turn("echo two > app/README").Notes)
	require.NotContains(t, f.undo(), "Git")
	require.Zero(t, f.jobs, "files alone need no box")
}

func TestAnUndoAsksIfTheBranchHasMovedSince(t *testing.T) {
	for name, c := range map[string]struct{ turn, since, asks string }{
		"commit":             {"save code two", "mkdir d; save d/mine one; git rm -q README; git commit -qm Gone", "`app/README`, `app/d/mine`\n.*\nMoved since.*: `app: main at \\w+`\nCommits that would be dropped: .*Gone.*Save d/mine.*Save code"},
		"switch":             {"save code two", "git switch -q --detach; save mine one", "Moved since.*HEAD at"},
		"its file committed": {"echo secret > creds.txt", "git add .; git commit -qm Later", "dropped: .*Later"},
		"its file pulled":    {"echo two > code", "git checkout -q code; colleague code three; git pull -q", "Moved since.*main at"},
		"its file staged":    {"echo secret > creds.txt", "git add .", "Moved since.*the index"},
		"its branch in use":  {"git branch side", "git switch -q side", "Moved since.*on side"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newGitFixture(t)
			before := f.state()
			f.turn("cd app; " + c.turn)
			f.sh("cd app; " + c.since)
			since := f.state()
			question, _ := f.undoAnyway()
			require.Regexp(t, c.asks, question)
			require.Equal(t, before, f.state())
			f.sh("cd app; " + collect)
			f.undo()
			require.Equal(t, since, f.state())
		})
	}
}

func TestACommitThatALaterBranchHasIsNamedAsStaying(t *testing.T) {
	f := newGitFixture(t)
	f.turn("cd app; save creds.txt secret; save code two")
	f.sh("git -C app branch side HEAD~")
	_, told := f.undoAnyway()
	require.Regexp(t, "dropped, .*: `app: \\w+ Save code`\n.*a later branch or tag has them: `app: \\w+ Save creds.txt`$", told)
}

func TestAnAnswerCoversOnlyTheCommitsThatWereAskedAbout(t *testing.T) {
	f := newGitFixture(t)
	f.turn("cd app; save code two")
	f.sh("cd app; git commit -q --allow-empty -m First")
	question := f.undoNewest("")
	f.sh("cd app; git commit -q --allow-empty -m Second")
	require.Regexp(t, "(?s)Nothing was undone.*Second", f.undoNewest(strings.Split(question.Buttons[0].Action, ":")[2]).Text)
}

func TestLaterCommitsThatHaveNothingOfTheTurnStay(t *testing.T) {
	f := newGitFixture(t)
	f.turn("echo two > app/README")
	f.sh("cd app; save mine one")
	_, told := f.undoAnyway()
	require.Contains(t, told, "Moved since, and stays where it is: `app: on main at")
	require.Equal(t, "Save mine", f.sh("cd app; git status --short; git log -1 --format=%s"))
}

func TestWhatWasPushedIsAskedAboutAndNamedAsStaying(t *testing.T) {
	for name, c := range map[string]struct{ turn, since string }{
		"in the turn":      {"save code two; git push -q; git gc -q", ""},
		"after the turn":   {"save code two", "git push -q"},
		"and fetched over": {"save code two; git push -q; colleague code three; git fetch -q", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newGitFixture(t)
			before := f.state()
			f.turn("cd app; " + c.turn)
			f.sh("cd app; " + c.since)
			pushed, atHost := f.sh("git -C app rev-parse --short=7 main"), f.sh(`git -C "$HOST" rev-parse main`)
			question, told := f.undoAnyway()
			for _, text := range []string{question, told} {
				require.Contains(t, text, "Pushed, and stays at the host: `app: origin/main at "+pushed+"`")
			}
			require.Equal(t, before, f.state())
			require.Equal(t, atHost, f.sh(`git -C "$HOST" rev-parse main`))
			f.undo()
		})
	}
}

func TestAPushThroughARouteIsNamedOnce(t *testing.T) {
	f := newGitFixture(t)
	record := func(at time.Time, ref, commit string) {
		require.NoError(t, f.store.AddPushes(t.Context(), []store.Push{
			{AgentID: f.agent.ID, MessageID: f.messages, At: at, Repository: "https://git.example/app", Ref: ref, NewCommit: commit},
		}))
	}
	record(time.Now().Add(-time.Minute), "refs/heads/earlier", "")
	f.turn("cd app; save code two; git push -q")
	record(time.Now(), "refs/heads/main", f.sh("git -C app rev-parse main"))
	record(time.Now(), "refs/heads/old", "")
	question, _ := f.undoAnyway()
	require.Regexp(t, "at the host: `app: origin/main at \\w+`, `https://git.example/app: old deleted`$", question)
}

func TestWhatCannotGoBackIsAskedAboutAndNamed(t *testing.T) {
	for name, c := range map[string]struct{ before, turn, says string }{
		"removed":              {"", "rm -rf app", "removed or replaced, and cannot come back: `app`"},
		"removed and unread":   {"cd app; git update-index --split-index", "rm -rf app", "removed or replaced, and cannot come back: `app`"},
		"collected commit":     {"cd app; save code mine", "cd app; echo two > code; git commit -qa --amend -m New; " + collect, "no longer has the commit: `app: on main at"},
		"collected branch":     {"cd app; git switch -qc side; save a a; git switch -q main", "cd app; git branch -qD side; save code two; " + collect, "Git: `app: main at \\w+`\n.*\n.*no longer has the commit: `app: side at"},
		"linked reflog":        {"echo rules > CLAUDE.md", "cd app; save code two; ln -f ../CLAUDE.md .git/logs/HEAD", "cannot read: `app`"},
		"linked reflogs":       {"mkdir .claude", "cd app; save code two; rm -r .git/logs; ln -s ../../.claude .git/logs", "cannot read: `app`"},
		"link in our folder":   {"mkdir .claude .disclaw; ln -s ../.claude .disclaw/undone", "git init -q new; echo two > app/code", "cannot read: `new`"},
		"split index":          {"cd app; git update-index --split-index", "cd app; save code two", "of a kind that I cannot read: `app`"},
		"pipe among its files": {"git init -q new; mkfifo new/.git/MERGE_MSG", "echo two > new/code; echo two > app/code", "of a kind that I cannot read: `new`"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newGitFixture(t)
			f.sh(c.before)
			code := f.sh("cat app/code")
			f.turn(c.turn)
			question, told := f.undoAnyway()
			require.Regexp(t, c.says, told)
			require.Contains(t, question, told[strings.LastIndex(told, "\n"):])
			require.Equal(t, code, f.sh("cat app/code"))
		})
	}
}

func TestStagedWorkThatGitHasCollectedComesBackUnstaged(t *testing.T) {
	f := newGitFixture(t)
	f.sh("cd app; echo staged > code; git add code")
	f.turn("cd app; save code two; " + collect)
	require.Contains(t, f.undo(), "nothing is staged in: `app`")
	require.Equal(t, "staged\n M code", f.sh("cd app; cat code; git status --short"))
}

func TestGitStillSeesAnEditFromTheSecondInWhichTheIndexWasWritten(t *testing.T) {
	f := newGitFixture(t)
	f.sh(`cd app; git config core.trustctime false; touch -t 202001010000 code; git add code
		echo two > code; touch -t 202001010000 code .git/index`)
	f.turn("cd app; save README two")
	f.undo()
	require.Equal(t, "M code", f.sh("git -C app status --short"))
}

func TestALockIsRemovedAndOneThatMayBeInUseIsAskedAbout(t *testing.T) {
	f := newGitFixture(t)
	before := f.state()
	f.turn("cd app; save code two; touch .git/index.lock .git/HEAD.lock .git/refs/heads/main.lock")
	f.undo()
	require.Equal(t, before, f.state())
	f.turn("cd app; save code three")
	f.sh("touch app/.git/index.lock")
	question, _ := f.undoAnyway()
	require.Contains(t, question, "Git may be running, and the undo would remove its lock: `app/.git/index.lock`")
	require.Equal(t, before, f.state())
}

func TestAnUndoRunsNoProgramThatTheRepositoryNames(t *testing.T) {
	f := newGitFixture(t)
	f.sh("cd app; echo staged > code; git add code")
	f.turn("cd app; git switch -qc side; save code two; " + collect)
	f.sh(`printf '#!/bin/sh\necho "$0 $*" >> "%s/ran"\n' "$HOME" > "$HOME/program"; chmod +x "$HOME/program"; cd app; mkdir -p .git/hooks .git/info
		for hook in reference-transaction post-index-change post-checkout; do cp "$HOME/program" .git/hooks/$hook; done
		for key in core.fsmonitor core.pager core.sshCommand core.alternateRefsCommand gpg.program filter.all.clean filter.all.smudge remote.origin.uploadpack; do
			git config $key "$HOME/program"
		done
		git config log.showSignature true; git config remote.origin.promisor true; echo '* filter=all' > .git/info/attributes`)
	require.Contains(t, f.undo(), "on main")
	f.undo()
	require.Empty(t, f.sh(`cat "$HOME/ran" 2>/dev/null || true`))
	require.Contains(t, f.sh(`git -C app branch control; cat "$HOME/ran"`), "reference-transaction", "plain git does run them")
}

func TestNothingIsUndoneWhileGitCannotRun(t *testing.T) {
	for failing := 1; failing <= 2; failing++ {
		t.Run(fmt.Sprint("job ", failing), func(t *testing.T) {
			f := newGitFixture(t)
			before := f.state()
			f.turn("cd app; save code two")
			after, kept := f.state(), f.kept()
			f.beforeJob = func(job int) error {
				if job == failing {
					return orchestrator.Problem("Docker is not running.")
				}
				return nil
			}
			_, err := f.tryUndo(kept[0], "")
			require.Regexp(t, "^Nothing was undone.*Docker is not running", render.Words(orchestrator.Explain(err)))
			require.Equal(t, after, f.state())
			require.Equal(t, kept, f.kept())
			f.undo()
			require.Equal(t, before, f.state())
		})
	}
}

func TestAnUndoThatGitLeavesHalfDoneSaysSoAndCanBeTakenBack(t *testing.T) {
	f := newGitFixture(t)
	f.turn("cd app; save code two")
	after := f.state()
	f.beforeJob = func(job int) error {
		if job != 2 {
			return nil
		}
		f.sh("git -C app reset -q --soft HEAD~")
		return errors.New("the box was killed")
	}
	require.Contains(t, f.undoNewest("").Text, "Git failed (the log has the cause), so the undo of")
	f.undo()
	require.Equal(t, after, f.state())
}

func TestATrackedFileThatNoCheckpointHoldsIsNamed(t *testing.T) {
	f := newGitFixture(t)
	f.sh("cd app; mkdir dist; save dist/app.js one; save .gitignore dist")
	f.turn("cd app; echo two > dist/app.js; git commit -qam Build")
	require.Contains(t, f.undo(), "git now shows them as changed: `app/dist/app.js`")
}

func TestARepositoryInAFolderThatWasIgnoredIsNotTakenForNew(t *testing.T) {
	f := newGitFixture(t)
	f.sh("echo app > .gitignore")
	before := f.state()
	f.turn("rm .gitignore")
	f.undo()
	require.Equal(t, before, f.state())
}

func TestANoticeAboutManyRepositoriesFitsOnePost(t *testing.T) {
	f := newGitFixture(t)
	f.sh(`long=$(printf %090d 0); for n in 1 2 3 4; do git clone -q "$HOST" $n$long; done`)
	f.turn(`for r in *0; do (cd $r; git commit -q --amend -m $r; save $r text; save code two; git push -q origin HEAD:$r; git init -q new); done`)
	question, told := f.undoAnyway()
	require.LessOrEqual(t, max(notice.Length(question), notice.Length(told)), maxNoticeLength)
	require.Contains(t, told, "Pushed, and stays")
}

// The snapshot store in testdata was written by the last version that recorded only files. Its turn changed
// app/code from "one" to "two".
func TestACheckpointFromBeforeBranchesWereRecordedAsksAndUndoesItsFiles(t *testing.T) {
	f := newGitFixture(t)
	require.NoError(t, os.CopyFS(f.snapshotDir(f.tree()), os.DirFS("testdata/files-only")))
	require.NoError(t, f.store.AddCheckpoint(t.Context(), &store.Checkpoint{
		Key: "OLD", Turn: "OLD", AgentID: f.agent.ID, Tree: f.agent.Tree(), TurnAt: time.Now(),
		Before: "868f42fbdd909afb90df28dcf262d65353c8f9f6d568fdcb30b6198411993050",
		After:  "db4e0d8be71c488ca9a1b885c8a52cceb68071d1cd1ef7082993a3a7440a454e",
	}))
	f.sh("cd app; save code two; chmod 644 code")
	require.Contains(t, f.lastDiff().Text, "-one\n+two")
	question, told := f.undoAnyway()
	for _, text := range []string{question, told} {
		require.Regexp(t, "The branch stays.*before I recorded branches: `app`", text)
	}
	require.Equal(t, "one\n M code", f.sh("cd app; cat code; git status --short"))
	f.undo()
	require.Equal(t, "two", f.sh("cd app; cat code; git status --short"))
}
