package discord

import (
	"context"

	"github.com/disclaw/disclaw/internal/audit"
	"github.com/disclaw/disclaw/internal/budget"
	"github.com/disclaw/disclaw/internal/checkpoint"
	"github.com/disclaw/disclaw/internal/consent"
	"github.com/disclaw/disclaw/internal/delegate"
	"github.com/disclaw/disclaw/internal/files"
	"github.com/disclaw/disclaw/internal/manage"
	"github.com/disclaw/disclaw/internal/schedule"
	"github.com/disclaw/disclaw/internal/watch"
	"github.com/disclaw/disclaw/store"
)

// Features are what commands use beside the orchestrator.
type Features struct {
	Audit      *audit.Log
	Budget     *budget.Service
	Consent    *consent.Service
	Files      *files.Service
	Manage     *manage.Service
	Delegate   *delegate.Service
	Schedule   *schedule.Service
	Watch      *watch.Service
	Checkpoint *checkpoint.Service
	// Queue lets waiting messages follow the edits and deletions made while the bot was away.
	Queue interface {
		Unfinished(ctx context.Context, agentID int64) ([]store.Message, error)
	}
}
