package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

const (
	maxWaitingJobs = 50
	maxJobText     = 300
)

func (s *Server) showQueue(r request) (api.Queue, error) {
	summaries, err := s.opts.Manage.Overview(r.Context(), r.person())
	queue := api.Queue{Paused: s.plain(s.core.Paused()), Running: []api.Job{}, Waiting: []api.Job{}}
	for _, summary := range summaries {
		for _, tree := range summary.Status.Trees {
			job := func(message store.Message, since time.Time, status string) api.Job {
				return api.Job{
					ID: message.ID, Agent: summary.Name, Task: tree.Task.Name, From: message.Author.Name,
					Text: notice.Clip(message.Text, maxJobText), Since: since, Status: status,
				}
			}
			if tree.Running != nil {
				queue.Running = append(queue.Running, job(*tree.Running, tree.Since, tree.Turn.Doing()))
			}
			queue.WaitingCount += len(tree.Queued)
			why := s.plain(tree.WaitingFor)
			for _, message := range tree.Queued[:min(len(tree.Queued), maxWaitingJobs)] {
				queue.Waiting = append(queue.Waiting, job(message, message.AdmittedAt, why))
				if why = "It follows this agent's earlier messages."; message.Tree.IsTask() {
					why = "It follows this task's earlier messages."
				}
			}
		}
	}
	byAge := func(a, b api.Job) int { return cmp.Compare(a.ID, b.ID) }
	slices.SortFunc(queue.Running, byAge)
	slices.SortFunc(queue.Waiting, byAge)
	queue.Waiting = queue.Waiting[:min(len(queue.Waiting), maxWaitingJobs)]
	return queue, err
}
