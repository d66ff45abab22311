package web

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"

	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

var taskVersion = regexp.MustCompile(`^[0-9a-f]{24}$`)

// An agentTask is a stored task with its agent.
type agentTask struct {
	store.Task
	agent store.Agent
}

// taskInPath returns the task of a route's {name} and {task}, in any state.
func (s *Server) taskInPath(r request) (t agentTask, err error) {
	if t.agent, err = s.agentInPath(r); err != nil {
		return t, err
	}
	if err := s.core.CheckAgent(r.person(), t.agent); err != nil {
		return t, err
	}
	if t.Task, err = s.opts.Store.TaskWithName(r.Context(), t.agent.ID, r.PathValue("task")); errors.Is(err, store.ErrNotFound) {
		err = apiError(http.StatusNotFound, "%s has no task called %.80q.", t.agent.Name, r.PathValue("task"))
	}
	return t, err
}

func (s *Server) listTasks(r request, agent store.Agent) (api.Tasks, error) {
	stored, err := s.opts.Store.Tasks(r.Context(), agent.ID)
	list := api.Tasks{Tasks: make([]api.Task, len(stored))}
	for i := 0; i < len(stored) && err == nil; i++ {
		list.Tasks[i], err = s.showTask(r, agentTask{stored[i], agent})
	}
	return list, err
}

func (s *Server) showTask(r request, t agentTask) (api.Task, error) {
	activity, err := s.opts.Store.TaskActivity(r.Context(), t.Task)
	return api.Task{
		Name: t.Name, Title: cmp.Or(activity.Title, t.Name), Conversation: t.ThreadID, Branch: t.Branch, State: string(t.State), CreatedAt: t.CreatedAt,
		Working: activity.Working, LastTurn: activity.LastTurn,
	}, err
}

func (s *Server) mergeTask(r request, merge api.Merge) (api.Pressed, error) {
	if !taskVersion.MatchString(merge.Version) {
		return api.Pressed{}, apiError(http.StatusBadRequest, "Give the `version` of the task's review, so that nothing is merged unseen.")
	}
	return s.endTask(r, merge.Version, "Merge")
}

func (s *Server) discardTask(r request) (api.Pressed, error) { return s.endTask(r, "", "Discard") }

func (s *Server) endTask(r request, version, label string) (api.Pressed, error) {
	t, err := s.taskInPath(r)
	if err != nil {
		return api.Pressed{}, err
	}
	activity, err := s.opts.Store.TaskActivity(r.Context(), t.Task)
	if err != nil {
		return api.Pressed{}, err
	}
	last := store.Message{ID: activity.LastTurn, ChannelID: t.ThreadID}
	return s.pressLabelled(r, agentMessage{last, t.agent}, task.ReviewButtons(t.Task, version), label)
}
