// Package preview keeps a server of an agent's running between its turns, so that people can look at it.
// A preview is a row, which lasts until it is stopped, and a box, which runs only while it is used.
package preview

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// ErrNone is a Problem that wraps store.ErrNotFound.
var ErrNone = fmt.Errorf("%w: %w", orchestrator.Problem("There is no preview here. Ask the agent to start one."), store.ErrNotFound)

// Options are a Service's parts and settings.
type Options struct {
	Store *store.Store
	Log   *slog.Logger
	// MaxRunning is how many previews have a box at once. They take no slot of the runs.
	MaxRunning int
}

// A Preview is a stored one, as it is now.
type Preview struct {
	store.Preview
	Agent store.Agent
	State State
}

// State says whether a preview has a box.
type State string

// An Idle preview starts at the next Dial, unless it NeededConsent. A Failed one does so only after Retry.
const (
	Starting State = "starting"
	Running  State = "running"
	Idle     State = "idle"
	Failed   State = "failed"
)

// A Service starts and stops previews.
type Service struct {
	orch  *orchestrator.Orchestrator
	opts  Options
	links Links
	// tendWanted wakes Run.
	tendWanted retry.Signal
	// Every box ends with lifetime, which ends as Run's context does.
	lifetime    context.Context
	endLifetime context.CancelFunc
	maxRunning  atomic.Int64

	mu    sync.Mutex
	boxes map[store.Tree]*box
	// locks are closed on release. Only a tree's holder changes its row, or starts its box.
	locks map[store.Tree]chan struct{}
	// inTurn has the trees in which an agent is at work.
	inTurn map[store.Tree]bool
}

// Plug adds the tools to an orchestrator. The Service's Run must be started too.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{
		orch: orch, opts: opts, tendWanted: retry.NewSignal(),
		boxes: map[store.Tree]*box{}, locks: map[store.Tree]chan struct{}{}, inTurn: map[store.Tree]bool{},
	}
	s.SetMaxRunning(opts.MaxRunning)
	s.lifetime, s.endLifetime = context.WithCancel(context.Background())
	orch.Plug(orchestrator.Plugin{
		Tools: s.tools(),
		Hooks: orchestrator.Hooks{
			BeforePrompt: s.beforePrompt, AfterRun: s.afterRun, ChannelGone: s.channelGone, BeforeServe: s.beforeServe,
		},
		Buttons: map[string]orchestrator.ButtonHandler{OpenVerb: s.openClicked, stopVerb: s.stopClicked},
	})
	return s
}

// ByID returns a preview, or ErrNone. Like In and List, it checks nobody's access.
func (s *Service) ByID(ctx context.Context, id string) (Preview, error) {
	row, err := s.opts.Store.Preview(ctx, id)
	return s.found(ctx, row, err)
}

// In returns the preview of the tree in which an agent works on a channel's messages, or ErrNone.
func (s *Service) In(ctx context.Context, agent store.Agent, channelID string) (Preview, error) {
	tree, err := s.opts.Store.TreeOf(ctx, agent, channelID)
	if err != nil {
		return Preview{}, err
	}
	return s.of(ctx, tree)
}

func (s *Service) of(ctx context.Context, tree store.Tree) (Preview, error) {
	row, err := s.opts.Store.PreviewOf(ctx, tree)
	return s.found(ctx, row, err)
}

// List returns an agent's previews, oldest first.
func (s *Service) List(ctx context.Context, agent store.Agent) (previews []Preview, err error) {
	rows, err := s.opts.Store.Previews(ctx)
	for _, row := range rows {
		if row.AgentID != agent.ID {
			continue
		}
		if p, err := s.found(ctx, row, nil); err == nil {
			previews = append(previews, p)
		} else if !errors.Is(err, ErrNone) {
			return nil, err
		}
	}
	return previews, err
}

// found completes a row that was looked up. One that is over counts as gone, even before Run has removed it.
func (s *Service) found(ctx context.Context, row store.Preview, err error) (Preview, error) {
	p := Preview{Preview: row, State: Idle}
	if err == nil {
		p.Agent, err = s.agentOf(ctx, row)
	}
	if errors.Is(err, store.ErrNotFound) {
		return Preview{}, ErrNone
	} else if err != nil {
		return Preview{}, err
	}
	switch b := s.boxOf(row.Tree); {
	case row.Failure != "":
		p.State = Failed
	case b == nil || b.ctx.Err() != nil:
	case b.isReady():
		p.State = Running
	default:
		p.State = Starting
	}
	return p, nil
}

// Dial connects to a preview's port. It starts an idle one and waits for that, once for all who ask.
func (s *Service) Dial(ctx context.Context, id string) (net.Conn, error) {
	b, err := s.wake(ctx, id)
	if err == nil {
		err = b.await(ctx)
	}
	if failure, failed := errors.AsType[*orchestrator.ServerError](err); failed {
		return nil, errFailed(failure.Cause)
	} else if err != nil {
		return nil, err
	}
	return b.server.Dial(ctx)
}

// Retry lets a Failed preview start at the next Dial. Only a person's request leads here, so a command that keeps failing does not loop.
func (s *Service) Retry(ctx context.Context, id string) error {
	return s.withPreview(ctx, id, func(p Preview) error {
		if p.State != Failed || p.NeededConsent {
			return nil
		}
		s.endBox(p.Tree) // It may still be on its way out.
		return s.opts.Store.SetPreviewFailure(ctx, id, "", "")
	})
}

// withPreview locks a preview's tree, and gives work the preview as it is then.
func (s *Service) withPreview(ctx context.Context, id string, work func(Preview) error) error {
	p, err := s.ByID(ctx, id)
	if err != nil {
		return err
	}
	unlock, err := s.lock(ctx, p.Tree)
	if err != nil {
		return err
	}
	defer unlock()
	if p, err = s.ByID(ctx, id); err != nil {
		return err
	}
	return work(p)
}

// remove is for the holder of the tree.
func (s *Service) remove(ctx context.Context, row store.Preview) error {
	s.endBox(row.Tree)
	return s.opts.Store.DeletePreview(context.WithoutCancel(ctx), row.ID)
}
