// Package agents creates, lists, configures, deletes and adopts agents, and keeps their channels and
// profile files in step with the store. Its methods check access themselves, so every surface can call them.
package agents

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// The verbs of this feature's buttons. Each is followed by an agent's id.
const (
	editVerb     = "edit-instructions"
	saveVerb     = "save-instructions"
	recreateVerb = "recreate-channel"
	deleteVerb   = "delete-agent"
)

const errGone = orchestrator.Problem("That agent has been deleted.")

// Chat is the part of the chat that this package uses.
type Chat interface {
	// Ready reports, without waiting, whether the chat is connected and set up.
	Ready() bool
	// FindChannel returns the channel that was made for an agent of this name since a time, or "".
	FindChannel(ctx context.Context, agent string, since time.Time) (id string, err error)
	// ManagementChannel is where admins are told of things.
	ManagementChannel() (id string, err error)
	// ChannelClaims gives, by id, the agents' names that each text channel's name or topic stands for.
	// It may miss hidden channels.
	ChannelClaims(ctx context.Context) (map[string][]string, error)
	// ChannelIsGone is true only if the chat says that there is no such channel.
	ChannelIsGone(ctx context.Context, id string) (bool, error)
	HasMessages(ctx context.Context, id string) (bool, error)
	// WrittenSince is true if a person has written in a channel or its threads after a time, or if that cannot be ruled out.
	WrittenSince(ctx context.Context, id string, since time.Time) (bool, error)
	DeleteChannel(ctx context.Context, id string) error
}

// Options are a Service's parts and settings.
type Options struct {
	Store      *store.Store
	Workspaces *workspace.Root
	Chat       Chat
	Budget     *budget.Service
	// DailyBudget is that of an agent without one of its own.
	DailyBudget store.Budget
	// ReserveMB is what a copied project must leave free on the disk.
	ReserveMB int
	// RemoveCheckpoints, if set, is a step of deleting an agent.
	RemoveCheckpoints func(agentID int64) error
	Log               *slog.Logger
}

// A Service manages the agents of one orchestrator.
type Service struct {
	opts      Options
	orch      *orchestrator.Orchestrator
	startedAt time.Time
	// deletionsDue and channelsDue wake Run's two loops.
	deletionsDue, channelsDue retry.Signal
	// nextSync is closed when the next call of syncChannels returns.
	nextSync atomic.Pointer[chan struct{}]
	// filesMu orders changes to workspace files, and channelsMu the creation of channels.
	filesMu, channelsMu sync.Mutex
	// profileSynced holds, by agent id, the *sync.Once that updates its profile files.
	profileSynced sync.Map
	dailyBudget   atomic.Pointer[store.Budget]
	reserveMB     atomic.Int64
}

// Plug adds the feature to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{opts: opts, orch: orch, startedAt: time.Now(), deletionsDue: retry.NewSignal(), channelsDue: retry.NewSignal()}
	s.SetLimits(opts.DailyBudget, opts.ReserveMB)
	s.nextSync.Store(new(make(chan struct{})))
	orch.Plug(orchestrator.Plugin{
		Hooks:   orchestrator.Hooks{BeforeRun: s.syncBeforeRun, BeforePrompt: s.addRoleNote},
		Buttons: map[string]orchestrator.ButtonHandler{saveVerb: s.saveClicked, recreateVerb: s.recreateClicked, deleteVerb: s.deleteClicked},
	})
	orch.Plug(orchestrator.Plugin{Hooks: s.gitHooks()})
	return s
}

func action(verb string, agent store.Agent, more ...string) string {
	return strings.Join(append([]string{verb, strconv.FormatInt(agent.ID, 10)}, more...), ":")
}

// clickedAgent returns the agent that an admin's click is about, and the rest of the click's argument.
func (s *Service) clickedAgent(ctx context.Context, click orchestrator.Click) (agent store.Agent, rest string, err error) {
	number, rest, _ := strings.Cut(click.Argument, ":")
	id, _ := strconv.ParseInt(number, 10, 64) // 0 is no agent's id
	if agent, err = s.agentForAdmin(ctx, click.By, id); errors.Is(err, errGone) {
		err = orchestrator.ErrStale
	}
	return agent, rest, err
}

// agentForAdmin returns a ready agent as it is now, if the person is an admin.
func (s *Service) agentForAdmin(ctx context.Context, by orchestrator.Person, id int64) (store.Agent, error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return store.Agent{}, err
	}
	agent, err := s.opts.Store.Agent(ctx, id)
	if err == nil && agent.State != store.AgentReady {
		err = errGone
	}
	return agent, orGone(err)
}

func orGone(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return errGone
	}
	return err
}

// profile returns nil if there is none of that name.
func (s *Service) profile(name string) *profiles.Profile {
	all := s.orch.Profiles()
	if at := slices.IndexFunc(all, func(p *profiles.Profile) bool { return p.Name == name }); at >= 0 {
		return all[at]
	}
	return nil
}

// SetLimits replaces DailyBudget and ReserveMB of the Options.
func (s *Service) SetLimits(daily store.Budget, reserveMB int) {
	s.dailyBudget.Store(&daily)
	s.reserveMB.Store(int64(reserveMB))
}
