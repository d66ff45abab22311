package follow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// The pause between two polls is a tenth of the time for which nothing has happened, within these.
	minPause, maxPause = 5 * time.Second, 5 * time.Minute
	// pauseEach keeps many busy pull requests well under GitHub's secondary limit of 900 requests a minute.
	pauseEach = time.Second
	quietDays = 30
)

// A poller is what is known of one pull request between polls.
type poller struct {
	answers  cache
	polledAt time.Time
	// backoff is the least pause after a failure.
	backoff time.Duration
	// gathered is how many items have waited for a round at the last poll, and gatheringSince when the first came.
	gathered       int
	gatheringSince time.Time
	// ending is set while a merged task waits for its tree.
	ending atomic.Bool
}

func (p *poller) dueAt(f store.Follow, followed int) time.Time {
	return p.polledAt.Add(max(minPause, p.backoff, time.Duration(followed)*pauseEach, min(p.polledAt.Sub(f.ActiveAt)/10, maxPause)))
}

// Run polls until ctx ends. With nothing to follow, it sleeps.
func (s *Service) Run(ctx context.Context) {
	var endings sync.WaitGroup
	defer endings.Wait()
	pollers := map[int64]*poller{}
	for ctx.Err() == nil {
		var next time.Time
		all, err := s.opts.Store.ActiveFollows(ctx)
		s.orch.ReportTry("pull_requests", orchestrator.Stuck{What: notice.Markdown("Following pull requests")}, err)
		if err != nil {
			s.changed.Wait(ctx, time.Now().Add(minPause))
			continue
		}
		for id := range pollers {
			if !slices.ContainsFunc(all, func(f store.Follow) bool { return f.ID == id }) {
				delete(pollers, id)
				s.orch.ClearStuck(stuckKey(id))
			}
		}
		for _, f := range all {
			if pollers[f.ID] == nil {
				pollers[f.ID] = &poller{}
			}
			p := pollers[f.ID]
			due := p.dueAt(f, len(all))
			if !due.After(time.Now()) {
				if !p.ending.Load() {
					s.try(ctx, f.ID, p, &endings)
				}
				p.polledAt, due = time.Now(), time.Now() // the poll may have changed what is due
			}
			if next.IsZero() || due.Before(next) {
				next = due
			}
		}
		s.changed.Wait(ctx, next)
	}
}

func stuckKey(id int64) string { return fmt.Sprint("pull_requests:", id) }

// try polls once, and reports how that went.
func (s *Service) try(ctx context.Context, id int64, p *poller, endings *sync.WaitGroup) {
	f, err := s.opts.Store.Follow(ctx, id)
	var agent store.Agent
	if err == nil {
		agent, err = s.opts.Store.Agent(ctx, f.AgentID)
	}
	report := func(err error) {
		if ctx.Err() != nil || errors.Is(err, store.ErrNotFound) {
			return
		} else if err != nil {
			s.opts.Log.Warn("cannot follow a pull request", "agent", agent.Name, "repository", f.Repository, "number", f.Number, "error", err)
		}
		s.orch.ReportTry(stuckKey(id), orchestrator.Stuck{What: notice.New("Following a pull request in %s", notice.Channel(f.ChannelID)), Agent: agent.Name}, err)
	}
	var endTask func() error
	if err == nil && agent.State == store.AgentReady && f.State == store.Following {
		endTask, err = s.poll(ctx, agent, f, p)
	}
	if endTask != nil { // It waits for a run at work, which must not hold up the other pull requests.
		p.ending.Store(true)
		endings.Go(func() {
			defer p.ending.Store(false)
			report(endTask())
		})
	} else {
		report(err)
	}
	if p.backoff = min(2*max(p.backoff, minPause), maxPause); err == nil && endTask == nil {
		p.backoff = 0
	}
}

