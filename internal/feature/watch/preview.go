package watch

import (
	"context"
	"strings"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Nothing on a file says whether a preview or a person wrote it. So while one runs, only a file that
// is older than the preview fires a watch. Every other change is marked as unsure, and is offered.

const (
	// unsureMark ends a FileChange that a preview may have made.
	unsureMark = " (perhaps by a preview)"
	// offerAgainAfter is the wait after the first offer while a preview runs. It doubles with each further one.
	offerAgainAfter = 10 * time.Minute
	// clockSlack allows for a file system that keeps coarse times.
	clockSlack = 2 * time.Second
	// previewFact holds previewSince for as long as a stored baseline may lack a preview's writes.
	previewFact = "watch/preview"
)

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
		if set.previews == 0 {
			w.offerWait = 0
		}
		return s.save(ctx, w)
	})
}

// loadPreviewSince returns when a preview started that a crash has ended, or zero.
func (s *Service) loadPreviewSince(ctx context.Context, agent store.Agent) (time.Time, error) {
	text, err := s.opts.Store.Fact(ctx, agent.Key(previewFact))
	if text == "" {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339Nano, text)
}

// savePreviewSince keeps previewFact up to date. It stores the baselines first, since they depend on it.
func (s *Service) savePreviewSince(ctx context.Context, agent store.Agent, set *watchSet) error {
	since := set.previewSince
	for _, w := range set.watchers {
		if !w.previewSince.IsZero() {
			since = w.previewSince
		}
	}
	if since.Equal(set.savedSince) {
		return nil
	}
	for _, w := range set.watchers {
		if err := s.save(ctx, w); err != nil {
			return err
		}
	}
	var text string
	if !since.IsZero() {
		text = since.Format(time.RFC3339Nano)
	}
	if err := s.opts.Store.SetFact(ctx, agent.Key(previewFact), text); err != nil {
		return err
	}
	set.savedSince = since
	return nil
}

// mayBePreviews reports whether a preview may have made a change. modified is zero for a deletion.
// A renamed file keeps its old date, as a log does when it is rotated.
func (w *watcher) mayBePreviews(modified time.Time, isRenamed bool) bool {
	return !w.previewSince.IsZero() && (modified.IsZero() || isRenamed || !modified.Before(w.previewSince.Add(-clockSlack)))
}

// holdsOffer reports whether the gathered changes must wait, so that a preview that keeps writing does
// not flood the channel. They wait no longer than the preview runs.
func (w *watcher) holdsOffer(latest store.Message) bool {
	return !w.previewSince.IsZero() && w.offerWait > 0 && areUnsure(w.Gathered) &&
		(latest.State == store.Offered || time.Since(latest.AdmittedAt) < w.offerWait)
}

func cutUnsureMark(change store.FileChange) (_ store.FileChange, isUnsure bool) {
	plain, isUnsure := strings.CutSuffix(string(change), unsureMark)
	return store.FileChange(plain), isUnsure
}

func areUnsure(changes map[string]store.FileChange) bool {
	for _, change := range changes {
		if _, isUnsure := cutUnsureMark(change); !isUnsure {
			return false
		}
	}
	return true
}
