package checkpoint

import (
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const (
	// maxListLength is for each list of files in a notice, and maxNoteListLength for each list that an agent is given.
	maxListLength, maxNoteListLength = 300, 1500
	maxNameLength                    = 100
	// maxNoticeLength is below the length at which a chat shortens a notice.
	maxNoticeLength = 1600

	lostLabel   = "No checkpoint holds these, so they cannot come back"
	privateLine = "It reaches later work of a private thread, so no file or commit is named here."
)

func buttons(checkpoint store.Checkpoint) []store.Button {
	return []store.Button{
		{Label: "Diff", Action: diffVerb + ":" + checkpoint.Key},
		{Label: "Undo", Action: undoVerb + ":" + checkpoint.Key},
	}
}

// title names the turn or the undo that a checkpoint records.
func title(checkpoint store.Checkpoint) notice.Notice {
	turn := notice.New("the turn of %s", notice.At(checkpoint.TurnAt))
	if checkpoint.IsRewind() {
		turn = notice.New("the work since %s", notice.At(checkpoint.TurnAt))
	}
	switch {
	case checkpoint.IsTurn():
		return turn
	case checkpoint.TakesBack:
		return notice.New("the undo of %s", turn)
	default:
		return notice.New("the return of %s", turn)
	}
}

// listNames shows as many names as fit in about limit characters, and counts the rest.
func listNames(names []string, limit int) string {
	var shown []string
	for _, name := range names {
		name = snapshot.InTree(name)
		if clipped := notice.Clip(name, maxNameLength); clipped != name {
			name = clipped + "…"
		}
		name = notice.Code(name)
		if limit -= notice.Length(name + ", "); limit < 0 && len(shown) > 0 {
			return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-len(shown))
		}
		shown = append(shown, name)
	}
	return strings.Join(shown, ", ")
}

// listLine returns a new line with a label and names, or "" if there are no names.
func listLine(label string, names []string, limit int) string {
	if len(names) == 0 {
		return ""
	}
	return "\n" + label + ": " + listNames(names, limit)
}

// fitNotice halves the limit for each list of names until the notice fits one post.
func fitNotice(write func(limit int) notice.Notice) notice.Notice {
	limit := maxListLength
	for limit > 0 && notice.Length(write(limit).Plain(time.UTC)) > maxNoticeLength {
		limit /= 2
	}
	return write(limit)
}

// effects are what an undo does to files and repositories, and what it cannot do.
type effects struct {
	changes []snapshot.Change
	lost    []string
	git     gitstate.Report
	spared  []string
}

func (e effects) list(limit int) string {
	return listLine("Restored", paths(e.changes, func(c snapshot.Change) bool { return c.Restorable && c.Kind != snapshot.Added }), limit) +
		listLine("Removed", paths(e.changes, func(c snapshot.Change) bool { return c.Restorable && c.Kind == snapshot.Added }), limit) +
		listLine("Not taken back (too large, unreadable, or something is in the way)", paths(e.changes, func(c snapshot.Change) bool { return !c.Restorable }), limit) +
		listLine("Not taken back (a preview may have written them, and they have changed since)", e.spared, limit) +
		listLine(lostLabel, e.lost, limit) + gitLines(e.git, limit, func(w factLabels) string { return w.notice })
}

// markBlocked marks the changes at and below these paths as not restorable.
func (e effects) markBlocked(paths []string) {
	blocked := map[string]bool{}
	for _, name := range paths {
		blocked[name] = true
	}
	for i, change := range e.changes {
		for name := change.Path; name != "." && e.changes[i].Restorable; name = path.Dir(name) {
			e.changes[i].Restorable = !blocked[name]
		}
	}
}

func undoneNotice(u undoing) store.Content {
	if u.HidesLeftOut {
		u.leftOut = nil
	}
	return store.Content{
		Notice: fitNotice(func(limit int) notice.Notice {
			if u.checkpoint.Private {
				return notice.New("%s\n%s", u.Heading, privateLine)
			}
			return notice.New("%s%s%s", u.Heading, u.effects.list(limit), listLine("Left out", u.leftOut, limit))
		}),
		Footer: "DisClaw's own folders, ignored files and very large files are left out. " +
			"Undo here brings back what was removed, until newer checkpoints take its place. The agent is told with its next message.",
		Buttons: buttons(u.checkpoint),
	}
}

func partlyDoneNotice(undo store.Checkpoint, cause string) store.Content {
	return store.Content{
		Notice:  notice.New("⚠️ %s, so %s may be only partly done. Undo it here, then try again.", cause, title(undo)),
		Buttons: buttons(undo),
	}
}

// undoNote tells an agent of an undo.
func undoNote(undo store.Checkpoint, e effects, overwritten []string) string {
	what := "A person has undone the changes that were made in the turn of %s."
	if !undo.TakesBack {
		what = "A person has put back the changes that were made in the turn of %s and later undone."
	}
	if undo.IsRewind() {
		what = strings.Replace(what, "the turn of", "one conversation's turns since", 1)
	}
	return fmt.Sprintf(what, undo.TurnAt.UTC().Format(time.RFC3339)) +
		" Nothing was changed at any git host. Read a file again before you rely on it, and do not reverse this unless you are asked to." +
		listLine("It also overwrote later work from other threads, which may be this one, in", overwritten, maxNoteListLength) + e.list(maxNoteListLength)
}

// unfinishedNote is what an agent is told of an undo that did not finish. The key makes the text unique.
func unfinishedNote(undo store.Checkpoint) string {
	return fmt.Sprintf("An undo (%s) of changes from the turn of %s did not finish, so files and git branches may disagree. "+
		"Check them, and ask before you commit or push what it left.", shortKey(undo.Key), undo.TurnAt.UTC().Format(time.RFC3339))
}
