// Package instructions keeps a turn from changing the agent's own instructions for good.
//
// Before a turn first does something that could change them, they are copied to a file as its
// baseline. When the turn is over, or after a crash, whatever differs from the baseline is set
// aside and shown with a Keep button. Between turns there is no baseline, so an edit by hand counts.
// Turns that overlap share one baseline, which is checked whenever one of them starts or ends.
// A preview counts as a turn for as long as it runs.
//
// The agent's memory is the exception: changes to its plain files stay, and are named in the receipt.
package instructions

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const errNotRestored = orchestrator.Problem("I cannot check or restore this agent's instructions after its last turn, so it does not start. " +
	"Ask the operator to check the owner of its folder and the disk's free space; the log has the cause.")

// Options are a Service's parts. All are required.
type Options struct {
	Store      *store.Store
	Workspaces *workspace.Root
	// Dir is the checkpoints' folder. Copies of instructions lie in an agent's part of it, so they are backed up and deleted with it.
	Dir string
	// Loaded are the files and folders of a workspace that the engine takes instructions from.
	Loaded []string
	// Memory is the one of them that holds what the agent remembers.
	Memory string
	// Imports names the files that the engine loads along with the file from.
	Imports func(from string, text []byte) []string
	// EndLeftovers removes the boxes that an earlier process left running.
	EndLeftovers func(context.Context) error
	Log          *slog.Logger
}

// A Service protects the instructions of one orchestrator's agents.
type Service struct {
	opts Options
	orch *orchestrator.Orchestrator
	// agents holds an *agentState by agent id.
	agents sync.Map
}

// An agentState is locked whenever DisClaw reads or changes an agent's instructions.
type agentState struct {
	sync.Mutex
	// loaded is set once we have looked for a baseline that an earlier process left.
	loaded   bool
	baseline *baseline
	// unsaved is set if the baseline could not be stored before a step.
	unsaved bool
}

// Plug adds the feature to an orchestrator. It must come after consent, so that it sees only the
// calls that were allowed, and before checkpoints, so that Undo never brings back what was set aside.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{opts: opts, orch: orch}
	opts.Workspaces.SetProtector(s)
	orch.Plug(orchestrator.Plugin{
		Hooks: orchestrator.Hooks{
			BeforeStart: s.beforeStart, BeforeBox: s.beforeBox, BeforePrompt: s.beforePrompt, BeforeAction: s.beforeAction,
			BeforeReceipt: s.beforeReceipt, AfterRun: s.afterRun, WatchStart: s.watchStart, Locked: s.beforeLockedWork,
			BeforeServe: s.beforeServe,
		},
		Buttons: map[string]orchestrator.ButtonHandler{keepVerb: s.keepClicked, eraseVerb: s.eraseClicked},
	})
	return s
}

// Run checks interrupted turns right after start-up, so that later edits by hand are not counted as theirs.
func (s *Service) Run(ctx context.Context) {
	agents, err := s.orch.Agents(ctx)
	for _, agent := range agents {
		if ctx.Err() == nil {
			err = errors.Join(err, s.check(ctx, agent))
		}
	}
	if err != nil && ctx.Err() == nil {
		s.opts.Log.Error("cannot check the instructions after a crash", "error", err)
	}
}

func (s *Service) locked(agent store.Agent, work func(*agentState) error) error {
	value, _ := s.agents.LoadOrStore(agent.ID, new(agentState))
	state := value.(*agentState)
	state.Lock()
	defer state.Unlock()
	if !state.loaded {
		var err error
		if state.baseline, err = s.loadBaseline(agent); err != nil {
			return err
		}
		if state.baseline != nil {
			// The turn's box may still be writing. If the runtime is unreachable, the box ends by itself.
			if err := s.opts.EndLeftovers(context.Background()); err != nil {
				s.opts.Log.Warn("cannot end the box of a turn that was interrupted", "agent", agent.Name, "error", err)
			}
		}
		state.loaded = true
	}
	return work(state)
}

// check sets aside what has changed since the agent's baseline, if it has one.
func (s *Service) check(ctx context.Context, agent store.Agent) error {
	_, err := s.checkChanged(ctx, agent)
	return err
}

func (s *Service) checkChanged(ctx context.Context, agent store.Agent) (changed bool, err error) {
	ctx = context.WithoutCancel(ctx) // a failed read would count as a change
	err = s.locked(agent, func(state *agentState) (err error) {
		changed, err = s.setAside(ctx, agent, state)
		return err
	})
	return changed, err
}

func (s *Service) beforeBox(ctx context.Context, agent store.Agent) error {
	if err := s.check(ctx, agent); err != nil {
		return fmt.Errorf("%w: %w", errNotRestored, err)
	}
	return nil
}

func (s *Service) beforeLockedWork(agent store.Agent, _ store.Tree) (done func()) {
	if err := s.check(context.Background(), agent); err != nil {
		s.opts.Log.Error("cannot check the instructions", "agent", agent.Name, "error", err)
	}
	return func() {}
}

func (s *Service) beforeReceipt(ctx context.Context, run *orchestrator.Run, receipt *orchestrator.Receipt) {
	receipt.Notes = append(receipt.Notes, s.endTurn(ctx, run, true)...)
}

// afterRun ends the turns that have no receipt.
func (s *Service) afterRun(ctx context.Context, run *orchestrator.Run, _ orchestrator.Outcome) {
	s.endTurn(ctx, run, false)
}

// endTurn leaves the baseline in place if it fails, so that the next box tries again or does not start.
func (s *Service) endTurn(ctx context.Context, run *orchestrator.Run, hasReceipt bool) (notes []string) {
	err := s.locked(run.Agent, func(state *agentState) error {
		t := state.baseline.turnOf(run)
		if t == nil {
			return nil
		}
		t.run, t.hasReceipt = nil, hasReceipt
		_, err := s.setAside(ctx, run.Agent, state)
		if notes, _ = s.memoryNotes(t); t.blamed {
			notes = append(notes, "A change to its instructions was set aside")
		}
		return err
	})
	if err != nil {
		run.Log.Error("cannot check the instructions", "error", err)
	}
	return notes
}

// Trusted implements workspace.Protector. What cannot be looked up is not trusted.
func (s *Service) Trusted(agentName, name string) (node workspace.Node, inTurn bool) {
	ctx := context.Background()
	agent, err := s.opts.Store.AgentNamed(ctx, agentName)
	if err == nil {
		err = s.locked(agent, func(state *agentState) error {
			if inTurn = state.baseline != nil; inTurn {
				node = state.baseline.Trusted[name]
			}
			return nil
		})
	}
	return node, inTurn || err != nil && !errors.Is(err, store.ErrNotFound)
}

// Write implements workspace.Protector.
func (s *Service) Write(agentName, name string, node workspace.Node, write func() error) error {
	ctx := context.Background()
	agent, err := s.opts.Store.AgentNamed(ctx, agentName)
	if errors.Is(err, store.ErrNotFound) {
		return write()
	} else if err != nil {
		return err
	}
	return s.locked(agent, func(state *agentState) error {
		if err := write(); err != nil {
			return err
		}
		return s.trust(agent, state.baseline, workspace.Nodes{name: node})
	})
}
