package snapshot

import (
	"context"

	"github.com/disclaw/disclaw/internal/diff"
)

// Review lists every file that differs between two snapshots. A file counts as renamed if only its path changed.
func (s *Store) Review(ctx context.Context, from, to ID) (set diff.Set, err error) {
	err = s.withObjects(ctx, func(o *objects) error {
		found := flatten(nil, o.compare(o.between(from, to)))
		sources, moved := o.renames(found)
		for _, d := range found {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			change := d.change()
			if change.IsFolder || moved[d.path] {
				continue
			}
			changed := diff.File{Path: InTree(d.path), Change: string(change.Kind), OldMode: d.from.gitMode(), Mode: d.to.gitMode()}
			switch source, renamed := sources[d.path]; {
			case renamed:
				changed.Change, changed.OldPath, changed.OldMode = diff.Renamed, InTree(source.path), source.from.gitMode()
			case max(d.from.kind, d.to.kind) == tooLarge:
				changed.Omitted = diff.TooLarge
			case !change.Restorable:
				changed.Omitted = diff.Unreadable
			case d.from.data != d.to.data:
				changed.Compare(o.text(d.from), o.text(d.to))
			}
			set.Add(changed)
		}
		return nil
	})
	return set, err
}

// renames pairs added files with deleted ones of the same content. sources goes by the new path, and moved has the old ones.
func (o *objects) renames(found []difference) (sources map[string]difference, moved map[string]bool) {
	deleted := map[string][]difference{}
	for _, d := range found {
		if d.from.kind == file && d.to.kind == absent && o.locations[d.from.sum()].size > 0 {
			deleted[d.from.data] = append(deleted[d.from.data], d)
		}
	}
	sources, moved = map[string]difference{}, map[string]bool{}
	for _, d := range found {
		if same := deleted[d.to.data]; d.from.kind == absent && d.to.kind == file && len(same) > 0 {
			sources[d.path], moved[same[0].path], deleted[d.to.data] = same[0], true, same[1:]
		}
	}
	return sources, moved
}

func (o *objects) text(e entry) []byte {
	if e.kind == file {
		return o.content(e)
	}
	return []byte(e.data)
}

func (e entry) gitMode() string {
	switch {
	case e.kind == absent:
		return ""
	case e.kind == link:
		return diff.Link
	case e.mode&0o100 != 0:
		return diff.Executable
	}
	return diff.Regular
}
