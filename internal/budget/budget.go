// Package budget limits how much people send and agents spend.
package budget

import (
	"cmp"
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
type Service struct {
	store    *store.Store
	location *time.Location
}

// Plug adds the feature to an orchestrator.
func Plug(_ *orchestrator.Orchestrator, options Options) *Service {
	return &Service{store: options.Store, location: cmp.Or(options.Location, time.Local)}
}
