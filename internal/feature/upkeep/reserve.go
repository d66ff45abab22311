package upkeep

import (
	"context"
	"math"
	"path/filepath"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// requeueDelay is how long a queued message is delayed while the disk is full.
	requeueDelay = 15 * time.Second
	// unknown is the free space of a disk that cannot be measured. It stops nothing.
	unknown = math.MaxInt64

	nearlyFull = "The disk of DisClaw's machine is nearly full"
)

// diskSpace is the free space at the last poll, in bytes.
type diskSpace struct {
	home, workspaces int64
	// consumed sums every fall in the free space of the workspaces' disk.
	consumed int64
}

func (r diskSpace) free() int64 { return min(r.home, r.workspaces) }

// A level says how short of space the fuller disk is.
type level int

const (
	enough level = iota
	low
	belowReserve
)

func (s *Service) reserve() int64 { return s.reserveMB.Load() * megabyte }

func (s *Service) levelOf(free int64) level {
	switch {
	case free < s.reserve():
		return belowReserve
	case free < 2*s.reserve():
		return low
	}
	return enough
}

func (s *Service) isBelowReserve() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.levelOf(s.space.free()) == belowReserve
}

func (s *Service) beforeMessage(context.Context, store.Agent, *orchestrator.Message) error {
	if s.isBelowReserve() {
		return orchestrator.Problem(nearlyFull + ", so this message was not taken. Ask the operator to free some space, then send it again.")
	}
	return nil
}

func (s *Service) beforeRun(ctx context.Context, run *orchestrator.Run) error {
	if s.isBelowReserve() {
		return orchestrator.Delay{Until: time.Now().Add(requeueDelay), Reason: notice.Markdown(nearlyFull + ". Your message is kept and will run by itself once there is room.")}
	}
	s.track(run.Agent.ID, &writer{
		ctx: ctx, agent: run.Agent.Name, limit: int64(run.Profile.WorkspaceMB) * megabyte, run: run, stop: run.EndAtLimit,
	})
	return nil
}

// measureDisks is never called twice at once.
func (s *Service) measureDisks() diskSpace {
	measure := func(folder string, before int64) int64 {
		free, err := s.opts.Free(folder)
		if err == nil {
			return min(free, unknown-1)
		}
		if before != unknown {
			s.opts.Log.Warn("cannot read the free space, so no reserve is kept", "folder", folder, "error", err)
		}
		return unknown
	}
	before := s.space
	now := diskSpace{measure(s.opts.Home, before.home), measure(s.opts.WorkspacesRoot, before.workspaces), before.consumed}
	if before.workspaces != unknown {
		now.consumed += max(0, before.workspaces-now.workspaces)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.space = now
	return now
}

func (s *Service) monitorDisk(ctx context.Context) {
	warner, emergency := s.newDiskWarner(ctx), &emergencyFile{path: filepath.Join(s.opts.Home, "disclaw.spare"), log: s.opts.Log}
	for wasBelow := false; ; {
		now := s.measureDisks()
		level := s.levelOf(now.free())
		switch {
		case level == belowReserve:
			s.stopRuns()
			// One poll late, or a run that is still stopping would fill this space too.
			if wasBelow && now.home < emergencyBytes {
				emergency.remove()
			}
		case s.reserve() > 0 && now.home > s.reserve()+2*emergencyBytes:
			emergency.create()
		}
		wasBelow = level == belowReserve
		warner.update(ctx, now)
		if !retry.Sleep(ctx, poll) {
			return
		}
	}
}

// stopRuns stops them all, with the previews, since a shared disk does not say who is filling it.
func (s *Service) stopRuns() {
	for _, tracked := range s.running() {
		if tracked.run == nil || tracked.run.ID() != 0 { // before that a run has written nothing, and could not be continued
			tracked.stop(orchestrator.Problem("Stopped midway. " + nearlyFull + ". Ask the operator to free some space."))
		}
	}
}
