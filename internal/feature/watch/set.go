package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A watchSet holds one agent's watches.
type watchSet struct {
	sync.Mutex
	loaded   bool
	watchers []*watcher
	// busy is set during a busy period.
	busy atomic.Bool
	// latest is the period that the next one waits for.
	latest atomic.Pointer[busyPeriod]
	// previews of the agent are running, and some have been since previewSince.
	previews     int
	previewSince time.Time
	// savedSince is what previewFact holds.
	savedSince time.Time
}

// A watcher is a watch in memory. What polling finds would be found again after a restart, so it is
// saved only when a busy period or a firing depends on it.
type watcher struct {
	store.Watch
	unsaved bool
	// previewSince is set if a preview has run since the last scan, and says when it started.
	previewSince time.Time
	// offerWait is the least time from the latest firing to the next offer.
	offerWait time.Duration
	// The collected changes were seen between these times.
	firstChange, lastChange time.Time
	problem                 orchestrator.Problem
}

func (w *watcher) summary() Summary {
	return Summary{ID: w.ID, Glob: w.Glob, Prompt: w.Prompt, Author: w.Author, Files: len(w.Files), Problem: string(w.problem)}
}

// withSet calls use with an agent's watchSet locked, and loads the set on first use.
func (s *Service) withSet(ctx context.Context, agent store.Agent, use func(*watchSet) error) error {
	set := s.setOf(agent)
	set.Lock()
	defer set.Unlock()
	if !set.loaded {
		watches, err := s.opts.Store.Watches(ctx, agent.ID)
		if err != nil {
			return err
		}
		if set.savedSince, err = s.loadPreviewSince(ctx, agent); err != nil {
			return err
		}
		for _, watch := range watches {
			set.watchers = append(set.watchers, &watcher{Watch: watch, previewSince: set.savedSince})
		}
		set.loaded = true
	}
	return use(set)
}

func (s *Service) setOf(agent store.Agent) *watchSet {
	set, _ := s.sets.LoadOrStore(agent.ID, &watchSet{})
	return set
}

// forEach calls visit for an agent's watchers. It drops those for which that returns store.ErrNotFound.
func (s *Service) forEach(ctx context.Context, agent store.Agent, visit func(*watcher) error) {
	var failures error
	err := s.withSet(ctx, agent, func(set *watchSet) error {
		set.watchers = slices.DeleteFunc(set.watchers, func(w *watcher) bool {
			err := visit(w)
			gone := errors.Is(err, store.ErrNotFound)
			if !gone {
				failures = errors.Join(failures, err)
			}
			return gone
		})
		return errors.Join(failures, s.savePreviewSince(ctx, agent, set))
	})
	s.orch.ReportTry("watches:"+agent.Name, orchestrator.Stuck{
		What: notice.New("Watching the files of %s", notice.Text(agent.Name)), Agent: agent.Name, Until: time.Now().Add(time.Minute),
	}, err)
	if err != nil && ctx.Err() == nil {
		s.opts.Log.Error("cannot update a watch", "agent", agent.Name, "error", err)
	}
}

// rescan updates the baseline, and collects the changes that are not the agent's own. If the scan
// fails, it keeps the baseline and sets the watcher's problem.
func (s *Service) rescan(ctx context.Context, agent store.Agent, w *watcher, isAgents func(modified time.Time) bool) {
	files, err := scan(ctx, s.opts.Workspaces, agent.Name, w.Glob)
	if err != nil {
		if ctx.Err() == nil && w.problem != scanProblem(err) {
			w.problem = scanProblem(err)
			s.opts.Log.Warn("a watch cannot see its files", "agent", agent.Name, "watch", w.ID, "error", err)
		}
		return
	}
	oldVersions := map[store.FileVersion]bool{}
	if !w.previewSince.IsZero() {
		for _, version := range w.Files {
			oldVersions[version] = true
		}
	}
	note := func(name string, change store.FileChange, modified time.Time) {
		if w.unsaved = true; !isAgents(modified) {
			w.addChange(name, change, w.mayBePreviews(modified, oldVersions[files[name]]))
		}
	}
	for name, now := range files {
		if before, known := w.Files[name]; !known {
			note(name, store.FileAdded, time.Unix(0, now.Modified))
		} else if before != now && restored(before) != now {
			note(name, store.FileChanged, time.Unix(0, now.Modified))
		}
	}
	for name := range w.Files {
		if _, stays := files[name]; !stays {
			note(name, store.FileDeleted, time.Time{})
		}
	}
	w.Files, w.BusyAt, w.problem, w.previewSince = files, time.Time{}, "", s.setOf(agent).previewSince
}

// restored is a file as it comes back from a backup, which keeps whole seconds.
func restored(file store.FileVersion) store.FileVersion {
	file.Modified = time.Unix(0, file.Modified).Round(time.Second).UnixNano()
	return file
}

// addChange merges a change with earlier ones, so that a file that was added and deleted again is not reported.
// It stays unsure only if all of them were.
func (w *watcher) addChange(name string, change store.FileChange, isUnsure bool) {
	w.lastChange = time.Now()
	if len(w.Gathered) == 0 {
		w.Gathered, w.firstChange = map[string]store.FileChange{}, w.lastChange
	}
	before, wasUnsure := cutUnsureMark(w.Gathered[name])
	switch {
	case before == store.FileAdded && change == store.FileDeleted:
		delete(w.Gathered, name)
		return
	case before == store.FileAdded:
		change = store.FileAdded
	case before == store.FileDeleted && change == store.FileAdded:
		change = store.FileChanged
	}
	if isUnsure && (before == "" || wasUnsure) {
		change += unsureMark
	}
	w.Gathered[name] = change
}

func (s *Service) save(ctx context.Context, w *watcher) error {
	if !w.unsaved {
		return s.opts.Store.SaveWatchBusy(ctx, w.Watch)
	}
	if err := s.opts.Store.SaveWatch(ctx, w.Watch); err != nil {
		return fmt.Errorf("store watch %d: %w", w.ID, err)
	}
	w.unsaved = false
	return nil
}

func scanProblem(err error) orchestrator.Problem {
	if errors.Is(err, workspace.ErrTooManyFiles) {
		return errTooManyFiles
	}
	return "The agent's workspace cannot be read. Ask the operator to look at the log."
}
