package discord

import (
	"github.com/disclaw/disclaw/internal/audit"
	"github.com/disclaw/disclaw/internal/budget"
	"github.com/disclaw/disclaw/internal/consent"
	"github.com/disclaw/disclaw/internal/files"
	"github.com/disclaw/disclaw/internal/manage"
)

// Features are what commands use beside the orchestrator.
type Features struct {
	Audit   *audit.Log
	Budget  *budget.Service
	Consent *consent.Service
	Files   *files.Service
	Manage  *manage.Service
}
