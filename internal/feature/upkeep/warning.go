package upkeep

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	// levelFact keeps the level of the last warning across restarts.
	levelFact = "disk-level"
	// resendEvery is how often a warning is reported again under its key, which posts it only once.
	// A report is dropped while there is no management channel, as at the first start.
	resendEvery = 30 * time.Second
	// A disk that stays just above the reserve is no longer stuck after overAfter.
	overAfter = 5 * time.Minute
	stuckKey  = "disk"
)

// A diskWarner warns the management channel once each time that the disk gets low, and shows a full one as stuck.
type diskWarner struct {
	*Service
	warned level
	key    string
	sentAt time.Time
	// fullAt is when the disk was last below the reserve.
	fullAt time.Time
}

func (s *Service) newDiskWarner(ctx context.Context) *diskWarner {
	// Without the fact, the worst is a warning that comes again.
	fact, _ := s.orch.Fact(ctx, levelFact)
	warned, _ := strconv.Atoi(fact)
	return &diskWarner{Service: s, warned: level(warned)}
}

func (w *diskWarner) update(ctx context.Context, now diskSpace) {
	level := w.levelOf(now.free())
	// The margin keeps a disk that hovers around a threshold from warning again and again.
	withMargin := w.levelOf(now.free() - w.reserve()/2)
	switch {
	case level > w.warned:
		w.opts.Log.Warn("the disk is filling up", "free_mb", now.free()/megabyte, "reserve_mb", w.reserveMB.Load())
		w.warned, w.key, w.sentAt = level, fmt.Sprint("disk:", time.Now().UnixNano()), time.Time{}
	case withMargin < w.warned:
		w.warned, w.key = withMargin, ""
		w.saveLevel(ctx)
	}
	if level == belowReserve {
		w.fullAt = time.Now()
		w.orch.SetStuck(stuckKey, orchestrator.Stuck{What: notice.Markdown("Every agent"), Why: w.warning(now)})
	} else if withMargin != belowReserve || time.Since(w.fullAt) > overAfter {
		w.orch.ClearStuck(stuckKey)
	}
	if w.key == "" || level != low || level != w.warned || time.Since(w.sentAt) < resendEvery {
		return
	}
	if err := w.orch.NotifyAdmins(ctx, w.key, w.warning(now)); err != nil {
		w.opts.Log.Debug("cannot report that the disk is filling up, will try again", "error", err)
		return
	}
	w.sentAt = time.Now()
	w.saveLevel(ctx)
}

func (w *diskWarner) saveLevel(ctx context.Context) {
	if err := w.orch.SetFact(ctx, levelFact, strconv.Itoa(int(w.warned))); err != nil {
		w.opts.Log.Warn("cannot store the disk's level", "error", err)
	}
}

func (w *diskWarner) warning(now diskSpace) notice.Notice {
	holds := "the database and the workspaces"
	switch {
	case w.levelOf(now.home) < w.warned:
		holds = "the workspaces"
	case w.levelOf(now.workspaces) < w.warned:
		holds = "the database"
	}
	left := fmt.Sprintf("Only %d MB are free for %s. ", now.free()/megabyte, holds)
	if w.warned == low {
		return notice.New("⚠️ %sFree some space soon: below %d MB (`disk_reserve_mb`), agents stop working.", left, w.reserveMB.Load())
	}
	return notice.New("%sRuns are stopped, new messages are refused and queued ones wait. "+
		"Free some space: all goes on by itself once %d MB (`disk_reserve_mb`) are free.", left, w.reserveMB.Load())
}
