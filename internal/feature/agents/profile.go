package agents

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// SyncProfiles updates each workspace's profile files from the profiles that this process loaded.
// It runs beside the queue: a run that starts first updates its own agent's files.
func (s *Service) SyncProfiles(ctx context.Context) {
	agents, err := s.orch.Agents(ctx)
	if err != nil && ctx.Err() == nil {
		s.opts.Log.Warn("cannot list the agents; their profile files follow with their next message", "error", err)
	}
	for _, agent := range agents {
		if ctx.Err() != nil {
			return
		}
		s.syncProfileOnce(ctx, agent.ID)
	}
}

// ProfilesChanged has each agent's profile files updated before its next run.
func (s *Service) ProfilesChanged() { s.profileSynced.Clear() }

func (s *Service) syncBeforeRun(ctx context.Context, run *orchestrator.Run) error {
	s.syncProfileOnce(ctx, run.Agent.ID)
	return nil
}

// syncProfileOnce acts once for each agent and set of profiles. Every run waits for it, so no file changes under a run.
func (s *Service) syncProfileOnce(ctx context.Context, agentID int64) {
	once, _ := s.profileSynced.LoadOrStore(agentID, new(sync.Once))
	once.(*sync.Once).Do(func() {
		// There is only one attempt, so stopping the run must not cancel it.
		if err := s.syncProfile(context.WithoutCancel(ctx), agentID); err != nil {
			s.opts.Log.Warn("cannot update a workspace's profile files, will try again at the next start", "error", err)
		}
	})
}

func (s *Service) syncProfile(ctx context.Context, agentID int64) error {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	agent, err := s.opts.Store.Agent(ctx, agentID) // it may have changed before we had the lock
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	profile := s.profile(agent.Profile)
	if agent.State != store.AgentReady || profile == nil {
		return nil
	}
	done, err := s.opts.Workspaces.SyncProfile(agent, profile)
	if len(done.Changed)+len(done.Edited) > 0 {
		s.opts.Log.Info("profile files updated", "agent", agent.Name, "changed", done.Changed, "kept_as_edited", done.Edited)
	}
	return err
}

// updateWorkspace applies a changed profile or role to the workspace, and returns notes for the admin.
func (s *Service) updateWorkspace(ctx context.Context, before, after store.Agent) (notes []notice.Notice) {
	const maxNamed = 5
	profile := s.profile(after.Profile)
	if profile == nil {
		return nil
	}
	notes, err := s.writeSettings(after, profile)
	done, syncErr := s.opts.Workspaces.SyncProfile(after, profile)
	edited := done.Edited
	if err = errors.Join(err, syncErr); err == nil && !slices.Contains(edited, workspace.Instructions) && after.Role != before.Role {
		err = s.opts.Store.SetFact(ctx, after.Key(roleChangedFact), "")
	}
	if err != nil {
		s.opts.Log.Error("cannot update a workspace", "agent", after.Name, "error", err)
		notes = append(notes, notice.New("Some files in its workspace could not be updated; the log has the cause. The change holds all the same."))
	}
	for _, file := range edited[:min(len(edited), maxNamed)] {
		notes = append(notes, notice.New("%s has been edited or deleted, so it was left as it is.", notice.Code(file)))
	}
	if more := len(edited) - maxNamed; more > 0 {
		notes = append(notes, notice.New("So were %d more files.", more))
	}
	if slices.Contains(edited, workspace.Instructions) && after.Role != before.Role {
		notes = append(notes, notice.New("The agent is told its new role with each message instead."))
	}
	return notes
}

// RestoreSettings rewrites an agent's settings from its profile. Its notes name the edited files that were moved aside.
func (s *Service) RestoreSettings(by orchestrator.Person, agent store.Agent) (notes []notice.Notice, err error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return nil, err
	}
	profile := s.profile(agent.Profile)
	if profile == nil {
		return nil, notice.New("Its profile no longer exists, so its settings stay as they are. Choose another with %s.", notice.ConfigureAgent)
	}
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	moved, err := s.opts.Workspaces.RenderSettings(agent, profile)
	return movedNotes(moved), err
}

// writeSettings rewrites agent.yaml and the settings. Its notes name the edited files that were moved aside.
func (s *Service) writeSettings(agent store.Agent, profile *profiles.Profile) (notes []notice.Notice, err error) {
	record, recordErr := s.opts.Workspaces.WriteRecord(agent)
	settings, err := s.opts.Workspaces.RenderSettings(agent, profile)
	return movedNotes(append(record, settings...)), errors.Join(recordErr, err)
}

func movedNotes(moved []workspace.Moved) (notes []notice.Notice) {
	for _, file := range moved {
		notes = append(notes, notice.New("The earlier %s is kept as %s.", notice.Code(file.From), notice.Code(file.To)))
	}
	return notes
}
