// Package watch sends a prompt to an agent when files of its workspace change, except by its own work.
// It polls, because file events do not cross every mount.
package watch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/puzpuzpuz/xsync/v3"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	maxWatches = 10
	maxPrompt  = 1500

	minPause = time.Second
	// pauseFactor keeps polling under a twentieth of the time, however slow the disk.
	pauseFactor = 20
)

// Options are a Service's parts. All are required.
type Options struct {
	Store      *store.Store
	Workspaces *workspace.Root
	Log        *slog.Logger
}

// A Service keeps the watches of all agents.
type Service struct {
	orch  *orchestrator.Orchestrator
	opts  Options
	added retry.Signal
	sets  *xsync.MapOf[int64, *watchSet]
	// periods holds the busy periods of the runs in progress.
	periods *xsync.MapOf[*orchestrator.Run, *busyPeriod]

	mu sync.Mutex
	// While running is set, Run waits for the periods that are closing.
	running bool
	closing sync.WaitGroup
}

// Plug adds watches to the orchestrator. They fire while Run runs.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{orch: orch, opts: opts, added: retry.NewSignal(), sets: xsync.NewMapOf[int64, *watchSet](), periods: xsync.NewMapOf[*orchestrator.Run, *busyPeriod]()}
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{
		BeforePrompt: s.beforePrompt, BeforeAction: s.beforeAction, AfterRun: s.afterRun, Locked: s.locked, BeforeServe: s.beforeServe,
	}})
	return s
}

// A Summary describes a watch.
type Summary struct {
	ID           int64
	Glob, Prompt string
	Author       orchestrator.Person
	// Files is how many match.
	Files int
	// Problem says why the watch cannot see its files, or is empty.
	Problem string
}

// Add starts a watch. The files as they are now are its baseline.
func (s *Service) Add(ctx context.Context, by orchestrator.Person, agent store.Agent, glob, prompt string) (added Summary, err error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return added, err
	}
	if glob, err = cleanGlob(glob); err != nil {
		return added, err
	}
	if prompt = strings.TrimSpace(prompt); prompt == "" || utf8.RuneCountInString(prompt) > maxPrompt {
		return added, notice.New("A watch's prompt has 1 to %d characters. Put longer instructions in a file, and name that.", maxPrompt)
	}
	if _, err := s.opts.Workspaces.ReadFile(agent.Name, glob, 0); errors.Is(err, workspace.ErrNotFile) {
		glob = strings.TrimPrefix(glob+"/**", "./") // a folder stands for all in it
	}
	err = s.withSet(ctx, agent, func(set *watchSet) (err error) {
		if len(set.watchers) >= maxWatches {
			return notice.New("**%s** has %d watches, which is the most. Remove one with %s.", agent.Name, maxWatches, notice.Command("watch remove"))
		}
		w := &watcher{Watch: store.Watch{AgentID: agent.ID, Glob: glob, Prompt: prompt, Author: by}, previewSince: set.previewSince}
		if w.Files, err = scan(ctx, s.opts.Workspaces, agent.Name, glob); err != nil {
			return fmt.Errorf("%w: %w", scanProblem(err), err)
		}
		if set.busy.Load() {
			w.BusyAt = time.Now()
		}
		if err := s.opts.Store.AddWatch(ctx, &w.Watch); err != nil {
			return err
		}
		set.watchers, added = append(set.watchers, w), w.summary()
		return nil
	})
	s.added.Send()
	return added, err
}

// List returns an agent's watches, oldest first.
func (s *Service) List(ctx context.Context, by orchestrator.Person, agent store.Agent) (all []Summary, err error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return nil, err
	}
	err = s.withSet(ctx, agent, func(set *watchSet) error {
		for _, w := range set.watchers {
			all = append(all, w.summary())
		}
		return nil
	})
	return all, err
}

// Remove ends a watch, for its author or an admin. A firing that is in the queue stays there.
func (s *Service) Remove(ctx context.Context, by orchestrator.Person, agent store.Agent, id int64) (removed Summary, err error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return removed, err
	}
	err = s.withSet(ctx, agent, func(set *watchSet) error {
		at := slices.IndexFunc(set.watchers, func(w *watcher) bool { return w.ID == id })
		if at < 0 {
			return notice.New("**%s** has no such watch. %s shows their numbers.", agent.Name, notice.Command("watch list"))
		}
		if set.watchers[at].Author.ID != by.ID && s.orch.CheckAdmin(by) != nil {
			return orchestrator.Problem("Only its author or an admin can remove a watch. Ask one of them.")
		}
		if err := s.opts.Store.DeleteWatch(ctx, id); err != nil {
			return err
		}
		removed, set.watchers = set.watchers[at].summary(), slices.Delete(set.watchers, at, at+1)
		return nil
	})
	return removed, err
}

// Run polls until ctx ends. With no watch, it sleeps until one is added.
func (s *Service) Run(ctx context.Context) {
	s.setRunning(true)
	defer s.closing.Wait()
	defer s.setRunning(false)
	for ctx.Err() == nil {
		began := time.Now()
		agents, err := s.opts.Store.WatchingAgents(ctx)
		s.orch.ReportTry("watches", orchestrator.Stuck{What: notice.Markdown("Watching files")}, err)
		if err != nil && ctx.Err() == nil {
			s.opts.Log.Error("cannot list the watches", "error", err)
		}
		for _, agent := range agents {
			if agent.State == store.AgentReady {
				s.forEach(ctx, agent, func(w *watcher) error { return s.poll(ctx, agent, w) })
			}
		}
		if len(agents) == 0 && err == nil {
			s.added.Wait(ctx, time.Time{})
		} else {
			retry.Sleep(ctx, max(minPause, pauseFactor*time.Since(began)))
		}
	}
}

func (s *Service) setRunning(running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = running
}
