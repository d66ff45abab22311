package checkpoint

import (
	"context"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/diff"
	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const maxPatchBytes = 1 << 20

const errPrivateChanges = orchestrator.Problem("That undo overwrote work of a private thread, so its changes are not shown.")

// Diff shows the changes that Undo would take back in a channel or thread.
func (s *Service) Diff(ctx context.Context, by orchestrator.Person, agent store.Agent, channelID string) (store.Content, error) {
	tree, err := s.treeIn(ctx, by, agent, channelID)
	if err != nil {
		return store.Content{}, err
	}
	checkpoint, err := s.latest(ctx, tree, channelID)
	if err != nil {
		return store.Content{}, err
	}
	return s.diff(tree, checkpoint)
}

func (s *Service) diffClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	checkpoint, tree, err := s.clickedCheckpoint(ctx, click.By, click.Argument)
	if err != nil {
		return notice.Notice{}, err
	}
	content, err := s.diff(tree, checkpoint)
	if err != nil {
		return notice.Notice{}, err
	}
	return notice.Notice{}, s.announce(ctx, tree.agent, checkpoint.ChannelID, content)
}

func (s *Service) diff(tree agentTree, checkpoint store.Checkpoint) (content store.Content, err error) {
	if checkpoint.Private {
		return content, errPrivateChanges
	}
	changes, err := s.changes(tree, checkpoint)
	if err != nil {
		return content, err
	}
	list := func(label string, kind snapshot.Kind) string {
		return listLine(label, paths(changes.Paths, func(c snapshot.Change) bool { return c.Kind == kind }), maxListLength)
	}
	details := list("Added", snapshot.Added) + list("Changed", snapshot.Changed) + list("Deleted", snapshot.Deleted) + listLine("Git", changes.Git, maxListLength)
	details += listLine("Of those, perhaps by the preview", checkpoint.Unsure, maxListLength)
	if !checkpoint.InEffect() {
		details += "\nThese changes have been undone since."
	}
	content.Notice = notice.New("**%s changed** in %s.%s", notice.Counted(len(paths(changes.Paths, nil)), "file"), title(checkpoint), details)
	if changes.Cut {
		content.Footer = "The patch is cut off at 1 MB."
	}
	return content.WithPatch("changes.diff", changes.Patch), nil
}

// withoutSecrets removes the hunks of files such as .env from a patch.
func withoutSecrets(patch string) string {
	var kept strings.Builder
	var hiding bool
	lines := slices.Collect(strings.Lines(patch))
	starts := func(i int, prefix string) bool { return i < len(lines) && strings.HasPrefix(lines[i], prefix) }
	for i, line := range lines {
		// Changed lines can look like "---" and "+++", but only in a real header does "@@" follow directly.
		if starts(i, "--- ") && starts(i+1, "+++ ") && starts(i+2, "@@ ") {
			if hiding = namesSecretFile(line) || namesSecretFile(lines[i+1]); hiding {
				kept.WriteString(line + lines[i+1] + "Not shown, since it may hold secrets.\n")
			}
		}
		if inHunk := strings.ContainsAny(line[:1], `@+- \`); !hiding || !inHunk {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func namesSecretFile(header string) bool {
	return diff.IsSecret(strings.TrimRight(header, "\". \n"))
}

// Changes are what happened to a workspace between a checkpoint's two snapshots.
type Changes struct {
	Checkpoint store.Checkpoint
	Paths      []snapshot.Change
	// Git names the refs, indexes and whole repositories that changed.
	Git []string
	// Patch hides the contents of secret files, and masks DisClaw's own secrets. Cut is set if it was truncated.
	Patch string
	Cut   bool
}

func (c Changes) isEmpty() bool { return len(paths(c.Paths, nil))+len(c.Git) == 0 }

func changesIn(compared snapshot.Comparison) Changes {
	c := Changes{Paths: compared.Changes}
	for _, repository := range compared.Repositories {
		c.Git = append(c.Git, repository.Changes()...)
	}
	return c
}

// difference fills in Paths and Git, which are all that an undo would revert.
func (snaps *treeSnapshots) difference(from, to snapshot.ID) (Changes, error) {
	compared, err := snaps.Compare(from, to, to)
	return changesIn(compared), err
}

// ChangesOf returns what one message's turn changed. It has no Paths if the turn is not over, changed
// nothing, or is no longer kept.
func (s *Service) ChangesOf(ctx context.Context, by orchestrator.Person, agent store.Agent, messageID int64) (Changes, error) {
	turn, err := s.TurnOf(ctx, by, agent, messageID)
	if err != nil || turn.ID == 0 {
		return Changes{}, err
	}
	changes, err := s.changes(turn.tree, turn.Checkpoint)
	for i, change := range changes.Paths { // as the patch names them
		changes.Paths[i].Path = snapshot.InTree(change.Path)
	}
	return changes, err
}

func (s *Service) changes(tree agentTree, checkpoint store.Checkpoint) (changes Changes, err error) {
	err = s.withSnapshots(tree, func(snaps *treeSnapshots) (err error) {
		before, after := snapshotIDs(checkpoint)
		if changes, err = snaps.difference(before, after); err != nil {
			return err
		}
		patch, cut, err := snaps.Patch(before, after, maxPatchBytes)
		changes.Checkpoint, changes.Patch, changes.Cut = checkpoint, s.orch.Secrets().Mask(withoutSecrets(string(patch))), cut
		return err
	})
	return changes, err
}
