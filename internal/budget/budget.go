// Package budget limits how much people send and agents spend.
package budget

import (
	"log/slog"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Options are a Service's parts and settings.
type Options struct {
	Store             *store.Store
	Daily, Monthly    store.Budget
	MessagesPerMinute int
	Location          *time.Location
	Log               *slog.Logger
}

// A Service is this feature.
type Service struct{}

// Plug adds the feature to an orchestrator.
func Plug(*orchestrator.Orchestrator, Options) *Service { return &Service{} }
