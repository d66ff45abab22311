//go:build linux

package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A startRig runs jobs with this machine's git. A turn whose text begins with "long" takes an hour, and any other a minute.
type startRig struct {
	*testing.T
	*Service
	chat    *simcore.Chat
	root    string
	agent   store.Agent
	threads int

	mu    sync.Mutex
	began []string
	notes []string
	// spoil changes a job's script.
	spoil func(string) string
}

const errTooFast = orchestrator.Problem("Too fast.")

func withStartRig(t *testing.T, slots int, test func(r *startRig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &startRig{T: t, chat: &simcore.Chat{}, root: t.TempDir(), spoil: func(script string) string { return script }}
		db, folders := simcore.Store(t), simcore.Workspaces(t, r.root)
		orch := simcore.New(t, orchestrator.Options{Store: db, Chat: r.chat, Workspaces: folders, MaxConcurrent: slots, Engine: simcore.Engine{Turn: r.turn, Job: r.job}})
		r.Service = Plug(orch, Options{Store: db, Workspaces: folders, Checkpoints: noCheckpoints{}, Log: simcore.Log(t)})
		orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeTask: func(_ context.Context, _ store.Agent, m *orchestrator.Message) error {
			if m.Text == "too fast" {
				return errTooFast
			}
			return nil
		}}})
		refuse := func(text, refused string) error {
			if text == refused {
				return errTooFast
			}
			return nil
		}
		orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{
			BeforeMessage: func(_ context.Context, _ store.Agent, m *orchestrator.Message) error {
				return refuse(m.Text, "refused at once")
			},
			BeforeRun: func(_ context.Context, run *orchestrator.Run) error {
				return refuse(run.Message.Text, "refused at its turn")
			},
		}})
		r.agent = r.addAgent("coder")
		defer simcore.Start(t, orch)()
		test(r)
	})
}

func (r *startRig) addAgent(name string) store.Agent {
	agent := store.Agent{Name: name, Profile: "developer", ChannelID: name, State: store.AgentReady}
	require.NoError(r, r.opts.Store.AddAgent(r.Context(), &agent))
	require.NoError(r, os.Mkdir(filepath.Join(r.root, name), 0o755))
	return agent
}

func (r *startRig) turn(ctx context.Context, plan orchestrator.Plan, prompt orchestrator.Prompt, _ orchestrator.Host) (orchestrator.Outcome, error) {
	r.mu.Lock()
	r.began, r.notes = append(r.began, prompt.Text), prompt.Notes
	r.mu.Unlock()
	takes := time.Minute
	if strings.HasPrefix(prompt.Text, "long") {
		takes = time.Hour
	}
	select {
	case <-time.After(takes):
	case <-ctx.Done():
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Done in " + plan.Folder}, nil
}

func (r *startRig) begun() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.began
}

func (r *startRig) firstNote() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.notes[0]
}

func (r *startRig) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), args[0], args[1:]...)
	cmd.Dir = filepath.Join(r.root, "coder")
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.test", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.test",
	}
	return cmd
}

func (r *startRig) job(_ context.Context, _ orchestrator.Plan, job orchestrator.Job) ([]byte, error) {
	job.Command[2] = r.spoil(job.Command[2])
	output, err := r.command(job.Command...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = &orchestrator.JobError{Code: exit.ExitCode(), Stderr: string(exit.Stderr)}
	}
	return output, err
}

