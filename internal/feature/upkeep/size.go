package upkeep

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	// cleanupAllowance is what a run may add to a workspace that is over its limit already. Even cleaning up
	// adds to a transcript.
	cleanupAllowance = 8 * megabyte
	// maxEstimateAge is how long an estimate is trusted, since space freed elsewhere on the disk hides growth.
	maxEstimateAge = time.Minute
	// pauseFactor times the duration of a walk is the pause after it. That limits walks to a fifth of a core.
	pauseFactor = 4
)

// A workspaceSize is what is known of one workspace. Service.mu guards it.
type workspaceSize struct {
	// bytes were measured at the time at, when the disk's consumed counter had this value.
	bytes, consumed int64
	at              time.Time
	// added is what checkRoom has been asked about since, which the disk may not show yet.
	added  int64
	latest *writer
	// others are the runs that were at work when the latest began.
	others []*writer
}

// A writer is one of an agent's runs or previews.
type writer struct {
	agent string
	// run is nil for a preview.
	run  *orchestrator.Run
	stop func(reason error)
	// ctx ends with the run.
	ctx   context.Context
	limit int64
	// minBytes is the smallest size that the workspace is known to have had since the run began.
	minBytes int64
	// measured is set once a walk has been made for the run, and measuredAfter once one began after it ended.
	measured, measuredAfter bool
}

// estimate assumes that all the space which the disk has lost since the last walk went here.
func (ws *workspaceSize) estimate(now diskSpace) int64 {
	if ws.at.IsZero() {
		return unknown
	}
	return ws.bytes + now.consumed - ws.consumed
}

func (tracked *writer) allows(bytes int64) bool {
	return bytes <= tracked.limit || tracked.minBytes > tracked.limit && bytes-cleanupAllowance <= tracked.minBytes
}

func (tracked *writer) hasEnded() bool { return tracked.ctx.Err() != nil }

// runs returns those at work, and the latest even if it has ended.
func (ws *workspaceSize) runs() []*writer {
	return append(slices.DeleteFunc(slices.Clone(ws.others), (*writer).hasEnded), ws.latest)
}

// needsWalk reports whether measuring could change anything for a run.
func (ws *workspaceSize) needsWalk(tracked *writer, now diskSpace) bool {
	estimate := ws.estimate(now)
	switch {
	case tracked.limit == 0:
		return false
	case tracked.hasEnded(): // so that the next run starts with a true size
		return !tracked.measuredAfter && estimate > tracked.limit
	}
	return !tracked.allows(estimate) || !tracked.measured && estimate > tracked.limit || time.Since(ws.at) > maxEstimateAge
}

func (s *Service) track(agentID int64, tracked *writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ws := s.sizes[agentID]
	if ws == nil {
		ws = &workspaceSize{}
		s.sizes[agentID] = ws
	} else {
		ws.others = slices.DeleteFunc(ws.runs(), (*writer).hasEnded)
	}
	if ws.latest = tracked; tracked.run != nil {
		tracked.minBytes = ws.estimate(s.space)
	}
	s.runStarted.Send()
}

func (s *Service) running() (writers []*writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ws := range s.sizes {
		writers = append(writers, slices.DeleteFunc(ws.runs(), (*writer).hasEnded)...)
	}
	return writers
}

func (s *Service) askToCleanUp(_ context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ws := s.sizes[run.Agent.ID]; ws.latest.limit > 0 && ws.bytes > ws.latest.limit {
		prompt.Notes = append(prompt.Notes, fmt.Sprintf("When last measured, %s. You will be stopped if it grows. "+
			"Before you add to it, delete caches or build output, or ask what else may go.", ws.excess("your")))
	}
}

func (ws *workspaceSize) excess(whose string) string {
	return fmt.Sprintf("%s workspace held %d MB, over its limit of %d MB", whose, (ws.bytes+megabyte-1)/megabyte, ws.latest.limit/megabyte)
}

// checkRoom keeps what DisClaw itself puts into a workspace within the limits that hold for a run.
func (s *Service) checkRoom(ctx context.Context, agent store.Agent, profile *profiles.Profile, adding int64) error {
	limit := int64(profile.WorkspaceMB) * megabyte
	if s.isBelowReserve() {
		return orchestrator.Problem(nearlyFull + ". Ask the operator to free some space.")
	}
	if limit == 0 || s.fitsByEstimate(agent, adding, limit) {
		return nil
	}
	bytes, err := s.opts.Workspaces.Size(ctx, agent.Name)
	if err != nil || bytes+adding <= limit {
		return err
	}
	return notice.New("The workspace would hold more than the %d MB that the `%s` profile allows. "+
		"Use less, or have the operator raise `workspace_mb` in that profile.", profile.WorkspaceMB, profile.Name)
}

// fitsByEstimate spares an upload the walk of a large workspace. An estimate can be low, so only half the limit counts.
func (s *Service) fitsByEstimate(agent store.Agent, adding, limit int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	ws := s.sizes[agent.ID]
	if ws == nil || adding == 0 {
		return false
	}
	ws.added += adding
	return ws.estimate(s.space) <= limit/2-ws.added
}

// monitorWorkspaces walks one workspace at a time, separately from monitorDisk, which must not wait for a walk.
func (s *Service) monitorWorkspaces(ctx context.Context) {
	for ctx.Err() == nil {
		s.runStarted.Wait(ctx, time.Now().Add(poll))
		s.mu.Lock()
		sizes := slices.Collect(maps.Values(s.sizes))
		s.mu.Unlock()
		began := time.Now()
		for _, ws := range sizes {
			s.check(ctx, ws)
		}
		retry.Sleep(ctx, pauseFactor*time.Since(began))
	}
}

func (s *Service) check(ctx context.Context, ws *workspaceSize) {
	s.mu.Lock()
	runs, latest, consumed := ws.runs(), ws.latest, s.space.consumed
	needed := slices.ContainsFunc(runs, func(tracked *writer) bool { return ws.needsWalk(tracked, s.space) })
	s.mu.Unlock()
	if !needed {
		return
	}
	latestEnded := latest.hasEnded()
	bytes, err := s.opts.Workspaces.Size(ctx, latest.agent)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && !latest.measured && ctx.Err() == nil {
		s.opts.Log.Warn("cannot measure the workspace", "agent", latest.agent, "error", err)
	}
	if latest.measuredAfter = latestEnded; err == nil {
		ws.bytes, ws.consumed, ws.added, ws.at = bytes, consumed, 0, time.Now()
	}
	for _, tracked := range runs {
		if tracked.measured = true; err != nil {
			continue
		}
		if tracked.minBytes = min(tracked.minBytes, bytes); !tracked.allows(bytes) {
			tracked.stop(orchestrator.Problem("Stopped midway, because " + ws.excess("the") + ". Ask the agent to delete what it does not need, " +
				"or have the operator raise `workspace_mb` in its profile."))
		}
	}
}
