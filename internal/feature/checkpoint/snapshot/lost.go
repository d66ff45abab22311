package snapshot

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
)

// Lost lists what was left out of the first snapshot and is gone in the second, or was too large and
// has been replaced. Revert cannot bring it back, and may remove what it was turned into.
func (s *Store) Lost(from, to ID) (paths []string, err error) {
	err = s.withObjects(context.Background(), func(o *objects) error {
		paths = o.lost(o.between(from, to))
		return nil
	})
	slices.Sort(paths)
	return paths, err
}

func (o *objects) lost(d difference) (paths []string) {
	switch {
	case d.path != "" && !o.scope.covers(d.path):
	case d.from == d.to || d.from.kind == repository: // Comparison.Repositories has a lost .git.
	case d.from.hasNames() && d.to.kind != absent: // The files of an ignored folder count unless they are known to be still in it.
		before, after := o.names(d.from), o.names(d.to)
		if before == nil {
			return []string{d.path}
		}
		slices.Sort(after)
		for _, name := range before {
			if _, stays := slices.BinarySearch(after, name); !stays {
				paths = append(paths, join(d.path, name))
			}
		}
	case d.to.leftOut():
	case d.from.kind == tooLarge || d.from.leftOut() && d.to.kind == absent:
		return []string{d.path}
	default:
		after := o.children(d.to)
		for name, was := range o.children(d.from) {
			paths = append(paths, o.lost(difference{path: join(d.path, name), from: was, to: after[name]})...)
		}
	}
	return paths
}

// The limits on the names that a snapshot notes in one ignored folder, and in all. The first keeps
// one build's output from using up the second. A long name counts once for every bytesPerName bytes.
const (
	maxNamesInFolder = 10_000
	maxNames         = 50_000
	bytesPerName     = 256
)

var errTooManyNames = errors.New("too many names")

// A nameCollector gathers the names of the files in an ignored folder, so that a comparison can tell which have left it.
type nameCollector struct {
	names     []string
	remaining int
}

// namesIn returns nothing for a folder that is over the limits or cannot be read.
func (s *scan) namesIn(ctx context.Context, parent *os.Root, name string) []byte {
	remaining := min(maxNamesInFolder, maxNames-s.names)
	c := nameCollector{remaining: remaining}
	err := c.add(ctx, parent, name, "", 0)
	s.names += remaining - c.remaining
	if err != nil {
		return nil
	}
	slices.Sort(c.names)
	return []byte(strings.Join(c.names, "\x00"))
}

func (c *nameCollector) add(ctx context.Context, parent *os.Root, name, path string, depth int) error {
	if c.remaining < 0 || depth > maxDepth {
		return errTooManyNames
	}
	dir, err := openFolder(parent, name)
	if err != nil {
		return err
	}
	defer dir.Close()
	in, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer in.Close()
	entries, err := in.ReadDir(c.remaining + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	c.remaining -= len(entries)
	for _, e := range entries {
		below := join(path, e.Name())
		c.remaining -= len(below) / bytesPerName
		switch {
		case c.remaining < 0:
			return errTooManyNames
		case isReplaceable(e.Name()):
		case !e.IsDir():
			c.names = append(c.names, below)
		default:
			if err := c.add(ctx, dir, e.Name(), below, depth+1); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// isReplaceable is true of the folders that tools fill and empty by themselves.
func isReplaceable(name string) bool { return defaultRules.ignore(name, name, true) }

func (e entry) hasNames() bool { return e.kind == ignored && e.data != "" }

// names returns the paths of the files in a folder. Of an ignored one, it has none if they were not noted or are damaged.
func (o *objects) names(e entry) (paths []string) {
	if e.hasNames() {
		if data, err := o.get(e.sum()); err == nil {
			return strings.Split(string(data), "\x00")
		}
	}
	for name, child := range o.children(e) {
		paths = append(paths, name)
		for _, below := range o.names(child) {
			paths = append(paths, name+"/"+below)
		}
	}
	return paths
}
