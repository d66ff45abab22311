package checkpoint

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/disclaw/disclaw/internal/snapshot"
	"github.com/disclaw/disclaw/internal/words"
	"github.com/disclaw/disclaw/store"
)

// A risk holds the paths about which a person is asked before an undo.
type risk struct {
	// edited have changed since the checkpoint.
	edited []string
	// lost cannot come back, and the undo would remove or overwrite files that may be their only copy.
	lost []string
	// mixed changed across a gap, so people may have edited them.
	mixed []string
}

func (v *vault) riskOf(target store.Checkpoint, changes []snapshot.Change, now snapshot.ID) (r risk, err error) {
	before, after := ends(target)
	if target.Gap != "" {
		r.mixed = paths(changes, func(c snapshot.Change) bool { return c.Restorable })
	}
	r.edited, err = v.Conflicts(before, after, now)
	if err == nil && slices.ContainsFunc(changes, func(c snapshot.Change) bool { return c.Restorable && c.Kind != snapshot.Deleted && !c.IsFolder }) {
		r.lost, err = v.Lost(before, after)
	}
	return r, err
}

func (r risk) exists() bool { return len(r.edited)+len(r.lost)+len(r.mixed) > 0 }

// digest ties an "Undo anyway" button to the files that its question named.
func (r risk) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", r.edited, r.lost, r.mixed))
	return fmt.Sprintf("%x", sum[:8])
}

func (r risk) question(target store.Checkpoint) store.Content {
	text := "⚠️ Nothing was undone."
	if len(r.edited) > 0 {
		text += fmt.Sprintf(" %s changed after %s: %s\nUndoing it would overwrite those later edits.",
			words.Counted(len(r.edited), "file"), title(target), listed(r.edited, 2*namesRoom))
	}
	if len(r.lost) > 0 {
		text += fmt.Sprintf("\nNo checkpoint holds these, so they cannot come back: %s\nUndoing %s would remove or overwrite files that may be their only copy.",
			listed(r.lost, namesRoom), title(target))
	}
	if len(r.mixed) > 0 {
		why := "Files changed while %s was paused"
		if target.Gap == store.GapCutOff {
			why = "DisClaw was stopped during %s"
		}
		text += fmt.Sprintf("\n"+why+", so undoing it would also take back any edits that people made meanwhile in: %s",
			title(target), listed(r.mixed, namesRoom))
	}
	return store.Content{
		Text:    text,
		Choices: []store.Choice{{Label: "Undo anyway", Action: forceVerb + ":" + target.Key + ":" + r.digest(), Style: store.Danger}},
	}
}
