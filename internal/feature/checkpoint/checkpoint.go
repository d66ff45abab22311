// Package checkpoint records a tree around each turn, so that people can see what the turn
// changed and undo it. Package snapshot stores the files, and gitstate the branches.
package checkpoint

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/puzpuzpuz/xsync/v3"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	diffVerb  = "diff"
	undoVerb  = "undo"
	forceVerb = "undo-anyway"

	errNoTurn = orchestrator.Problem("I have no checkpoint of a turn here whose changes are still in effect. " +
		"For a turn in another thread or in the channel, go there.")
	errGone = orchestrator.Problem("That checkpoint is stale: its files are no longer kept. " +
		"Older checkpoints make room for newer ones.")
)

// Options are what a Service needs.
type Options struct {
	Store *store.Store
	// Dir holds a folder of snapshots for each agent. No container may see it.
	Dir            string
	WorkspacesRoot string
	// Free is disk.Free. No checkpoint takes it below ReserveMB.
	Free      func(folder string) (int64, error)
	ReserveMB int
	// Link is workspace.Root.Link, and Instructions lists an agent's. They help to tell a turn's files from a preview's, and may be nil.
	Link         func(agent, name string) string
	Instructions func(context.Context, *orchestrator.Run) ([]string, error)
	Log          *slog.Logger
}

// A Service keeps the checkpoints of one orchestrator.
type Service struct {
	opts      Options
	orch      *orchestrator.Orchestrator
	store     *store.Store
	snapshots *xsync.MapOf[store.Tree, *treeSnapshots]
	turns     *xsync.MapOf[*orchestrator.Run, *turn]
	// pruneWanted wakes Run when a tree is unpruned.
	pruneWanted retry.Signal
	reserveMB   atomic.Int64
}

// Plug adds the feature to an orchestrator. It should come last, so that a checkpoint holds what
// other features put in the workspace, and no tool that they refuse has to wait for it.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{
		opts: opts, orch: orch, store: opts.Store, pruneWanted: retry.NewSignal(),
		snapshots: xsync.NewMapOf[store.Tree, *treeSnapshots](), turns: xsync.NewMapOf[*orchestrator.Run, *turn](),
	}
	s.SetReserve(opts.ReserveMB)
	orch.Plug(orchestrator.Plugin{
		Hooks: orchestrator.Hooks{
			BeforeRun: s.finishBeforeRun, BeforePrompt: s.beginTurn, BeforeAction: s.awaitCheckpoint, BeforeReceipt: s.countChanges, AfterRun: s.endTurn,
		},
		Buttons: map[string]orchestrator.ButtonHandler{
			diffVerb: s.diffClicked, undoVerb: s.undoClicked, forceVerb: s.undoClicked,
		},
	})
	return s
}

func (s *Service) workspace(agent store.Agent) string {
	return filepath.Join(s.opts.WorkspacesRoot, agent.Name)
}

// latest returns the checkpoint of the latest turn in a channel or thread whose changes are still in effect.
func (s *Service) latest(ctx context.Context, tree agentTree, channelID string) (store.Checkpoint, error) {
	checkpoints, err := s.store.Checkpoints(ctx, tree.id())
	if err != nil {
		return store.Checkpoint{}, err
	}
	at := slices.IndexFunc(checkpoints, func(c store.Checkpoint) bool {
		return c.IsTurn() && c.InEffect() && !isOpen(c) && isIn(c, tree, channelID)
	})
	if at < 0 {
		return store.Checkpoint{}, errNoTurn
	}
	return checkpoints[at], nil
}

// byKey returns the checkpoint that a button names.
func (s *Service) byKey(ctx context.Context, key string) (store.Checkpoint, error) {
	checkpoint, err := s.store.Checkpoint(ctx, key)
	if errors.Is(err, store.ErrNotFound) || (err == nil && checkpoint.After == "") {
		err = errGone
	}
	return checkpoint, err
}

// clickedCheckpoint returns the checkpoint that a button names, if the person may use its agent.
func (s *Service) clickedCheckpoint(ctx context.Context, by orchestrator.Person, key string) (store.Checkpoint, agentTree, error) {
	checkpoint, err := s.byKey(ctx, key)
	if err != nil {
		return checkpoint, agentTree{}, err
	}
	agent, err := s.store.Agent(ctx, checkpoint.AgentID)
	if err == nil {
		err = s.orch.CheckAgent(by, agent)
	}
	if err != nil {
		return checkpoint, agentTree{}, err
	}
	tree, err := s.treeByID(ctx, agent, checkpoint.Tree)
	return checkpoint, tree, err
}

// paths lists the files among changes for which wanted holds. A nil wanted takes them all.
func paths(changes []snapshot.Change, wanted func(snapshot.Change) bool) (names []string) {
	for _, change := range changes {
		if !change.IsFolder && (wanted == nil || wanted(change)) {
			names = append(names, change.Path)
		}
	}
	return names
}

// SetReserve replaces ReserveMB of the Options.
func (s *Service) SetReserve(megabytes int) { s.reserveMB.Store(int64(megabytes)) }
