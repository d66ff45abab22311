package watch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Nothing on a file says whether a preview or a person wrote it. So while one runs, only a file that
// is older than the preview fires a watch. Any other new file is offered, and the rest counts as the agent's own.

// offerAgainAfter is how long an unanswered offer holds back the next, since a preview may keep adding files.
const offerAgainAfter = 10 * time.Minute

func (s *Service) beforeServe(ctx context.Context, serving *orchestrator.Serving) (ended func(), err error) {
	ctx = context.WithoutCancel(ctx)
	s.countPreviews(ctx, serving.Agent, +1)
	return func() { s.countPreviews(ctx, serving.Agent, -1) }, nil
}

// countPreviews scans as a preview starts or ends, so that the changes before and after it are people's.
func (s *Service) countPreviews(ctx context.Context, agent store.Agent, change int) {
	set := s.setOf(agent)
	set.Lock()
	if set.previews += change; set.previews == 0 {
		set.previewSince = time.Time{}
	} else if set.previewSince.IsZero() {
		set.previewSince = time.Now()
	}
	set.Unlock()
	s.forEach(ctx, agent, func(w *watcher) error {
		if !set.busy.Load() { // Otherwise the period's own scan follows.
			s.rescan(ctx, agent, w, w.inInterruptedPeriod)
		}
		if w.previewSince.IsZero() {
			w.previewSince = set.previewSince
		}
		return s.save(ctx, w)
	})
}

// besidePreview returns what is reported of a change that was found while a preview ran, or "" for nothing.
func (w *watcher) besidePreview(name string, change store.FileChange, now store.FileVersion, known map[store.FileVersion]bool) store.FileChange {
	switch {
	case change == store.FileDeleted:
		if w.Gathered[name] != "" { // It must not be named as still there.
			return change
		}
	case known[now]: // It was renamed, as a log is when it is rotated.
	case time.Unix(0, now.Modified).Before(w.previewSince.Add(-clockSlack)):
		return change
	case change == store.FileAdded:
		return store.FileAddedUnsure
	}
	return ""
}

// clockSlack allows for a file system that keeps coarse times.
const clockSlack = 2 * time.Second

func isUnsure(changes map[string]store.FileChange) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(changes)), func(c store.FileChange) bool { return c != store.FileAddedUnsure })
}
