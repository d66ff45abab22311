package gitpush

import (
	"bytes"
	"context"
	"encoding/hex"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-git/go-git/v5/plumbing"
)

// maxCompared bounds the files, and the folders, that are compared for a Size.
const maxCompared = 1000

// A Size counts the files and the lines that differ between two commits. Binary files have no lines.
type Size struct {
	Files, Added, Removed int
	// Partial is set if there may be more.
	Partial bool
}

// An entry of a tree is zero if there is none.
type entry struct{ mode, hash string }

func (e entry) isTree() bool { return strings.TrimLeft(e.mode, "0") == "40000" }

// split returns the entry's hash as that of a tree or of a file. A submodule is neither.
func (e entry) split() (tree, file string) {
	switch {
	case e.isTree():
		return e.hash, ""
	case e.mode == "160000":
		return "", ""
	}
	return "", e.hash
}

func (v *reviewer) treeOf(commit string) string {
	if found := v.files.objects[commit]; found != nil {
		return found.tree
	}
	return ""
}

// entries fails for a tree that is not at hand, and for one that two programs could read differently.
func (v *reviewer) entries(tree string) (entries map[string]entry, ok bool) {
	raw, entries := v.files.byHash[tree], map[string]entry{}
	for data := raw.data; len(data) > 0; {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if _, repeated := entries[name]; repeated || strings.Contains(name, "/") || len(rest) < v.hashLength/2 {
			return nil, false
		}
		entries[name], data = entry{mode, hex.EncodeToString(rest[:v.hashLength/2])}, rest[v.hashLength/2:]
	}
	return entries, raw.kind == plumbing.TreeObject
}

// A pair is the hashes of one path, before and after. Either may be empty.
type pair struct{ before, after string }

func (v *reviewer) loadPairs(ctx context.Context, pairs []pair) {
	var hashes []string
	for _, p := range pairs {
		hashes = append(hashes, p.before, p.after)
	}
	v.load(ctx, hashes...)
}

// size compares the trees level by level, so that one request to the host serves a whole level.
func (v *reviewer) size(ctx context.Context, from, to string) *Size {
	level := []pair{{v.treeOf(from), v.treeOf(to)}}
	if level[0].before == "" || level[0].after == "" {
		return nil
	}
	var size Size
	var files []pair
	for room := maxCompared; len(level) > 0; {
		if len(level) > room {
			level, size.Partial = level[:room], true
		}
		room -= len(level)
		v.loadPairs(ctx, level)
		var next []pair
		for _, trees := range level {
			before, hasBefore := v.entries(trees.before)
			after, hasAfter := v.entries(trees.after)
			if !hasBefore && trees.before != "" || !hasAfter && trees.after != "" {
				size.Partial = true
				continue
			}
			for name := range before {
				after[name] = entry{after[name].mode, after[name].hash} // so that a deleted name is seen
			}
			for name, now := range after {
				was := before[name]
				var folder, file pair
				folder.before, file.before = was.split()
				folder.after, file.after = now.split()
				if folder.before != folder.after && len(next) <= maxCompared {
					next = append(next, folder)
				}
				if was != now && (was.hash != folder.before || now.hash != folder.after) {
					if size.Files++; size.Files <= maxCompared {
						files = append(files, file)
					}
				}
			}
		}
		level = next
	}
	size.Partial = size.Partial || size.Files > maxCompared
	v.countLines(ctx, files, &size)
	return &size
}

func (v *reviewer) countLines(ctx context.Context, files []pair, size *Size) {
	v.loadPairs(ctx, files)
	lines := func(text string) int {
		if text == "" {
			return 0
		}
		return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	}
	for _, file := range files {
		was, hasBefore := v.files.byHash[file.before]
		now, hasAfter := v.files.byHash[file.after]
		if !hasBefore && file.before != "" || !hasAfter && file.after != "" || ctx.Err() != nil {
			size.Partial = true
		} else if !bytes.Contains(was.data, []byte{0}) && !bytes.Contains(now.data, []byte{0}) {
			for _, edit := range udiff.Lines(string(was.data), string(now.data)) {
				size.Added += lines(edit.New)
				size.Removed += lines(string(was.data[edit.Start:edit.End]))
			}
		}
	}
}
