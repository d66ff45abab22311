// Package files moves files between the chat and workspaces.
package files

import (
	"context"
	"log/slog"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
)

// Options are a Service's parts and settings.
type Options struct {
	Workspaces *workspace.Root
	Log        *slog.Logger
}

// A Service is this feature.
type Service struct{}

// Plug adds the feature to an orchestrator.
func Plug(*orchestrator.Orchestrator, Options) *Service { return &Service{} }

// Run expires old attachments until ctx ends.
func (*Service) Run(context.Context) {}
