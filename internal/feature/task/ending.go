package task

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	mergeVerb, discardVerb = "task-merge", "task-discard"
	endingTimeout          = 5 * time.Minute

	errOver = orchestrator.Problem("That button is stale: the task has ended.")
)

var hasEnded = notice.New("The task has ended, and this thread takes no more messages. Start another with %s.", notice.Command("task"))

//go:embed ending.sh
var endingScript string

func (s *Service) plugEnding() {
	s.tendWanted = retry.NewSignal()
	s.orch.Plug(orchestrator.Plugin{
		Hooks: orchestrator.Hooks{
			Buttons: func(run *orchestrator.Run) []store.Button {
				if run.Task.ID == 0 || run.IsPlanning() { // A plan has a Discard of its own.
					return nil
				}
				return buttons(run.Task)
			},
			ChannelGone: s.threadGone,
			AfterReply:  s.afterReply,
		},
		Buttons: map[string]orchestrator.ButtonHandler{
			mergeVerb: s.onClick(store.MergeTask, "Merge the task"), discardVerb: s.onClick(store.DiscardTask, "Discard the task"),
		},
		Performers: map[store.MessageKind]orchestrator.Performer{store.MergeTask: s.unlessEnded(s.merge), store.DiscardTask: s.unlessEnded(s.discard)},
	})
}

func buttons(task store.Task) []store.Button {
	return []store.Button{
		{Label: "Merge", Action: fmt.Sprintf("%s:%d", mergeVerb, task.ID), Style: store.Primary},
		{Label: "Discard", Action: fmt.Sprintf("%s:%d", discardVerb, task.ID)},
	}
}

// afterReply offers Discard in a task that has had no run, and so has no receipt with the buttons.
func (s *Service) afterReply(ctx context.Context, message store.Message) {
	if !message.Tree.IsTask() || message.Began || message.Kind != store.Say {
		return
	}
	if err := s.offerDiscard(ctx, message.AgentID, message.ChannelID); err != nil {
		s.opts.Log.Warn("cannot offer to discard a task", "thread", message.ChannelID, "error", err)
	}
}

func (s *Service) offerDiscard(ctx context.Context, agentID int64, threadID string) error {
	task, err := s.opts.Store.TaskIn(ctx, agentID, threadID)
	if err != nil || task.ID == 0 || task.State == store.TaskEnded {
		return err
	}
	if underWay, err := s.opts.Store.TaskIsUnderWay(ctx, task); err != nil || underWay {
		return err
	}
	agent, err := s.opts.Store.Agent(ctx, agentID)
	if err != nil {
		return err
	}
	return s.orch.Announce(ctx, agent.Key(fmt.Sprintf("task/%d/unbegun", task.ID)), task.ThreadID, store.Content{
		Notice: notice.New("This task has not begun. Write here to begin it, or discard it."), Buttons: buttons(task)[1:],
	})
}

// onClick queues a message in the task's thread, so that it waits for the turn at work and outlasts a crash.
// The button's argument is the task's id, and then any consent, and for a merge any version that was reviewed.
func (s *Service) onClick(kind store.MessageKind, text string) orchestrator.ButtonHandler {
	return func(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
		number, consent, _ := strings.Cut(click.Argument, ":")
		id, _ := strconv.ParseInt(number, 10, 64) // 0 is no task's id
		task, err := s.opts.Store.TaskOf(ctx, store.Task{ID: id}.Tree())
		if errors.Is(err, store.ErrNotFound) || err == nil && task.ID == 0 {
			return notice.Notice{}, orchestrator.ErrStale
		} else if err != nil {
			return notice.Notice{}, err
		}
		agent, err := s.opts.Store.Agent(ctx, task.AgentID)
		if err == nil {
			err = s.orch.CheckAgent(click.By, agent)
		}
		if err != nil {
			return notice.Notice{}, err
		}
		unfinished, err := s.opts.Store.Unfinished(ctx, agent.ID)
		unfinished = slices.DeleteFunc(unfinished, func(m store.Message) bool { return m.Tree != task.Tree() })
		switch {
		case err != nil:
			return notice.Notice{}, err
		case task.State == store.TaskEnded:
			return notice.Notice{}, errOver
		case slices.ContainsFunc(unfinished, func(m store.Message) bool { return m.Kind == store.MergeTask || m.Kind == store.DiscardTask }):
			return notice.Notice{}, notice.New("This task is about to be merged or discarded already. %s takes that back.", notice.Command("stop"))
		}
		err = s.orch.Submit(ctx, orchestrator.Message{
			SourceID: "task-end:" + rand.Text(), Origin: store.FromCommand, Kind: kind, Target: consent, Text: text,
			Agent: agent.Name, ChannelID: task.ThreadID, ChannelName: task.Name, From: click.By,
		})
		if err != nil || len(unfinished) == 0 {
			return notice.Notice{}, err
		}
		return notice.New("That waits until the agent has answered the messages ahead of it in this thread."), nil
	}
}

// unlessEnded also answers a message that a crash cut off after it had ended its task.
func (s *Service) unlessEnded(perform orchestrator.Performer) orchestrator.Performer {
	return func(ctx context.Context, run *orchestrator.Run) (store.Content, error) {
		if err := s.finishRemoval(ctx, run.Agent, run.Task); err != nil || run.Task.State == store.TaskEnded {
			return store.Content{Notice: hasEnded}, err
		}
		return perform(ctx, run)
	}
}