// poll acts on the state of a pull request. If that ends a task, it returns the step that does so.
func (s *Service) poll(ctx context.Context, agent store.Agent, f store.Follow, p *poller) (endTask func() error, err error) {
	task, err := s.taskOf(ctx, f)
	if err != nil || task.ThreadLost && task.State != store.TaskEnded {
		return nil, err
	}
	if task.ThreadID != "" && task.ThreadID != f.ChannelID {
		if f, err = s.opts.Store.ChangeFollow(ctx, f.ID, func(f *store.Follow) { f.ChannelID, f.Conversation = task.ThreadID, task.ThreadID }); err != nil {
			return nil, err
		}
	}
	end := func(why notice.Notice) error { return s.end(ctx, agent, f, store.FollowEnded, why) }
	p.answers.beginPoll()
	client, err := s.connect(agent, f.Repository, &p.answers)
	switch {
	case task.State == store.TaskEnded:
		return nil, end(notice.Notice{})
	case errors.Is(err, errNoRoute):
		return nil, end(notice.New("⚠️ I no longer follow %s, because the agent has lost that repository or its token.", title(f)))
	case time.Since(f.ActiveAt) > quietDays*24*time.Hour:
		return nil, end(notice.New("I no longer follow %s, because nothing has happened for %d days. Ask me to follow it again.", title(f), quietDays))
	case err != nil:
		return nil, err
	}
	if f.Number == 0 {
		if f, err = s.findPull(ctx, agent, task, f, client); err != nil || f.Number == 0 {
			return nil, err
		}
	}
	pull, _, err := client.PullRequests.Get(ctx, client.owner, client.name, f.Number)
	merged := notice.New("✅ %s merged %s.", notice.Code(pull.GetMergedBy().GetLogin()), title(f))
	switch {
	case err != nil:
		return nil, client.explain(err)
	case pull.GetMerged() && f.Branch != "":
		return func() error {
			if _, err := s.opts.EndMerged(ctx, agent, task, pull.GetHead().GetSHA(), merged); err != nil {
				return err
			}
			return end(notice.Notice{})
		}, nil
	case pull.GetMerged():
		return nil, end(merged)
	case pull.GetState() == "closed":
		return nil, end(notice.New("I no longer follow %s, because it was closed without a merge.", title(f)))
	}
	err = s.gather(ctx, agent, f, p, client, pull.GetHead().GetSHA())
	if errors.Is(err, orchestrator.ErrNoAccess) {
		return nil, end(notice.New("⚠️ I no longer follow %s, because %s no longer has access. Somebody who has can ask me to follow it again.",
			title(f), notice.Code(f.Author.Name)))
	}
	return nil, err
}

// taskOf finds a task by its branch if it can, since its thread may have been replaced.
func (s *Service) taskOf(ctx context.Context, f store.Follow) (store.Task, error) {
	if f.Branch == "" {
		return s.opts.Store.TaskIn(ctx, f.AgentID, f.ChannelID)
	}
	open, err := s.opts.Store.Tasks(ctx, f.AgentID)
	if at := slices.IndexFunc(open, func(task store.Task) bool { return task.Branch == f.Branch }); at >= 0 {
		return open[at], nil
	}
	return store.Task{State: store.TaskEnded}, err
}

// findPull looks for the pull request of a task's branch. One that was closed earlier is not it.
func (s *Service) findPull(ctx context.Context, agent store.Agent, task store.Task, f store.Follow, client *client) (store.Follow, error) {
	pulls, _, err := client.PullRequests.List(ctx, client.owner, client.name, &github.PullRequestListOptions{State: "all", Head: client.owner + ":" + f.Branch})
	for _, pull := range pulls {
		if client.isFrom(pull, f.Branch) && (pull.GetState() == "open" || pull.GetClosedAt().After(f.Since)) {
			f.Number = pull.GetNumber()
			if err := errors.Join(s.adopt(ctx, task, f), s.tellFollowing(ctx, agent, f)); err != nil {
				return f, err
			}
			return s.opts.Store.ChangeFollow(ctx, f.ID, func(f *store.Follow) { f.Number, f.ActiveAt = pull.GetNumber(), time.Now() })
		}
	}
	return f, client.explain(err)
}

// adopt makes a pull request that a person has opened the task's own, if the branch is.
func (s *Service) adopt(ctx context.Context, task store.Task, f store.Follow) error {
	branch, err := s.opts.Store.TaskBranch(ctx, task.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil || branch.FirstCommit == "" {
		return err
	}
	return s.opts.Store.SetPullRequest(ctx, task.ID, f.Repository, int64(f.Number))
}
