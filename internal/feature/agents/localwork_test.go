//go:build unix

package agents

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// askToDelete runs a script in a workspace that has the clone "app", and returns the question. Jobs run on this machine's git.
func askToDelete(t *testing.T, script string, jobErr error) (question, home string) {
	t.Parallel()
	home, root, db := t.TempDir(), t.TempDir(), simcore.Store(t)
	agent := store.Agent{Name: "scout", Profile: "developer", State: store.AgentReady, CreatedAt: time.Now()}
	require.NoError(t, db.AddAgent(t.Context(), &agent))
	require.NoError(t, os.Mkdir(filepath.Join(root, agent.Name), 0o700))
	run := func(args ...string) ([]byte, error) {
		command := exec.Command(args[0], args[1:]...)
		command.Dir, command.Stderr = filepath.Join(root, agent.Name), t.Output()
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
		return command.Output()
	}
	_, err := run("sh", "-ec", `printf '[user]\nname=a\nemail=a@example.test\n[init]\ndefaultBranch=main\n' > ~/.gitconfig
		save() { echo "$2" > "$1"; git add "$1"; git commit -qm "Save $1"; }
		git init -q ~/host; (cd ~/host; save code one; save README one); git clone -q ~/host app
		mkdir .claude .disclaw; touch CLAUDE.md agent.yaml .claude/settings.json .disclaw/x
		`+script)
	require.NoError(t, err)
	folders := simcore.Workspaces(t, root)
	engine := simcore.Engine{Job: func(_ context.Context, _ orchestrator.Plan, job orchestrator.Job) ([]byte, error) {
		if jobErr != nil {
			return nil, jobErr
		}
		return run(job.Command...)
	}}
	orch := simcore.New(t, orchestrator.Options{Store: db, Engine: engine, Chat: &simcore.Chat{}, Workspaces: folders})
	content, err := Plug(orch, Options{Store: db, Workspaces: folders, Log: simcore.Log(t)}).AskToDelete(t.Context(), orchestrator.Operator(), agent.ID, "")
	require.NoError(t, err)
	return render.Worded(content).Text, home
}

func TestDeletingAnAgentNamesTheWorkThatIsNowhereElse(t *testing.T) {
	for name, c := range map[string]struct{ script, says string }{
		"nothing":          {"cd app; git branch old HEAD~; git switch -q --detach HEAD~; touch code; mkdir node_modules; touch node_modules/x; echo node_modules > .git/info/exclude", ""},
		"branches":         {"cd app; save a a; git switch -qc side; save b b", "Unpushed commits: `app: main \\(\\+1\\)`, `app: side \\(\\+2\\)`"},
		"a detached HEAD":  {"cd app; git switch -q --detach; save a a", "Unpushed commits: `app: HEAD \\(\\+1\\)`"},
		"tags":             {"cd app; git tag pushed; git tag -am file file HEAD:code; save a a; git tag v1; save b b; git tag -am two v/2; git reset -q --hard @{u}", "Commits that only a tag has: `app: v/2`, `app: v1`"},
		"a tagged branch":  {"cd app; save a a; git tag v1", "Unpushed commits: `app: main \\(\\+1\\)`"},
		"a stash":          {"cd app; echo two > code; git stash push -qm idea", "Stashes: `app: On main: idea`"},
		"files":            {"cd app; echo two > code; echo a > 'é b'; git add é*; touch new .env; echo .env > .git/info/exclude", "Uncommitted changes: `app/code`, `app/é b`\nUntracked files: `app/new`\nFiles that git ignores: `app/.env`"},
		"a worktree":       {"cd app; git worktree add -qb side ../-side; cd ../-side; save a a; touch new", "Unpushed commits: `app: side \\(\\+1\\)`\nUntracked files: `-side/new`"},
		"a task":           {"cd app; git worktree add -qb disclaw/fix ../.tasks/fix; cd ../.tasks/fix; save a a; touch new ../.lock", "Unpushed commits: `app: disclaw/fix \\(\\+1\\)`\nUntracked files: `.tasks/fix/new`"},
		"one inside":       {"cd app; git init -q --object-format=sha256 lib; cd lib; touch new; git add new", "Uncommitted changes: `app/lib/new`"},
		"one on top":       {"git init -q; touch notes", "Untracked files: `notes`"},
		"a split index":    {"cd app; git update-index --split-index; echo two > code", "Uncommitted changes: `app/code`"},
		"a damaged one":    {"mkdir -p app/lib/.git; rm -r app/.git/objects/??", "Repositories that git cannot read: `app`, `app/lib`"},
		"no repository":    {"mkdir drafts; touch drafts/plan.md", "Files in no repository: `drafts/plan.md`"},
		"more than is fit": {"cd app; touch $(seq 100 199)", "Untracked files: `app/100`, .*`app/119` and 80 more"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.says != "" {
				c.says = "\n⚠️ ..This work is nowhere else:..\n" + c.says
			}
			question, _ := askToDelete(t, c.script, nil)
			require.Regexp(t, "It cannot be undone."+c.says+"$", question)
		})
	}
}

func TestTheSearchForLocalWorkRunsNoProgramThatTheRepositoryNames(t *testing.T) {
	question, home := askToDelete(t, `printf '#!/bin/sh\ntouch ~/ran\ncat\n' > ~/program; chmod +x ~/program; cd app
		echo '* filter=all' > .gitattributes; echo two > code
		git config filter.all.clean ~/program; git status > /dev/null; rm ~/ran; git config core.fsmonitor ~/program`, nil)
	require.Contains(t, question, "Uncommitted changes: `app/code`")
	require.NoFileExists(t, filepath.Join(home, "ran"))
}

func TestTheQuestionSaysIfGitCouldNotBeAsked(t *testing.T) {
	question, _ := askToDelete(t, "touch notes", orchestrator.Problem("Docker is not running."))
	require.Contains(t, question, "`notes`\n⚠️ I could not check for unpushed or uncommitted work. Docker is not running.")
}

func TestAQuestionAboutMuchWorkFitsOnePost(t *testing.T) {
	question, _ := askToDelete(t, `long=$(printf %0200d 0); cd app; echo 'i*' > .git/info/exclude
		for n in 1 2 3 4; do echo $n > code; git stash push -qm $long; done
		for n in 1 2 3 4; do touch a$n$long u$n$long i$n$long ../$n$long; git branch $n$long $(git commit-tree -m $n HEAD:); done; git add a*`, nil)
	require.Contains(t, question, "Files in no repository")
	require.Less(t, notice.Length(question), 1600)
}
