// Package task gives a thread a tree of its own: a git worktree on its own branch, or a plain folder.
package task

import (
	"log/slog"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Options are the parts that a Service works with.
type Options struct {
	Store      *store.Store
	Workspaces *workspace.Root
	Log        *slog.Logger
}

// A Service starts tasks and ends them.
type Service struct {
	orch *orchestrator.Orchestrator
	opts Options
}

// Plug adds the feature to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{orch: orch, opts: opts}
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{PrepareTask: s.beforeTaskRun, BeforePrompt: tellAgent}})
	return s
}
