package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/disk"
)

const (
	maxFindEntries = 500_000
	// A search's listings are kept for listingsLife, if there are at most maxListings.
	maxListings  = 50_000
	listingsLife = 10 * time.Minute
)

// A Finder searches trees for the same names again and again. It looks at every folder each time, but lists only those
// that have changed: adding, removing or renaming an entry sets the folder's change time, which no program can set back.
// Where that time cannot be relied on, as on a network mount, it lists them all.
type Finder struct {
	root        *Root
	names, skip []string
	mu          sync.Mutex
	last        map[searchedTree]*pastSearch
}

type searchedTree struct{ agent, top string }

type pastSearch struct {
	// listings are by their folder's path, and are only read.
	listings map[string]listing
	expiry   *time.Timer
}

// A listing is what a search needs of one folder.
type listing struct {
	state folderState
	// names are those of its folders, its links and what is searched for. others counts the rest.
	names  []string
	others int
}

type folderState struct {
	inode   uint64
	changed int64
}

// NewFinder returns a Finder of names, which enters no folder that is called as one in skip.
func (r *Root) NewFinder(names, skip []string) *Finder {
	return &Finder{root: r, names: names, skip: skip, last: map[searchedTree]*pastSearch{}}
}

// Find returns, in order, the paths below top whose last part is among the names. It also looks where a link leads
// elsewhere in the workspace. With an error it returns what it has found.
func (f *Finder) Find(ctx context.Context, agent, top string) ([]string, error) {
	tree := searchedTree{agent, top}
	s := &search{Finder: f, tops: []string{top}, began: time.Now(), before: f.recall(tree)}
	s.after = make(map[string]listing, len(s.before))
	err := f.root.inUnlocked(agent, ".", 0o500, func(folder *os.Root, _ fs.FileInfo) error {
		if info, err := folder.Stat("."); err == nil && disk.IsLocal(filepath.Join(f.root.path, agent)) {
			s.localDevice = deviceOf(info)
		}
		for i := 0; i < len(s.tops); i++ {
			w := walker{visit: func(parent *os.Root, name string, info fs.FileInfo) (bool, error) {
				if name == s.tops[i] {
					return false, s.visit(ctx, parent, name, info)
				}
				return s.note(parent, name, info)
			}}
			if err := w.walk(ctx, folder, ".", s.tops[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && len(s.after) <= maxListings {
		f.remember(tree, s.after)
	}
	slices.Sort(s.found)
	return slices.Compact(s.found), wrap(err, "search %q in workspace %s", top, agent)
}

func (f *Finder) recall(tree searchedTree) map[string]listing {
	f.mu.Lock()
	defer f.mu.Unlock()
	if past := f.last[tree]; past != nil {
		return past.listings
	}
	return nil
}

func (f *Finder) remember(tree searchedTree, listings map[string]listing) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if past := f.last[tree]; past != nil {
		past.expiry.Stop()
	}
	f.last[tree] = &pastSearch{listings, time.AfterFunc(listingsLife, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.last, tree)
	})}
}

// A search is one call of Find.
type search struct {
	*Finder

	tops, found []string
	entries     int
	began       time.Time
	// localDevice is the workspace's, or 0 unless its change times can be relied on.
	localDevice   uint64
	before, after map[string]listing
}

func (s *search) isCovered(name string) bool {
	return slices.ContainsFunc(s.tops, func(top string) bool { return strings.HasPrefix(name+"/", top+"/") })
}

// note takes in one entry, and says whether it is a folder to enter.
func (s *search) note(parent *os.Root, name string, info fs.FileInfo) (enter bool, err error) {
	if s.entries++; s.entries > maxFindEntries || len(s.tops) > maxLinks || len(s.found) > MaxNodes || len(name) > maxNodePath {
		return false, ErrTooManyFiles
	}
	if slices.Contains(s.names, info.Name()) && s.isCovered(name) {
		s.found = append(s.found, name)
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		link, _ := readNode(parent, info, 0) // One that has gone leads nowhere.
		if target, inside := followLink(name, link); inside && !s.isCovered(target) {
			s.tops = append(s.tops, target)
		}
	}
	if enter = info.IsDir() && !slices.Contains(s.skip, info.Name()); enter && info.Mode()&0o500 != 0o500 {
		unlock(parent, info.Name(), 0o500)
	}
	return enter, nil
}

// visit takes in an entry and all below it.
func (s *search) visit(ctx context.Context, parent *os.Root, name string, info fs.FileInfo) error {
	if enter, err := s.note(parent, name, info); err != nil || !enter {
		return err
	}
	known, isKnown := s.before[name]
	state, isSure := s.stateOf(info)
	var err error
	if !isKnown || !isSure || known.state != state {
		err = within(parent, info.Name(), func(folder *os.Root) error { return s.list(ctx, folder, name) })
	} else if s.after[name], s.entries = known, s.entries+known.others; s.entries > maxFindEntries {
		err = ErrTooManyFiles
	} else if len(known.names) > 0 {
		err = within(parent, info.Name(), func(folder *os.Root) error { return s.revisit(ctx, folder, name, known.names) })
	}
	return ignoreMissing(err) // Another turn may remove a folder meanwhile.
}

// stateOf is sure of a state if any later change of the folder gives another.
func (s *search) stateOf(folder fs.FileInfo) (state folderState, isSure bool) {
	inode, changed := disk.Identity(folder)
	return folderState{inode, changed.UnixNano()}, s.localDevice != 0 && deviceOf(folder) == s.localDevice && disk.IsStable(folder, s.began)
}

func (s *search) list(ctx context.Context, folder *os.Root, at string) error {
	own, err := folder.Stat(".")
	if err != nil {
		return err
	}
	state, isSure := s.stateOf(own)
	made := listing{state: state}
	err = eachEntry(ctx, folder, func(info fs.FileInfo) error {
		if info.Mode().IsRegular() && !slices.Contains(s.names, info.Name()) {
			made.others++
		} else {
			made.names = append(made.names, info.Name())
		}
		return s.visit(ctx, folder, at+"/"+info.Name(), info)
	})
	if err == nil && isSure {
		s.after[at] = made
	}
	return err
}

func (s *search) revisit(ctx context.Context, folder *os.Root, at string, names []string) error {
	for _, name := range names {
		info, err := folder.Lstat(name)
		if err == nil {
			err = s.visit(ctx, folder, at+"/"+name, info)
		}
		if ignoreMissing(err) != nil {
			return err
		}
	}
	return ctx.Err()
}
