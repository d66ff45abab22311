// Package manage lists, changes, deletes and adopts agents.
package manage

import (
	"context"
	"log/slog"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Options are a Service's parts and settings.
type Options struct {
	Store      *store.Store
	Workspaces *workspace.Root
	Chat       orchestrator.Chat
	Log        *slog.Logger
}

// A Service is this feature.
type Service struct{}

// Plug adds the feature to an orchestrator.
func Plug(*orchestrator.Orchestrator, Options) *Service { return &Service{} }

// Run finishes the deletions that an earlier process began.
func (*Service) Run(context.Context) {}
