package consent

import (
	"fmt"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gitpush"
)

// pushRequest asks about each ref and each option, and shows the commits. Its first needs are the updates', in order.
func pushRequest(action orchestrator.Action, secrets *secret.Set) request {
	r := request{alwaysHint: "“Always allow” covers adding commits to what is listed, for this agent. A forced push or a deletion still asks."}
	var lines []string
	for _, update := range action.Updates {
		// A tag is made once, so an approval for it would have nothing to cover.
		approvable := (update.Effect == gitpush.FastForward || update.Effect == gitpush.Create) && !update.IsTag()
		r.needs = append(r.needs, guard.Need{Key: "push " + action.Name + " " + update.Ref, Description: describeUpdate(update, action.Name), Once: !approvable})
		lines = append(lines, listCommits("Erased from "+update.Ref, "-", update.Dropped, secrets)...)
		lines = append(lines, listCommits("Added to "+update.Ref, "+", update.Added, secrets)...)
	}
	if files := action.LFS; files.Files > 0 {
		r.needs = append(r.needs, guard.Need{Key: "push-lfs " + action.Name, Once: true, Description: fmt.Sprintf(
			"uploading %s (%.1f MB) to %s, ahead of a push", notice.Counted(files.Files, "LFS file"), float64(files.Bytes)/(1<<20), notice.Code(action.Name))})
	}
	// At some hosts an option merges a branch, overwrites a pull request or makes the repository public.
	for _, option := range action.Options {
		option = secrets.Mask(option) // An approval's key is stored.
		r.needs = append(r.needs, guard.Need{
			Key: "push-option " + action.Name + " " + option, Description: "pushing to " + notice.Code(action.Name) + " with the option " + notice.Code(option),
		})
	}
	r.subject = strings.Join(lines, "\n")
	return r
}

func describeUpdate(u gitpush.Update, repository string) string {
	ref, added := notice.Code(u.Ref)+" in "+notice.Code(repository), countCommits(u.Added)
	switch {
	case u.Effect == gitpush.Delete:
		return fmt.Sprintf("⚠️ **deleting** %s, which is at `%s`", ref, gitpush.Short(u.Old))
	case u.Effect == gitpush.Create && u.Added.Count == 0 && !u.Added.Partial:
		return fmt.Sprintf("creating %s, with no new commit", ref)
	case u.Effect == gitpush.Create:
		return fmt.Sprintf("creating %s with %s", ref, added)
	case u.Effect == gitpush.FastForward:
		return fmt.Sprintf("pushing %s to %s", added, ref)
	case u.Effect == gitpush.Forced && u.IsTag():
		return fmt.Sprintf("⚠️ a **forced push** that moves the tag %s from `%s` to `%s`", ref, gitpush.Short(u.Old), gitpush.Short(u.New))
	case u.Effect == gitpush.Forced:
		return fmt.Sprintf("⚠️ a **forced push** to %s, which erases %s and adds %s", ref, countCommits(u.Dropped), added)
	default:
		return fmt.Sprintf("⚠️ pushing %s to %s. It **may be forced** and erase commits: nothing shows that `%s` builds on `%s`",
			added, ref, gitpush.Short(u.New), gitpush.Short(u.Old))
	}
}

func countCommits(commits gitpush.Commits) string {
	switch {
	case !commits.Partial:
		return notice.Counted(commits.Count, "commit")
	case commits.Count == 0:
		return "commits that cannot be listed"
	default:
		return "at least " + notice.Counted(commits.Count, "commit")
	}
}

func listCommits(heading, sign string, commits gitpush.Commits, secrets *secret.Set) []string {
	if commits.Count == 0 {
		return nil
	}
	lines := []string{heading + ":"}
	for _, commit := range commits.List {
		line := fmt.Sprintf("%s %s %s (%s)", sign, gitpush.Short(commit.Hash), secrets.MaskClipped(commit.Subject), secrets.MaskClipped(commit.Author))
		lines = append(lines, strings.Join(strings.Fields(line), " ")) // so that no kind of line break forges a line
	}
	if more := commits.Count - len(commits.List); more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more", more))
	}
	return lines
}
