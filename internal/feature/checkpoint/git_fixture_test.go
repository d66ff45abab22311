//go:build unix

package checkpoint

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A gitFixture has the repository "app", cloned from a host at $HOST. Its jobs run on this machine's git.
type gitFixture struct {
	fixture
	env      []string
	jobs     int
	messages int64
	// These get the number of a job, if they are set. beforeJob may fail it.
	beforeJob func(job int) error
	afterJob  func(job int)
}

// helpers are for the tests' scripts. "save NAME TEXT" commits a file, and "colleague" does so at the host.
const helpers = `set -e
save() { echo "$2" > "$1"; git add "$1"; git commit -qm "Save $1"; }
colleague() { (cd "$HOST.work" && git pull -q && save "$@" && git push -q); }
`

func newGitFixture(t *testing.T) *gitFixture {
	t.Parallel()
	home := t.TempDir()
	f := &gitFixture{fixture: newFixture(t), env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "HOST=" + filepath.Join(home, "host"), "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true",
	}}
	require.NoError(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(
		"[user]\nname=scout\nemail=scout@example.test\n[init]\ndefaultBranch=main\n[pull]\nrebase=false\n[protocol \"file\"]\nallow=always\n"), 0o600))
	engine := simcore.Engine{Server: simcore.EmptyServer, Job: func(_ context.Context, _ orchestrator.Plan, job orchestrator.Job) ([]byte, error) {
		require.False(t, job.Fetch)
		if f.jobs++; f.beforeJob != nil {
			if err := f.beforeJob(f.jobs); err != nil {
				return nil, err
			}
		}
		command := exec.Command(job.Command[0], job.Command[1:]...)
		command.Dir, command.Env, command.Stdin, command.Stderr = f.workspace(f.agent), f.env, bytes.NewReader(job.Input), t.Output()
		output, err := command.Output()
		if f.afterJob != nil {
			f.afterJob(f.jobs)
		}
		return output, err
	}}
	f.orch = simcore.New(t, orchestrator.Options{Store: f.store, Engine: engine, Chat: &simcore.Chat{}})
	f.sh(`git init -q --bare "$HOST"; git init -q "$HOST.work"
		(cd "$HOST.work"; save README one; save code one; git remote add origin "$HOST"; git push -qu origin main)
		git clone -q "$HOST" app`)
	return f
}

// sh runs a script in the workspace, outside any turn.
func (f *gitFixture) sh(script string) string {
	f.t.Helper()
	command := exec.Command("sh", "-c", helpers+script)
	command.Dir, command.Env = f.workspace(f.agent), f.env
	output, err := command.CombinedOutput()
	require.NoError(f.t, err, "%s\n%s", script, output)
	return strings.TrimSpace(string(output))
}

func (f *gitFixture) turn(script string) (receipt orchestrator.Receipt) {
	f.t.Helper()
	f.messages++
	ctx, run := f.t.Context(), &orchestrator.Run{Agent: f.agent, Task: f.task, Message: f.message(f.messages), Log: f.opts.Log}
	f.beginTurn(ctx, run, &orchestrator.Prompt{})
	require.Zero(f.t, f.awaitCheckpoint(ctx, run, orchestrator.Action{}))
	f.sh(script)
	f.countChanges(ctx, run, &receipt)
	f.endTurn(ctx, run, orchestrator.Outcome{})
	return receipt
}

// state is what git and the files show of every repository in the workspace.
func (f *gitFixture) state() string {
	f.t.Helper()
	return f.sh(`find . \( -name .git -o -name .disclaw \) -prune -o -type f -print | sort | while read -r file; do cksum "$file"; done
		find . -name .disclaw -prune -o -name .git -print -prune | sort | while read -r dot; do (
			cd "${dot%.git}"; echo "$dot"
			git status --porcelain=v2 --branch | grep -v 'branch.ab\|branch.upstream\|\.disclaw/'
			git -c advice.statusHints=false status | grep -i 'merg\|rebas\|cherry\|bisect' || true
			git ls-files --stage -t; git for-each-ref refs/heads refs/tags refs/notes; git stash list --format='%H %gs'
		); done`)
}

func (f *gitFixture) tryUndo(target store.Checkpoint, accepted string) (notice store.Content, err error) {
	err = f.withSnapshots(f.tree(), func(snaps *treeSnapshots) (err error) {
		notice, _, err = f.revert(f.t.Context(), snaps, undoRequest{channelID: f.channelID, tree: f.tree(), accepted: accepted}, span{Checkpoint: target})
		return err
	})
	return notice, err
}

// undo takes back the newest checkpoint, which must need no question.
func (f *gitFixture) undo() string {
	f.t.Helper()
	notice := f.undoNewest("")
	require.Contains(f.t, notice.Text, "↩️")
	return notice.Text
}

// undoAnyway takes back the newest checkpoint, which must ask first and change nothing until then.
func (f *gitFixture) undoAnyway() (question, notice string) {
	f.t.Helper()
	was := f.state()
	asked := f.undoNewest("")
	require.Contains(f.t, asked.Text, "Nothing was undone")
	require.Equal(f.t, was, f.state())
	notice = f.undoNewest(strings.Split(asked.Buttons[0].Action, ":")[2]).Text
	require.Contains(f.t, notice, "↩️")
	return asked.Text, notice
}
