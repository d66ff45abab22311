package agents

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const maxRequesterLength = 200

// gitHooks tell an agent of the repositories that it got later, and make its commits say who asked.
func (s *Service) gitHooks() orchestrator.Hooks {
	return orchestrator.Hooks{BeforePrompt: addRepositoriesNote, BeforeBox: s.forgetAuthor, BeforeAction: s.nameAuthor}
}

// AddRepository is the orchestrator's, and then names a first project in the agent's CLAUDE.md.
func (s *Service) AddRepository(ctx context.Context, by orchestrator.Person, agent store.Agent, address string) (notice.Notice, error) {
	report, err := s.orch.AddRepository(ctx, by, agent, address)
	if err == nil {
		if err := s.syncProfile(context.WithoutCancel(ctx), agent.ID); err != nil {
			s.opts.Log.Warn("cannot update a workspace's profile files, will try again at the next start", "error", err)
		}
	}
	return report, err
}

func addRepositoriesNote(_ context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	if added := run.Agent.AddedRepositories; len(added) > 0 {
		prompt.Notes = append(prompt.Notes, "An admin has given you these git repositories, each cloned under its name at the top of "+
			"the workspace unless that name was taken: "+strings.Join(added, ", "))
	}
}

// forgetAuthor keeps the last turn's person from the CLI, which tells the model of git's user as it starts.
func (s *Service) forgetAuthor(_ context.Context, agent store.Agent) error {
	if err := s.opts.Workspaces.RemoveFolder(agent.Name, workspace.GitAuthorFile); err != nil {
		s.opts.Log.Warn("cannot remove git's author", "agent", agent.Name, "error", err)
	}
	return nil
}

// nameAuthor acts before every tool, since somebody may have steered the turn since the last.
func (s *Service) nameAuthor(_ context.Context, run *orchestrator.Run, action orchestrator.Action) orchestrator.Verdict {
	if action.Kind == orchestrator.UseTool && run.Profile.HasShell() {
		if err := s.opts.Workspaces.WriteGitAuthor(run.Agent.Name, authorSettings(run.Agent.Name, run.Requester())); err != nil {
			run.Log.Warn("commits will not say who asked", "error", err)
		}
	}
	return orchestrator.Verdict{}
}

// authorSettings name the committer too, which holds where a repository has a user.name of its own.
func authorSettings(agent string, by store.Requester) string {
	if by.Name == "" {
		return ""
	}
	// Angle brackets would pass for an e-mail address.
	words := strings.FieldsFunc(by.String(), func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == '<' || r == '>' })
	asked := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(notice.Shorten(strings.Join(words, " "), maxRequesterLength))
	return fmt.Sprintf("[user]\nname=\"%[1]s (asked by %[2]s)\"\n[committer]\nname=\"%[1]s (asked by %[2]s)\"\n", agent, asked)
}
