package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
)

// The limits of a patch.
const (
	maxPatchTime = 2 * time.Second
	maxDiffBytes = 2 << 20
)

// A Kind says what happened to a path.
type Kind string

// The kinds of change.
const (
	Added   Kind = "added"
	Changed Kind = "changed"
	Deleted Kind = "deleted"
)

// A Change is a path that differs between two snapshots.
type Change struct {
	// Path is relative to the workspace, with slashes. It may hold any byte.
	Path     string
	Kind     Kind
	IsFolder bool
	// Restorable is false if either side is too large, unreadable or not a regular file.
	Restorable bool
}

// A Comparison says how two snapshots differ, and what would come of reverting that.
type Comparison struct {
	// Changes has each folder before what it holds. A folder counts if it came, went or got another
	// mode. A file that became a folder, or the reverse, is deleted and added. What either side ignored is no change.
	Changes []Change
	// Repositories are those whose state, or anything in whose folder, differs. Each comes before
	// those inside it. One in a folder that a snapshot left out is not listed.
	Repositories []gitstate.Repository
	// Conflicts are the paths that Revert would touch and that have changed since the second snapshot.
	// One that is already as it was in the first needs no touching.
	Conflicts []string
}

// Compare compares from with to. now is the state that Revert would find.
func (s *Store) Compare(from, to, now ID) (c Comparison, err error) {
	err = s.withObjects(context.Background(), func(o *objects) error {
		tops, present := o.between(from, to), o.top(now)
		found := o.compare(tops)
		for _, d := range flatten(nil, found) {
			c.Changes = append(c.Changes, d.change())
		}
		c.Repositories, c.Conflicts = o.repositories(".", tops.from, tops.to, present), conflicts(o.plan(present, found))
		return nil
	})
	slices.Sort(c.Conflicts)
	return c, err
}

func flatten(flat, found []difference) []difference {
	for _, d := range found {
		switch {
		case d.from.shallowEqual(d.to):
		case d.restorable() && d.change().Kind == Changed && d.from.mode.IsDir() != d.to.mode.IsDir():
			flat = append(flat, difference{path: d.path, from: d.from}, difference{path: d.path, to: d.to})
		default:
			flat = append(flat, d)
		}
		flat = flatten(flat, d.below)
	}
	return flat
}

func (d difference) change() Change {
	switch {
	case d.from.kind == absent:
		return Change{d.path, Added, d.to.mode.IsDir(), d.restorable()}
	case d.to.kind == absent:
		return Change{d.path, Deleted, d.from.mode.IsDir(), d.restorable()}
	}
	return Change{d.path, Changed, d.from.mode.IsDir() && d.to.mode.IsDir(), d.restorable()}
}

// Patch returns a unified diff in UTF-8, with a line for each change that a diff cannot show. It
// is cut, after a whole line, if it would exceed limit bytes or take more than a few seconds.
func (s *Store) Patch(from, to ID, limit int) (text []byte, cut bool, err error) {
	err = s.withObjects(context.Background(), func(o *objects) error {
		found, start := flatten(nil, o.compare(o.between(from, to))), time.Now()
		for _, d := range found {
			if cut = len(text) > limit || time.Since(start) > maxPatchTime; cut {
				break
			}
			text = append(text, o.describe(d)...)
		}
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	if len(text) > limit {
		return text[:bytes.LastIndexByte(text[:max(limit, 0)], '\n')+1], true, nil
	}
	return text, cut, nil
}

func (o *objects) describe(d difference) string {
	change := d.change()
	note := func(what, detail string) string {
		return fmt.Sprintf("%s %s %s%s\n", what, quote(InTree(d.path)), change.Kind, detail)
	}
	var text string
	switch {
	case !change.Restorable:
		return note("Entry", " ("+reasons[max(d.from.kind, d.to.kind)]+")")
	case d.from.kind == d.to.kind && d.from.mode != d.to.mode:
		text = note("Mode of", fmt.Sprintf(" from %v to %v", d.from.mode, d.to.mode))
		if change.IsFolder || d.from.data == d.to.data {
			return text
		}
	case change.IsFolder:
		return note("Folder", "")
	}
	var labels, sides [2]string
	for i, side := range []entry{d.from, d.to} {
		labels[i] = quote([]string{"a/", "b/"}[i] + InTree(d.path))
		switch side.kind {
		case absent:
			labels[i] = "/dev/null"
		case link:
			sides[i] = "link to " + quote(side.data) + "\n"
		default:
			if o.locations[side.sum()].size > maxDiffBytes {
				return text + note("Large file", "")
			}
			data := o.content(side)
			if bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data) {
				return text + note("Binary file", "")
			}
			sides[i] = string(data)
		}
	}
	if sides[0] == sides[1] {
		return note("File", "")
	}
	// udiff.Unified would end the process on an error.
	diff, err := udiff.ToUnified(labels[0], labels[1], sides[0], udiff.Lines(sides[0], sides[1]), udiff.DefaultContextLines)
	o.fail(err)
	return text + diff
}

// quote keeps a name from breaking a line or the encoding.
func quote(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
