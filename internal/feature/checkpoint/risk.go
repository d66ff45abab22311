package checkpoint

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const maxNamedThreads = 5

// A risk is what a person must confirm before an undo.
type risk struct {
	// edited have changed since the checkpoint.
	edited []string
	// lost cannot come back. If overwrites is set, the undo would remove or overwrite files that may be their only copy.
	lost       []string
	overwrites bool
	// duringGap changed while the turn was paused or interrupted, so people may have edited them.
	duringGap []string
	// betweenTurns is what others did in git between the turns of a rewind.
	betweenTurns []string
	git          gitstate.Report
	others       otherThreads
}

// riskOf is given the target's own changes, and the files of later commits, which the undo would revert too.
func riskOf(target span, own snapshot.Comparison, later []string, e effects) risk {
	r, changes := risk{git: e.git, betweenTurns: target.git}, e.changes
	if target.Gap != "" {
		r.duringGap = append(paths(own.Changes, func(c snapshot.Change) bool { return c.Restorable }), changesIn(own).Git...)
	}
	slices.Sort(later)
	r.edited = slices.Concat(target.edited, own.Conflicts, paths(changes, func(c snapshot.Change) bool {
		_, found := slices.BinarySearch(later, c.Path)
		return found
	}))
	slices.Sort(r.edited)
	r.edited = slices.Compact(r.edited)
	if e.git.HasWork || slices.ContainsFunc(changes, func(c snapshot.Change) bool { return c.Restorable }) {
		r.lost = e.lost
	}
	r.overwrites = slices.ContainsFunc(changes, func(c snapshot.Change) bool { return c.Restorable && c.Kind != snapshot.Deleted && !c.IsFolder })
	return r
}

func (r risk) exists() bool {
	return len(r.edited)+len(r.lost)+len(r.duringGap)+len(r.betweenTurns)+len(gitRisks(r.git)) > 0
}

// digest makes an "Undo anyway" button valid only for the risks that its question named.
func (r risk) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q%s", r.edited, r.lost, slices.Concat(r.duringGap, r.betweenTurns), gitRisks(r.git), strings.Join(r.others.overwritten, " ")))
	return fmt.Sprintf("%x", sum[:8])
}

func (r risk) question(target store.Checkpoint) store.Content {
	return store.Content{
		Notice:  fitNotice(func(limit int) notice.Notice { return r.describe(target, limit) }),
		Buttons: []store.Button{{Label: "Undo anyway", Action: forceVerb + ":" + target.Key + ":" + r.digest(), Style: store.Danger}},
	}
}

func (r risk) describe(target store.Checkpoint, limit int) notice.Notice {
	n := notice.New("⚠️ Nothing was undone.")
	if target.IsRewind() && target.IsTurn() {
		n = notice.New("⚠️ Nothing was rewound.")
	}
	if r.others.overwritesPrivate || target.Private {
		return notice.New("%s Undoing %s would overwrite later changes, or could not take everything back. %s", n, title(target), privateLine)
	}
	if len(r.edited) > 0 {
		n = notice.New("%s %s changed after %s: %s\nUndoing it would overwrite those later edits.",
			n, notice.Counted(len(r.edited), "file"), title(target), listNames(r.edited, 2*limit))
	}
	for i, channelID := range r.others.overwritten {
		if i == maxNamedThreads {
			n = notice.New("%s\nThe same goes for %s.", n, notice.Counted(len(r.others.overwritten)-i, "more thread"))
			break
		}
		n = notice.New("%s\nLater work in %s is affected. The agent will be told there.", n, notice.Channel(channelID))
	}
	if len(r.lost) > 0 {
		n = notice.New("%s%s", n, listLine(lostLabel, r.lost, limit))
		if r.overwrites {
			n = notice.New("%s\nUndoing %s would remove or overwrite files that may be their only copy.", n, title(target))
		}
	}
	if len(r.duringGap) > 0 {
		why := notice.New("Files changed while %s was paused", title(target))
		if target.Gap == store.GapInterrupted {
			why = notice.New("DisClaw was stopped during %s", title(target))
		}
		n = notice.New("%s\n%s, so undoing it would also take back any edits that people made meanwhile in: %s", n, why, listNames(r.duringGap, limit))
	}
	return notice.New("%s%s%s", n, listLine("Changed in git between those turns, and would go back as well", r.betweenTurns, limit),
		gitLines(r.git, limit, func(w factLabels) string { return w.question }))
}
