// Package task gives a thread a tree of its own: a git worktree on its own branch, or a plain folder.
package task

import (
	"context"
	"log/slog"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Options are the parts that a Service works with.
type Options struct {
	Store      *store.Store
	Workspaces *workspace.Root
	Log        *slog.Logger
	// Instructions lists the paths in a workspace that its agent takes instructions from.
	Instructions func(context.Context, *orchestrator.Run) ([]string, error)
	// Checkpoints lets a merge be undone, and is told of a folder that is removed.
	Checkpoints Checkpoints
	// CreateThread is for a task that has lost its own.
	CreateThread func(ctx context.Context, channelID, subject string) (id string, err error)
}

// Checkpoints is the part of a checkpoint.Service that tasks use.
type Checkpoints interface {
	Record(ctx context.Context, run *orchestrator.Run, work func() error) ([]store.Button, error)
	Forget(context.Context, store.Agent, store.Task) error
}

// A Service starts tasks and ends them.
type Service struct {
	orch *orchestrator.Orchestrator
	opts Options
	// tendWanted wakes Run.
	tendWanted retry.Signal
}

// Plug adds the feature to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{orch: orch, opts: opts}
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{PrepareTask: s.beforeTaskRun, BeforePrompt: tellAgent}})
	s.plugEnding()
	return s
}