func (r *startRig) shell(script string) string {
	output, err := r.command("bash", "-ec", script).CombinedOutput()
	require.NoError(r, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func (r *startRig) giveProject(script string) {
	r.shell("git init -q -b trunk app; cd app; " + script)
	r.agent.Project = "app"
}

func (r *startRig) message(agent store.Agent, channelID, text string) orchestrator.Message {
	return orchestrator.Message{SourceID: text, Origin: store.FromCommand, Agent: agent.Name, ChannelID: channelID, From: orchestrator.Operator(), Text: text}
}

func (r *startRig) say(agent store.Agent, channelID, text string) {
	require.NoError(r, r.orch.Submit(r.Context(), r.message(agent, channelID, text)))
	synctest.Wait()
}

func (r *startRig) tryStart(text string) (string, error) {
	defer synctest.Wait()
	return r.Start(r.Context(), r.agent, r.message(r.agent, r.agent.ChannelID, text), func(subject string) (string, string, error) {
		r.threads++
		return fmt.Sprint("thread", r.threads), subject, nil
	})
}

func (r *startRig) start(text string) store.Task {
	thread, err := r.tryStart(text)
	require.NoError(r, err)
	task, err := r.opts.Store.TaskIn(r.Context(), r.agent.ID, thread)
	require.NoError(r, err)
	return task
}

func (r *startRig) said() string { return strings.Join(r.chat.Texts(""), "\n") }

const commitOneFile = "echo one > file; git add file; git commit -qm One"

func TestATaskDoesNotWaitForTheAgentsOwnTreeAndKeepsItsOwnOrder(t *testing.T) {
	withStartRig(t, 4, func(r *startRig) {
		r.giveProject(commitOneFile + "; echo unsaved > file")
		r.say(r.agent, "coder", "long")
		task := r.start("Fix the login")
		r.say(r.agent, task.ThreadID, "second")
		require.Equal(r, []string{"long", "Fix the login"}, r.begun())
		require.Contains(r, r.firstNote(), "on the branch "+task.Branch+", which started from trunk")
		require.Equal(r, task.Branch+"\none", r.shell("cd "+task.Folder()+"; git branch --show-current; git status --short; cat file"))
		simcore.Pass(3 * time.Minute)
		require.Equal(r, []string{"long", "Fix the login", "second"}, r.begun())
		require.Len(r, r.chat.Texts("Done in "+task.Folder()), 2)
		require.Len(r, r.chat.Texts("Working in"), 1)
	})
}

func TestOneAgentsTasksLeaveTheNextSlotToAnother(t *testing.T) {
	withStartRig(t, 2, func(r *startRig) {
		other := r.addAgent("other")
		for _, text := range []string{"long a", "b", "c", "d"} {
			r.start(text)
		}
		r.say(other, "other", "x")
		r.say(other, "other", "y")
		require.Equal(r, []string{"long a", "b"}, r.begun(), "the cap holds")
		simcore.Pass(10 * time.Minute)
		require.Equal(r, []string{"long a", "b", "x", "y", "c", "d"}, r.begun())
	})
}

func TestAWorktreeThatWasKilledAtAnyStepIsMadeWhole(t *testing.T) {
	for _, step := range []string{"has() {", `git -C "$folder" -c core`, `git -C "$folder" reset`, `rm -- "$own/locked"`} {
		withStartRig(t, 4, func(r *startRig) {
			r.giveProject(commitOneFile)
			r.spoil = func(script string) string {
				return strings.Replace(script, "\n"+step, "\n"+`touch "$own/index.lock" "$folder/half"; kill -9 $$; `+step, 1)
			}
			task := r.start("first")
			require.Contains(r, r.said(), "The next message here tries again.", step)
			r.spoil = func(script string) string { return script }
			r.say(r.agent, task.ThreadID, "again")
			require.Equal(r, []string{"again"}, r.begun())
			require.Equal(r, "file\nOne", r.shell("cd "+task.Folder()+"; ls; git status --short; git log --format=%s "+task.Branch))
		})
	}
}

func TestATaskWhoseFolderWasLostOrClearedKeepsItsCommits(t *testing.T) {
	withStartRig(t, 4, func(r *startRig) {
		r.giveProject("true") // with no commit yet
		task := r.start("first")
		r.shell("(cd " + task.Folder() + "; " + commitOneFile + ")")
		for _, c := range []struct {
			state        store.TaskState
			damage, said string
		}{
			{store.TaskReady, "rm -r $PWD", "was gone, and is made anew"},
			{store.TaskCleared, "rm file", "again, on the branch"},
			{store.TaskPreparing, "echo work > kept", "Working in"},
			{store.TaskEnded, "test -f kept", "This task has ended"},
		} {
			simcore.Pass(2 * time.Minute)
			r.shell("cd " + task.Folder() + "; " + c.damage)
			_, err := r.opts.Store.ChangeTask(r.Context(), task.ID, func(t *store.Task) { t.State, t.Removing = c.state, c.state == store.TaskCleared })
			require.NoError(r, err)
			r.say(r.agent, task.ThreadID, string(c.state))
			require.Contains(r, r.said(), c.said)
			require.Equal(r, "one", r.shell("cat "+task.Folder()+"/file"))
		}
		require.Equal(r, []string{"first", "ready", "cleared", "preparing"}, r.begun())
	})
}

func TestATaskStartsFromTheLastKnownDefaultBranchWhileTheHostIsAway(t *testing.T) {
	withStartRig(t, 4, func(r *startRig) {
		r.giveProject(commitOneFile + "; git update-ref refs/remotes/origin/main HEAD; " +
			"git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main; git commit -qm Local --allow-empty")
		r.agent.AddedRepositories = []string{"https://git.example/team/app.git"}
		r.spoil = func(script string) string { return strings.Replace(script, "=http:https", "=none", 1) } // so git dials nothing
		task := r.start("first")
		require.Contains(r, r.said(), "`main` could not be fetched")
		require.Equal(r, "One", r.shell("git -C "+task.Folder()+" log --format=%s"))
	})
}

func TestTasksWithoutARepositoryGetEmptyFoldersUpToTheLimit(t *testing.T) {
	withStartRig(t, 4, func(r *startRig) {
		_, err := r.tryStart(" \n")
		require.ErrorIs(r, err, errNoPrompt)
		_, err = r.tryStart("too fast")
		require.ErrorIs(r, err, errTooFast)
		require.Zero(r, r.threads)
		for i := range maxOpen {
			task := r.start(fmt.Sprint("The same subject\n", i))
			simcore.Pass(2 * time.Minute)
			require.Empty(r, r.shell("ls -A "+task.Folder()))
		}
		_, err = r.tryStart("one more")
		require.ErrorIs(r, err, errTooMany)
		require.Equal(r, maxOpen, r.threads, "no thread is made for it")

		written := r.message(r.agent, "coder", "written in the channel")
		written.Origin, written.Refusal = store.FromChat, err
		require.NoError(r, r.orch.Submit(r.Context(), written))
		simcore.Pass(time.Minute)
		require.Equal(r, store.ReactionFailed, r.chat.ReactionOn(written.SourceID))
		require.Contains(r, r.said(), "This agent has 20 open tasks")
		require.Len(r, r.begun(), maxOpen)
	})
}

func TestATasksNameSuitsAFolderAndABranch(t *testing.T) {
	for prompt, stem := range map[string]string{
		"Fix the login.\nIt fails.": "fix-the-login", "../../.git --force @{x}.lock": "git-force-x-lock", "ログインを直す": "task",
		strings.Repeat("words ", 50): "words-words-words-words-words", strings.Repeat("a", 99): strings.Repeat("a", maxNameStem),
	} {
		require.Regexp(t, "^"+stem+`-[a-z2-7]{4}$`, nameFor(subjectOf(prompt)))
	}
}

func TestATaskThatNeverBeganCanBeDiscarded(t *testing.T) {
	for _, refusedAt := range []string{"once", "its turn"} {
		t.Run(refusedAt, func(t *testing.T) {
			withStartRig(t, 1, func(r *startRig) {
				_, _ = r.Start(r.Context(), r.agent, orchestrator.Message{
					SourceID: "first", Origin: store.FromCommand, Agent: r.agent.Name, ChannelID: "coder", From: orchestrator.Operator(), Text: "refused at " + refusedAt,
				}, func(string) (string, string, error) { return "thread", "thread", nil })
				simcore.Pass(time.Minute)
				offers := r.chat.Posts("This task has not begun")
				require.Len(r, offers, 1)
				_, err := r.orch.Press(r.Context(), orchestrator.Operator(), offers[0].Buttons[0].Action, nil)
				require.NoError(r, err)
				simcore.Pass(time.Minute)
				open, err := r.opts.Store.Tasks(r.Context(), r.agent.ID)
				require.NoError(r, err)
				require.Empty(r, open)
				require.Empty(r, r.begun())
			})
		})
	}
}
