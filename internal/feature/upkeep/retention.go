package upkeep

import (
	"context"
	"errors"
	"time"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
)

// batch is how many rows one transaction takes. All other work waits for it.
// A message takes some milliseconds, since each of its words is erased from the index for search.
const batch, messageBatch = 100, 5

// A rule removes one kind of thing from before a time.
type rule struct {
	what   string
	days   int
	remove func(ctx context.Context, before time.Time) (removed int, err error)
	done   time.Time
}

func (s *Service) rules(keep config.Retention) []*rule {
	return []*rule{
		{what: "messages", days: keep.Messages, remove: inBatches(s.opts.Store.ExpireMessages, messageBatch)},
		{what: "announcements", days: keep.Messages, remove: inBatches(s.opts.Store.ExpireAnnouncements, batch)},
		{what: "audit rows", days: keep.Audit, remove: inBatches(s.opts.Store.ExpireAudit, batch)},
		{what: "transcripts", days: keep.Transcripts, remove: s.expireTranscripts},
		{what: "images", days: keep.Images, remove: s.expireImages},
	}
}

// expireDaily checks each hour, to retry what failed and because timers stand still while a desktop sleeps.
func (s *Service) expireDaily(ctx context.Context) {
	var keep *config.Retention
	var rules []*rule
	for running := true; running; running = retry.Sleep(ctx, time.Hour) {
		if latest := s.retention.Load(); latest != keep {
			keep, rules = latest, s.rules(*latest)
		}
		now := time.Now().Round(0) // by the wall clock
		if err := s.opts.Store.ExpireCopies(); err != nil {
			s.opts.Log.Warn("cannot delete old copies of the database", "error", err)
		}
		for _, rule := range rules {
			if rule.days == 0 || now.Sub(rule.done) < 24*time.Hour {
				continue
			}
			removed, err := rule.remove(ctx, now.AddDate(0, 0, -rule.days))
			if removed > 0 {
				s.opts.Log.Info("deleted old "+rule.what, "count", removed)
			}
			s.orch.ReportTry("retention:"+rule.what, orchestrator.Stuck{
				What: notice.New("Deleting old %s", rule.what), Why: notice.Markdown("The log has the cause."), EndsByItself: true,
			}, err)
			if err == nil {
				rule.done = now
			} else if ctx.Err() == nil {
				s.opts.Log.Warn("cannot delete old "+rule.what, "error", err)
			}
		}
	}
}

func inBatches(expire func(context.Context, time.Time, int) (int, error), size int) func(context.Context, time.Time) (int, error) {
	return func(ctx context.Context, before time.Time) (total int, err error) {
		for {
			began := time.Now()
			removed, err := expire(ctx, before, size)
			if total += removed; removed < size || !retry.Sleep(ctx, pauseFactor*time.Since(began)) {
				return total, err
			}
		}
	}
}

func (s *Service) expireTranscripts(ctx context.Context, before time.Time) (total int, failures error) {
	agents, err := s.orch.Agents(ctx)
	if err != nil {
		return 0, err
	}
	for _, agent := range agents {
		inUse, err := s.opts.Store.SessionsToKeep(ctx, agent.ID, before)
		if err != nil {
			return total, err
		}
		removed, err := s.opts.Workspaces.TrimTranscripts(ctx, agent.Name, before, inUse)
		total, failures = total+removed, errors.Join(failures, err)
	}
	return total, failures
}

func (s *Service) expireImages(ctx context.Context, before time.Time) (int, error) {
	if s.opts.Images == nil {
		return 0, nil
	}
	recipes := []images.Recipe{{Base: "minimal"}, {Base: "dev"}} // DisClaw's own checks and clones may need these
	agents, err := s.orch.Agents(ctx)
	if err != nil {
		return 0, err
	}
	for _, profile := range s.orch.Profiles() {
		recipes = append(recipes, profile.Image.Recipe())
		for _, agent := range agents {
			if agent.Profile == profile.Name && len(agent.Packages) > 0 {
				recipes = append(recipes, profile.Image.Recipe(agent.Packages...))
			}
		}
	}
	wanted := map[string]bool{}
	for _, recipe := range recipes {
		build, err := recipe.Build()
		if err != nil {
			return 0, err
		}
		wanted[build.Tag] = true
	}
	removed, err := s.opts.Images.RetireImages(ctx, before, func(tag string) bool { return wanted[tag] })
	return len(removed), err
}
