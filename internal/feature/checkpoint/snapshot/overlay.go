package snapshot

import (
	"context"
	"maps"
	"slices"
	"strings"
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
	var stored []byte
	for _, name := range slices.Sorted(maps.Keys(result)) {
		if result[name].kind != absent {
			stored = appendEntry(stored, name, result[name])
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
