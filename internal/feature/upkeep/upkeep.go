// Package upkeep keeps the host from filling up. It keeps a reserve of disk space, limits each
// workspace to its profile's size, and deletes what is past its retention.
package upkeep

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	megabyte = 1 << 20
	poll     = time.Second
)

// Options are a Service's parts and settings. All are required.
type Options struct {
	Store      *store.Store
	Workspaces *workspace.Root
	// Images is nil on Kubernetes, whose nodes remove unused images by themselves.
	Images Images
	// Home is the database's folder.
	Home, WorkspacesRoot string
	// Free returns the bytes left on a folder's disk.
	Free      func(folder string) (int64, error)
	ReserveMB int
	Retention config.Retention
	Log       *slog.Logger
}

// Images are Docker's agent images.
type Images interface {
	RetireImages(ctx context.Context, before time.Time, wanted func(tag string) bool) (removed []string, err error)
}

// A Service measures disks in the background. Its hooks on messages and runs only read the results, so they never wait for a disk.
type Service struct {
	opts Options
	orch *orchestrator.Orchestrator
	// runStarted wakes monitorWorkspaces.
	runStarted retry.Signal
	reserveMB  atomic.Int64
	retention  atomic.Pointer[config.Retention]

	mu    sync.Mutex
	space diskSpace
	// sizes are by the agent's id.
	sizes map[int64]*workspaceSize
}

// Plug adds the feature to an orchestrator. It must come before any feature that downloads.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{opts: opts, orch: orch, runStarted: retry.NewSignal(), sizes: map[int64]*workspaceSize{}}
	s.SetLimits(opts.ReserveMB, opts.Retention)
	s.measureDisks()
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{
		BeforeMessage: s.beforeMessage, BeforeTask: s.beforeMessage, BeforeRun: s.beforeRun,
		BeforePrompt: s.askToCleanUp, BeforeWrite: s.checkRoom, BeforeServe: s.beforeServe,
	}})
	return s
}

// Run monitors the disks, deletes expired data and indexes messages until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { s.monitorDisk(ctx) })
	loops.Go(func() { s.monitorWorkspaces(ctx) })
	loops.Go(func() { s.expireDaily(ctx) })
	loops.Go(func() { s.indexMessages(ctx) })
	loops.Wait()
}

// SetLimits replaces ReserveMB and Retention of the Options. They count from the next check of each.
func (s *Service) SetLimits(reserveMB int, retention config.Retention) {
	s.reserveMB.Store(int64(reserveMB))
	s.retention.Store(&retention)
}
