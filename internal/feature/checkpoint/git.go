package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const gitTimeout = 2 * time.Minute

// checkGit works out and checks git's part of an undo. It starts a box only if git has work to do.
func (s *Service) checkGit(ctx context.Context, own snapshot.Comparison, tree agentTree, undo store.Checkpoint) (*gitstate.Undo, error) {
	git := gitstate.Plan(own.Repositories, paths(own.Changes, nil), shortKey(undo.Turn), shortKey(undo.Key))
	return git, git.Check(s.gitRunner(ctx, tree))
}

// planGit is checkGit, with the pushes that the gateway recorded.
func (s *Service) planGit(ctx context.Context, own snapshot.Comparison, tree agentTree, undo store.Checkpoint) (*gitstate.Undo, error) {
	git, err := s.checkGit(ctx, own, tree, undo)
	if err != nil {
		return nil, gitFailure(err)
	}
	if !undo.TakesBack {
		return git, nil
	}
	pushes, err := s.pushesIn(ctx, tree, undo)
	for _, push := range pushes {
		if push.MessageID == undo.MessageID || undo.IsRewind() || git.HasWork() {
			git.AddPush(push.Repository, push.Ref, push.NewCommit)
		}
	}
	return git, err
}

func shortKey(key string) string { return strings.ToLower(key[:min(8, len(key))]) }

func (s *Service) gitRunner(ctx context.Context, tree agentTree) gitstate.Runner {
	return func(command []string, input []byte) ([]byte, error) {
		output, err := s.orch.RunJob(ctx, tree.agent, orchestrator.Job{Command: command, Input: input, Timeout: gitTimeout})
		// A commit's subject is masked now, since a list of names may cut a secret in two.
		return []byte(s.orch.Secrets().Mask(string(output))), err
	}
}

// gitFailure explains a failure of git's part that left the workspace as it was.
func gitFailure(err error) error {
	cause := notice.New("The log has the cause.")
	if orchestrator.IsProblem(err) {
		cause = orchestrator.Explain(err)
	}
	return fmt.Errorf("%w: %w", notice.New("Nothing was undone: the branch must go back with the files, and git could not do that. %s", cause), err)
}

// factLabels name one kind of fact in the question before an undo, and in the notice after it. An
// empty label leaves the fact out.
type factLabels struct {
	kind gitstate.Kind
	// asks is set if the fact is reason enough for the question.
	asks             bool
	question, notice string
}

func labelsFor(git gitstate.Report) []factLabels {
	always := func(kind gitstate.Kind, label string) factLabels { return factLabels{kind, true, label, label} }
	kept, aside := "kept under `"+git.BackupRefs+"`", "`"+git.AsideDir+"`"
	return []factLabels{
		{gitstate.MovedSince, true, "Moved since, and would go back as well", ""},
		{gitstate.Locked, true, "Git may be running, and the undo would remove its lock", ""},
		{gitstate.Reset, false, "", "Git"},
		{gitstate.Dropped, false, "Commits that would be dropped", "Commits dropped, and " + kept},
		{gitstate.Restored, false, "", "Commits brought back"},
		{gitstate.SetAside, false, "", "New repositories, moved to " + aside},
		{gitstate.PutBack, false, "", "Repositories put back"},
		{gitstate.Unstaged, false, "", "Git no longer had what was staged, so nothing is staged in"},
		{gitstate.LeftBehind, false, "", "Tracked but left out, so git now shows them as changed"},
		always(gitstate.Pushed, "Pushed, and stays at the host"),
		always(gitstate.Held, "Commits that stay, since a later branch or tag has them"),
		always(gitstate.MovedOn, "Moved since, and stays where it is"),
		always(gitstate.InUse, "Stays as it is in git, since another of the agent's trees has it checked out"),
		always(gitstate.Collected, "Cannot go back, since git no longer has the commit"),
		always(gitstate.Removed, "Its `.git` was removed or replaced, and cannot come back"),
		always(gitstate.Unsupported, "The branch stays, since the repository is damaged or of a kind that I cannot read"),
		always(gitstate.Unrecorded, "The branch stays, with any commit or pull of that turn, since the checkpoint is from before I recorded branches"),
	}
}

// gitLines gives a line to each kind of fact for which label returns a text.
func gitLines(git gitstate.Report, limit int, label func(factLabels) string) (text string) {
	for _, w := range labelsFor(git) {
		var names []string
		for _, fact := range git.Facts {
			if fact.Kind == w.kind && label(w) != "" {
				names = append(names, fact.Name)
			}
		}
		text += listLine(label(w), names, limit)
	}
	return text
}

// gitRisks lists the facts that call for a question.
func gitRisks(git gitstate.Report) []gitstate.Fact {
	all := labelsFor(git)
	return slices.DeleteFunc(slices.Clone(git.Facts), func(fact gitstate.Fact) bool {
		return !slices.ContainsFunc(all, func(w factLabels) bool { return w.asks && w.kind == fact.Kind })
	})
}
