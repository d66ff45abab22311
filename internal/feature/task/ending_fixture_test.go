//go:build linux

package task

import (
	"bytes"
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// An endingFixture has an agent with one task, "fix". Jobs run on this machine's git, and a turn runs its text as a script.
type endingFixture struct {
	*testing.T
	db        *store.Store
	orch      *orchestrator.Orchestrator
	service   *Service
	chat      *simcore.Chat
	agent     store.Agent
	task      store.Task
	home, top string
	stop      func()
	// perMinute is the limit on a person's messages from the next start on.
	perMinute int

	mu sync.Mutex
	// afterJob may spoil a job that has done its work.
	afterJob func(orchestrator.Job) error
	prompts  []string
}

const endingTools = `save() { echo "$2" > "$1"; git add "$1"; git commit -qm "Save $1"; }; top=$PWD; app=$top/app; task=$top/.tasks/fix
`

func withEnding(t *testing.T, hasRepository bool, test func(*endingFixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		root := t.TempDir()
		f := &endingFixture{T: t, db: simcore.Store(t), chat: &simcore.Chat{}, home: t.TempDir(), top: filepath.Join(root, "scout")}
		f.agent = store.Agent{Name: "scout", Profile: "developer", ChannelID: "channel", State: store.AgentReady, CreatedAt: time.Now()}
		require.NoError(t, f.db.AddAgent(t.Context(), &f.agent))
		require.NoError(t, os.Mkdir(f.top, 0o700))
		f.task = store.Task{AgentID: f.agent.ID, ThreadID: "thread", Name: "fix", State: store.TaskReady, CreatedAt: time.Now()}
		if hasRepository {
			f.task.Project, f.task.Branch = "app", "disclaw/fix"
			f.sh(`printf '[user]\nname=a\nemail=a@example.test\n[init]\ndefaultBranch=main\n' > ~/.gitconfig
				git init -q ~/host; (cd ~/host; save code one; save README one); git clone -q ~/host app
				git -C app worktree add -q --no-track -b disclaw/fix $task origin/main`)
		} else {
			f.sh("mkdir -p $task")
		}
		require.NoError(t, f.db.AddTask(t.Context(), &f.task, 10))
		f.start()
		defer func() { f.stop() }()
		test(f)
	})
}

func (f *endingFixture) start() {
	folders := simcore.Workspaces(f.T, filepath.Dir(f.top))
	f.orch = simcore.New(f.T, orchestrator.Options{Store: f.db, Chat: withDeletedThread{f.chat}, Workspaces: folders, Engine: simcore.Engine{Job: f.job, Turn: f.turn, Server: simcore.EmptyServer}})
	if f.perMinute > 0 {
		budget.Plug(f.orch, budget.Options{Store: f.db, MessagesPerMinute: f.perMinute, Location: time.UTC, Log: simcore.Log(f.T)})
	}
	f.service = Plug(f.orch, Options{
		Store: f.db, Workspaces: folders, Log: simcore.Log(f.T),
		Instructions: func(context.Context, *orchestrator.Run) ([]string, error) {
			return []string{"CLAUDE.md", ".claude", "rules/style.md"}, nil
		},
		CreateThread: func(context.Context, string, string) (string, error) { return rand.Text(), nil },
		Checkpoints:  noCheckpoints{},
	})
	f.stop = simcore.Start(f.T, f.orch, f.service.Run)
}

func (f *endingFixture) run(input []byte, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Stdin, command.Stderr = f.top, bytes.NewReader(input), &stderr
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.home, "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.Output()
	if err != nil {
		return nil, &orchestrator.JobError{Code: command.ProcessState.ExitCode(), Stderr: stderr.String()}
	}
	return output, nil
}

func (f *endingFixture) job(_ context.Context, _ orchestrator.Plan, job orchestrator.Job) ([]byte, error) {
	output, err := f.run(job.Input, job.Command...)
	f.mu.Lock()
	after := f.afterJob
	f.mu.Unlock()
	if err == nil && after != nil {
		err = after(job)
	}
	return output, err
}

func (f *endingFixture) setAfterJob(after func(orchestrator.Job) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.afterJob = after
}

// turn takes a minute.
func (f *endingFixture) turn(_ context.Context, _ orchestrator.Plan, prompt orchestrator.Prompt, _ orchestrator.Host) (_ orchestrator.Outcome, err error) {
	f.mu.Lock()
	f.prompts = append(f.prompts, prompt.Text)
	f.mu.Unlock()
	if script, ok := strings.CutPrefix(prompt.Text, "$ "); ok {
		time.Sleep(time.Minute)
		_, err = f.run(nil, "sh", "-ec", endingTools+script)
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Done."}, err
}

func (f *endingFixture) sh(script string) string {
	f.Helper()
	output, err := f.run(nil, "sh", "-ec", endingTools+script)
	require.NoError(f, err)
	return strings.TrimSuffix(string(output), "\n")
}

func (f *endingFixture) say(channel, text string, mode store.Mode) {
	require.NoError(f, f.orch.Submit(f.Context(), orchestrator.Message{
		SourceID: rand.Text(), Agent: f.agent.Name, ChannelID: channel, From: orchestrator.Operator(), Text: text, Mode: mode,
	}))
	simcore.Pass(2 * time.Second)
}

// press returns the post that follows.
func (f *endingFixture) press(button store.Button) orchestrator.Post {
	f.Helper()
	before := len(f.chat.Posts(""))
	_, err := f.orch.Press(f.Context(), orchestrator.Operator(), button.Action, nil)
	require.NoError(f, err)
	simcore.Pass(2 * time.Second)
	if posts := f.chat.Posts(""); len(posts) > before {
		return posts[before]
	}
	return orchestrator.Post{}
}

func (f *endingFixture) merge() orchestrator.Post   { return f.press(buttons(f.task)[0]) }
func (f *endingFixture) discard() orchestrator.Post { return f.press(buttons(f.task)[1]) }

func (f *endingFixture) last() orchestrator.Post {
	posts := f.chat.Posts("")
	return posts[len(posts)-1]
}

func (f *endingFixture) now() store.Task {
	task, err := f.db.TaskOf(f.Context(), f.task.Tree())
	require.NoError(f, err)
	return task
}

func (f *endingFixture) requireGone() {
	f.Helper()
	require.Equal(f, store.TaskEnded, f.now().State)
	require.False(f, f.now().Removing)
	require.NoDirExists(f, filepath.Join(f.top, f.task.Folder()))
	if f.task.Branch != "" {
		require.NotContains(f, f.sh("cd app; git worktree list; git branch"), "fix")
	}
}

type noCheckpoints struct{}

func (noCheckpoints) Forget(context.Context, store.Agent, store.Task) error { return nil }

func (noCheckpoints) Record(_ context.Context, _ *orchestrator.Run, work func() error) ([]store.Button, error) {
	return nil, work()
}

// withDeletedThread refuses the posts to the thread "deleted".
type withDeletedThread struct{ *simcore.Chat }

func (c withDeletedThread) Put(ctx context.Context, post orchestrator.Post) (string, error) {
	if post.ChannelID == "deleted" {
		return "", orchestrator.ErrChannelGone
	}
	return c.Chat.Put(ctx, post)
}
