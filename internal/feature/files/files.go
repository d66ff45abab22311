// Package files moves files between the chat and workspaces, and finds a workspace's commands.
// Attachments go to the workspace's inbox. Files leave through send_file, a command or a delegated
// delegation, and all three pass the same checks.
package files

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// maxFileBytes holds in both directions. It is what Discord takes on any server.
	maxFileBytes = 10 << 20
	// errTooBig is the reason to give for a file over maxFileBytes.
	errTooBig = orchestrator.Problem("it is larger than 10 MB. Split or compress it.")
)

// Options are a Service's parts and settings.
type Options struct {
	Store      *store.Store
	Workspaces *workspace.Root
	// InboxDays is how long attachments are kept at least. 0 is for as long as the inbox has room.
	InboxDays int
	// Received, if set, gets the text of each file that a person attaches.
	Received func(ctx context.Context, agent store.Agent, text string)
	Log      *slog.Logger
}

// A Service handles the files of all agents.
type Service struct {
	orch       *orchestrator.Orchestrator
	opts       Options
	inboxBytes int64
	inboxDays  atomic.Int64

	// delivered holds a delivery for each unfinished message with attachments, by its source id.
	delivered sync.Map

	// writing keeps two files from each being given the same room.
	writing sync.Mutex
	// trimming keeps two trims from each making room for the same upload.
	trimming sync.Mutex
	// decoding admits one image at a time, since a decoded one is large.
	decoding sync.Mutex
	// converting does the same for documents.
	converting sync.Mutex
}

// Plug adds the feature to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{orch: orch, opts: opts, inboxBytes: inboxBytes}
	s.SetInboxDays(opts.InboxDays)
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforePrompt: s.bindUploads}})
	orch.Plug(orchestrator.Plugin{
		Hooks: orchestrator.Hooks{BeforeMessage: s.receive, BeforePrompt: s.showImages, AfterReply: s.discardWithdrawn},
		Tools: []orchestrator.Tool{{ToolSpec: sendFileSpec, Call: s.sendFile, ReadsOnly: true}},
	})
	return s
}

// Run expires old attachments until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for running := true; running; running = retry.Sleep(ctx, time.Hour) {
		agents, err := s.orch.Agents(ctx)
		if err != nil && ctx.Err() == nil {
			s.opts.Log.Error("cannot expire attachments", "error", err)
		}
		for _, agent := range agents {
			s.trimInbox(ctx, agent)
		}
	}
}

// SetInboxDays replaces InboxDays of the Options.
func (s *Service) SetInboxDays(days int) { s.inboxDays.Store(int64(days)) }

func (s *Service) isPastInboxDays(changed time.Time) bool {
	days := int(s.inboxDays.Load())
	return days > 0 && changed.Before(time.Now().AddDate(0, 0, -days))
}
