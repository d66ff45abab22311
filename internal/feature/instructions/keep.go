package instructions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	keepVerb = "keep-instructions"

	errGone = orchestrator.Problem("That button is stale: the change has been kept already, or has made room for newer ones.")
)

// keepClicked applies a change as it was shown. Like the guard's questions, it is for admins.
func (s *Service) keepClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	if err := s.orch.CheckAdmin(click.By); err != nil {
		return notice.Notice{}, err
	}
	ctx = context.WithoutCancel(ctx)
	row, _, err := s.loadPending(ctx, click.Argument)
	if err != nil {
		return notice.Notice{}, err
	}
	agent, err := s.opts.Store.Agent(ctx, row.AgentID)
	if errors.Is(err, store.ErrNotFound) || err == nil && agent.State != store.AgentReady {
		return notice.Notice{}, orchestrator.ErrStale
	} else if err != nil {
		return notice.Notice{}, err
	}
	return notice.Notice{}, s.locked(agent, func(state *agentState) error {
		row, found, err := s.loadPending(ctx, click.Argument) // another click may have come first
		if err != nil {
			return err
		}
		if err := s.keep(ctx, agent, state.baseline, found.Changes); err != nil {
			return err
		}
		s.opts.Log.Info("change to the instructions kept", "agent", agent.Name, "person", click.By.ID, "files", len(found.Changes))
		if err := s.orch.Revise(ctx, postKey(agent, row), row.ChannelID, s.keptNotice(agent, click.By, found)); err != nil {
			return err
		}
		defer s.pruneFindings(ctx, agent)
		return s.opts.Store.DeleteSetAside(ctx, row.Key)
	})
}

func (s *Service) loadPending(ctx context.Context, key string) (row store.SetAside, found finding, err error) {
	if row, err = s.opts.Store.SetAside(ctx, key); err == nil {
		err = s.load(row.AgentID, row.Key, &found)
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		err = errGone
	}
	return row, found, err
}

// keep applies changes, or none if one would overwrite a later edit. It can be repeated after a crash.
func (s *Service) keep(ctx context.Context, agent store.Agent, b *baseline, changes []change) error {
	var edited []string
	var due []change
	wanted := workspace.Nodes{}
	for _, c := range changes {
		wanted[c.Path] = c.After
	}
	for _, c := range changes {
		// This also finds files below the path, and one in place of a folder above it.
		now, err := s.read(ctx, agent, root{c.Path, true})
		others := filterTree(now, func(name string) bool { _, isOurs := wanted[name]; return !isOurs })
		if err != nil || len(others) > 0 || !slices.Contains([]workspace.Node{c.Before, c.After}, now[c.Path]) {
			edited = append(edited, c.Path)
		} else if now[c.Path] != c.After {
			due = append(due, c)
		}
	}
	if len(edited) > 0 {
		return notice.New("Nothing was kept, because that would overwrite later changes to %s. "+
			"Ask the agent to make the change again, or make it by hand from the patch.", listNames(edited))
	}
	if err := apply(agent, due, s.opts.Workspaces.PutOwn); err != nil {
		return fmt.Errorf("%w: %w", orchestrator.Problem("Not all of it could be written; the log has the cause. Press Keep again to finish."), err)
	}
	return s.trust(agent, b, wanted)
}
