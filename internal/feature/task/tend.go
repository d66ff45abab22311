package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	idleDays  = 7
	tendEvery = time.Hour
)

// Run finishes removals, gives a new thread to a task that lost its own, and clears idle tasks, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	retry.Policy{Max: tendEvery}.Loop(ctx, s.tendWanted, func(ctx context.Context) (time.Time, error) {
		agents, err := s.orch.Agents(ctx)
		for _, agent := range agents {
			tasks, listErr := s.opts.Store.TasksToTend(ctx, agent.ID)
			err = errors.Join(err, listErr)
			for _, task := range tasks {
				err = errors.Join(err, s.tend(ctx, agent, task))
			}
		}
		if ctx.Err() == nil {
			s.orch.ReportTry("tasks", orchestrator.Stuck{What: notice.New("Tidying up tasks")}, err)
		}
		return time.Now().Add(tendEvery), err
	})
}

func (s *Service) threadGone(ctx context.Context, channelID string) error {
	lost, err := s.opts.Store.LoseThread(ctx, channelID)
	if lost {
		s.tendWanted.Send()
	}
	return err
}

func (s *Service) tend(ctx context.Context, agent store.Agent, task store.Task) error {
	if idle, err := s.isNewlyIdle(ctx, agent, task); err != nil || !idle && !task.Removing && !task.ThreadLost {
		return err
	}
	err := s.withTask(ctx, agent, task, func(task store.Task) error {
		if err := s.finishRemoval(ctx, agent, task); err != nil || task.State == store.TaskEnded {
			return err
		}
		if task.ThreadLost {
			return s.replaceThread(ctx, agent, task)
		}
		if idle, err := s.isNewlyIdle(ctx, agent, task); err != nil || !idle {
			return err
		}
		return s.clear(ctx, agent, task)
	})
	if err != nil && ctx.Err() == nil {
		s.opts.Log.Warn("cannot tidy up a task", "agent", agent.Name, "task", task.Name, "error", err)
	}
	return err
}

// checkedFact holds when an idle task was last found to have work of its own.
func checkedFact(agent store.Agent, task store.Task) string {
	return agent.Key("task-checked/" + task.Name)
}

// isNewlyIdle is true once in each idle period. A task whose messages have expired stays in the same one.
func (s *Service) isNewlyIdle(ctx context.Context, agent store.Agent, task store.Task) (bool, error) {
	usedAt, err := s.opts.Store.TaskUsedAt(ctx, task)
	if err != nil || task.State != store.TaskReady && task.State != store.TaskPreparing || time.Since(usedAt) < idleDays*24*time.Hour {
		return false, err
	}
	unfinished, listErr := s.opts.Store.Unfinished(ctx, agent.ID)
	fact, err := s.opts.Store.Fact(ctx, checkedFact(agent, task))
	checkedAt, _ := time.Parse(time.RFC3339, fact) // zero if it never was
	waits := slices.ContainsFunc(unfinished, func(m store.Message) bool { return m.Tree == task.Tree() })
	return !waits && checkedAt.Before(usedAt), errors.Join(listErr, err)
}

// clear removes an idle task's folder if its work is safe. Its thread is told only if it is not.
func (s *Service) clear(ctx context.Context, agent store.Agent, task store.Task) error {
	work, err := s.survey(ctx, agent, task, "")
	if err != nil {
		return err
	}
	if work.isEmpty() {
		return s.remove(ctx, agent, task, store.TaskCleared)
	}
	usedAt, err := s.opts.Store.TaskUsedAt(ctx, task)
	if err == nil {
		stays := notice.New("This task has been idle for %d days. It stays until it is merged or discarded.\n%s", idleDays, work.notice())
		key := agent.Key(fmt.Sprintf("task/%d/idle/%d", task.ID, usedAt.Unix()))
		err = s.orch.Announce(ctx, key, task.ThreadID, store.Content{Notice: stays, Buttons: buttons(task)})
	}
	if err != nil {
		return err
	}
	return s.opts.Store.SetFact(ctx, checkedFact(agent, task), time.Now().Format(time.RFC3339))
}

// replaceThread ends a task that has nothing to lose, and otherwise lets it go on in a new thread.
func (s *Service) replaceThread(ctx context.Context, agent store.Agent, task store.Task) error {
	if agent.ChannelID == store.NoChannel { // A restored agent is about to get one.
		time.AfterFunc(treePause, s.tendWanted.Send)
		return nil
	}
	work, err := s.survey(ctx, agent, task, "")
	if err != nil {
		return err
	}
	if work.isEmpty() {
		return s.remove(ctx, agent, task, store.TaskEnded)
	}
	threadID, err := s.opts.CreateThread(ctx, agent.ChannelID, task.Name)
	if err != nil {
		return err
	}
	// The task has its thread before that shows a button, and stays lost until people are told.
	if _, err := s.opts.Store.ChangeTask(ctx, task.ID, func(task *store.Task) { task.ThreadID = threadID }); err != nil {
		return err
	}
	moved := notice.New("The thread of the task %s is gone, so it goes on here, in a new session.\n%s", notice.Code(task.Name), work.notice())
	if err := s.orch.Announce(ctx, agent.Key("task-moved/"+threadID), threadID, store.Content{Notice: moved, Buttons: buttons(task)}); err != nil {
		return err
	}
	_, err = s.opts.Store.ChangeTask(ctx, task.ID, func(task *store.Task) { task.ThreadLost = false })
	return err
}
