package discord

import (
	"context"

	"github.com/disclaw/disclaw/internal/audit"
	"github.com/disclaw/disclaw/internal/budget"
	"github.com/disclaw/disclaw/internal/consent"
	"github.com/disclaw/disclaw/internal/files"
	"github.com/disclaw/disclaw/internal/manage"
	"github.com/disclaw/disclaw/store"
)

// Features are what commands use beside the orchestrator.
type Features struct {
	Audit   *audit.Log
	Budget  *budget.Service
	Consent *consent.Service
	Files   *files.Service
	Manage  *manage.Service
	// Queue lets waiting messages follow the edits and deletions made while the bot was away.
	Queue interface {
		Unfinished(ctx context.Context, agentID int64) ([]store.Message, error)
	}
}