// discard asks first, unless the message has the consent to lose exactly what would be lost now.
func (s *Service) discard(ctx context.Context, run *orchestrator.Run) (store.Content, error) {
	defer s.orch.PauseServers(run.Task.Tree())() // One that keeps writing would outdate every consent.
	work, err := s.survey(ctx, run.Agent, run.Task, "")
	if err != nil {
		return store.Content{}, err
	}
	if accepted := run.Message.Target; !work.isEmpty() && accepted != work.digest {
		question := notice.New("Discard this task? It cannot be undone.")
		if accepted != "" {
			question = notice.New("Nothing was discarded: the task has changed since I asked. Discard it as it is now?")
		}
		return store.Content{Notice: notice.Join("\n", question, work.notice()), Buttons: []store.Button{work.discardButton(run.Task)}}, nil
	}
	done := notice.New("🗑️ %s discarded this task. %s", notice.Text(run.Message.Author.Name), hasEnded)
	return store.Content{Notice: done}, s.remove(ctx, run.Agent, run.Task, store.TaskEnded)
}

// EndMerged ends a task whose commit head was merged elsewhere, even as a squash, and tells its thread why. If the
// task has work that came after, it stays and the thread is told of that. It waits for the turn at work, and can be repeated.
func (s *Service) EndMerged(ctx context.Context, agent store.Agent, task store.Task, head string, why notice.Notice) (ended bool, err error) {
	err = s.withTask(ctx, agent, task, func(task store.Task) error {
		if ended = task.State == store.TaskEnded; ended {
			return nil
		}
		work, err := s.survey(ctx, agent, task, head)
		if err != nil {
			return err
		}
		key := agent.Key(fmt.Sprintf("task/%d/merged/%s", task.ID, head))
		if !work.isEmpty() {
			stays := notice.New("%s\nThe task stays open, since it has more.\n%s", why, work.notice())
			return s.orch.Announce(ctx, key, task.ThreadID, store.Content{Notice: stays, Buttons: buttons(task)})
		}
		if err := s.orch.Announce(ctx, key+"/ended", task.ThreadID, store.Content{Notice: notice.Join("\n", why, hasEnded)}); err != nil {
			return err
		}
		err = s.remove(ctx, agent, task, store.TaskEnded)
		ended = err == nil
		return err
	})
	return ended, err
}

// withTask locks a task's tree, and gives work the task as it is then.
func (s *Service) withTask(ctx context.Context, agent store.Agent, task store.Task, work func(store.Task) error) error {
	return s.orch.WithTreeLock(ctx, agent, task.Tree(), func() error {
		task, err := s.opts.Store.TaskOf(ctx, task.Tree())
		if err != nil {
			return err
		}
		return work(task)
	})
}

// remove stores the task's new state first, so that Run finishes a removal which fails or is cut off.
func (s *Service) remove(ctx context.Context, agent store.Agent, task store.Task, state store.TaskState) error {
	task, err := s.opts.Store.ChangeTask(context.WithoutCancel(ctx), task.ID, func(task *store.Task) { task.State, task.Removing = state, true })
	if err != nil {
		return err
	}
	if err := s.finishRemoval(ctx, agent, task); err != nil {
		s.opts.Log.Warn("cannot remove a task's folder yet", "agent", agent.Name, "task", task.Name, "error", err)
		s.tendWanted.Send()
	}
	return nil
}

// finishRemoval keeps the branch of a task that is only cleared. The caller holds the task's tree.
func (s *Service) finishRemoval(ctx context.Context, agent store.Agent, task store.Task) error {
	if !task.Removing {
		return nil
	}
	defer s.orch.PauseServers(task.Tree())()
	err := errors.Join(s.opts.Workspaces.RemoveFolder(agent.Name, task.Folder()), s.opts.Checkpoints.Forget(ctx, agent, task))
	if err == nil && s.hasRepository(agent, task) {
		_, err = s.git(ctx, agent, task, "remove", string(task.State))
	}
	if err == nil {
		_, err = s.opts.Store.ChangeTask(ctx, task.ID, func(task *store.Task) { task.Removing = false })
		s.opts.Log.Info("removed a task's folder", "agent", agent.Name, "task", task.Name)
	}
	return err
}

// hasRepository is false for a plain folder, and once the task's repository has been deleted.
func (s *Service) hasRepository(agent store.Agent, task store.Task) bool {
	return task.Branch != "" && s.exists(agent, task.Project+"/.git")
}

// findings are the lines of endingScript by kind. They are untrusted text.
type findings map[string][]string

func (s *Service) runScript(ctx context.Context, agent store.Agent, task store.Task, function string, args ...string) ([]byte, error) {
	output, err := s.orch.RunJob(ctx, agent, orchestrator.Job{
		Command: append([]string{"bash", "-c", endingScript, "task", function, task.Project, task.Folder(), task.Branch}, args...),
		Input:   []byte(strings.Join(slices.Concat(snapshot.CacheFolders(), secret.IgnorePatterns()), "\n") + "\n"),
		Timeout: endingTimeout,
	})
	if failure, ok := errors.AsType[*orchestrator.JobError](err); ok && ctx.Err() == nil {
		said := notice.Shorten(s.orch.Secrets().MaskClipped(strings.TrimSpace(failure.Stderr)), 800)
		if failure.TimedOut {
			said = fmt.Sprintf("It took over %.0f minutes.", endingTimeout.Minutes())
		}
		err = fmt.Errorf("%w: %w", notice.New("Git failed, so the task stays. Ask the agent to mend this, and try again.\n%s", notice.CodeBlock(said)), err)
	}
	return output, err
}

func (s *Service) git(ctx context.Context, agent store.Agent, task store.Task, function string, args ...string) (findings, error) {
	output, err := s.runScript(ctx, agent, task, function, args...)
	found := findings{}
	for line := range strings.Lines(string(output)) {
		kind, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		found[kind] = append(found[kind], name)
	}
	return found, err
}
