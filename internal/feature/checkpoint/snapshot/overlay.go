package snapshot

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/workspace"
)

// Overlay returns a snapshot that is base, except that the files at these paths are as in source.
func (s *Store) Overlay(base, source ID, paths []string) (result ID, err error) {
	if len(paths) == 0 {
		return base, nil
	}
	err = s.withObjects(context.Background(), func(o *objects) error {
		result = idOf(o.overlay(o.top(base), o.top(source), paths))
		return o.commit()
	})
	return result, err
}

// overlay takes paths that are relative to the two entries. The empty path is the entry itself.
func (o *objects) overlay(base, source entry, paths []string) entry {
	named := slices.Contains(paths, "")
	switch noFolder := base.kind != folder && source.kind != folder; {
	case noFolder && named:
		return source
	case noFolder || base == source || base.leftOut() || source.leftOut():
		return base
	}
	below := map[string][]string{}
	for _, path := range paths {
		name, rest, _ := strings.Cut(path, "/")
		below[name] = append(below[name], rest)
	}
	result, others := o.children(base), o.children(source)
	for name, paths := range below {
		result[name] = o.overlay(result[name], others[name], paths)
	}
	return o.withChildren(base, source, result)
}

// withChildren returns base with other children. If that leaves it empty and source is no folder, it returns source.
func (o *objects) withChildren(base, source entry, children listing) entry {
	var stored []byte
	for _, name := range slices.Sorted(maps.Keys(children)) {
		if children[name].kind != absent {
			stored = appendEntry(stored, name, children[name])
		}
	}
	if len(stored) == 0 && source.kind != folder {
		return source
	}
	if base.kind != folder {
		base = source
	}
	base.data = o.put(stored)
	return base
}

// With returns a snapshot that is base, except that this path holds the node.
func (s *Store) With(base ID, path string, node workspace.Node) (result ID, err error) {
	if top, _, _ := strings.Cut(path, "/"); isInternal("", top) || !s.scope.covers(path) {
		return base, nil
	}
	err = s.withObjects(context.Background(), func(o *objects) error {
		var leaf entry
		if node.IsLink() {
			leaf = entry{kind: link, data: node.Data}
		} else if node.Exists {
			leaf = entry{file, node.Mode & fileBits, o.put([]byte(node.Data))}
		}
		result = idOf(o.with(o.top(base), entry{kind: folder}, path, leaf))
		return o.commit()
	})
	return result, err
}

// with puts leaf at a path below parent. blank stands in for a parent that is no folder, or ends up empty.
func (o *objects) with(parent, blank entry, path string, leaf entry) entry {
	name, rest, isAbove := strings.Cut(path, "/")
	children := o.children(parent)
	switch child := children[name]; {
	case child.isIgnored(), isAbove && child.kind != folder && leaf.kind == absent:
		return parent
	case !isAbove:
		children[name] = leaf
	case leaf.kind == absent:
		children[name] = o.with(child, entry{}, rest, leaf)
	default:
		children[name] = o.with(child, entry{kind: folder, mode: fs.ModeDir | 0o755}, rest, leaf)
	}
	return o.withChildren(parent, blank, children)
}
