// Package manage lists, changes, deletes and adopts agents.
package manage

import (
	"context"
	"errors"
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
type Service struct{ store *store.Store }

// Plug adds the feature to an orchestrator.
func Plug(_ *orchestrator.Orchestrator, opts Options) *Service { return &Service{opts.Store} }

// Run finishes the deletions that an earlier process began.
func (*Service) Run(context.Context) {}

// ChannelGone is told of every channel that was deleted.
func (s *Service) ChannelGone(ctx context.Context, channelID string) error {
	agent, err := s.store.AgentAt(ctx, channelID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	agent.ChannelID = ""
	return s.store.UpdateAgent(ctx, agent)
}
