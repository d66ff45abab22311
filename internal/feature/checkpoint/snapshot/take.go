package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
)

// The limits of a snapshot. A file over maxFileBytes is left out, and a longer rule is skipped.
// A workspace over any other limit is too large.
const (
	maxFileBytes   = 10 << 20
	maxRuleBytes   = 1 << 10
	maxBytes       = 1 << 30
	maxEntries     = 100_000
	maxDepth       = 100
	maxPathsBytes  = 32 << 20
	maxRules       = 5_000
	maxIgnoreBytes = 256 << 10
	maxTakeTime    = 2 * time.Minute
)

// The bits of a mode that are recorded. A file is never made setuid or setgid again.
const (
	fileBits   = fs.ModePerm
	folderBits = fs.ModeDir | fs.ModePerm | fs.ModeSetgid | fs.ModeSticky
)

// A Snapshot is the recorded state of a workspace.
type Snapshot struct {
	ID ID
	// LeftOut are the paths whose content is not stored, apart from .git and DisClaw's own entries.
	// A folder stands for all that is in it.
	LeftOut []string
	// drafts are the files that a crash left half written.
	drafts []string
}

// Take records the workspace at this path. The same files give the same ID. As git does for
// tracked files, it ignores no path that one of the earlier snapshots holds, so that they can be compared.
func (s *Store) Take(ctx context.Context, workspace string, earlier ...ID) (taken Snapshot, err error) {
	err = s.withWorkspace(ctx, workspace, func(o *objects, top *os.Root) error {
		taken, err = o.take(ctx, top, earlier...)
		return err
	})
	return taken, err
}

// take lists the whole tree before it stores any of it, so one over the limits is refused quickly.
func (o *objects) take(ctx context.Context, top *os.Root, earlier ...ID) (Snapshot, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTakeTime, fmt.Errorf("%w: it takes over %v to read", ErrTooLarge, maxTakeTime))
	defer cancel()
	s := scan{objects: o, git: gitstate.NewReader(top), fingerprints: make(map[sum]sum, len(o.byFingerprint))}
	tree := node{entry: entry{kind: folder}}
	for _, id := range earlier {
		o.despiteDamage(func() { tree.earlier = append(tree.earlier, o.top(id)) })
	}
	infos, err := s.readFolder(ctx, top)
	if err == nil {
		err = s.list(ctx, top, infos, &tree, defaultRules, 0)
	}
	if err != nil {
		return Snapshot{}, err
	}
	s.storeFolder(ctx, top, &tree)
	if o.damaged && len(o.byFingerprint) > 0 && o.err == nil { // The files that were not read may be damaged too.
		o.byFingerprint, o.changed = nil, true
		return o.take(ctx, top, earlier...)
	}
	o.damaged = false
	if !maps.Equal(o.byFingerprint, s.fingerprints) {
		o.byFingerprint, o.changed = s.fingerprints, true
	}
	if err := o.commit(); err != nil {
		return Snapshot{}, err
	}
	return Snapshot{idOf(tree.entry), s.leftOut, s.drafts}, nil
}

type scan struct {
	objects      *objects
	git          *gitstate.Reader
	fingerprints map[sum]sum
	leftOut      []string
	drafts       []string
	buffer       bytes.Buffer

	entries           atomic.Int64
	pathsBytes, names int
	bytes             int64
}

// A node is an entry that has been listed but not stored yet.
type node struct {
	entry
	path     string
	info     fs.FileInfo
	children []node
	// earlier is what the earlier snapshots hold at the path.
	earlier []entry
	// hidden is set if a rule names the path or a folder above it.
	hidden bool
	// names are those of the files in an ignored folder.
	names []byte
	// unread marks a file that the store does not know by its fingerprint, and the folders above it.
	unread bool
}

func (n *node) staysHidden() bool { return n.hidden && len(n.earlier) == 0 }

func (n *node) isEntered() bool {
	return n.info.IsDir() && n.info.Name() != gitFolder && !n.staysHidden()
}

// leaveOut records only the size and the time, which is enough to notice a change.
func (n *node) leaveOut(why entryKind) {
	n.entry, n.children, n.unread = entry{kind: why, mode: n.info.Mode()}, nil, false
	n.data = fmt.Sprint(n.info.Size(), n.info.ModTime().UnixNano())
}

// check returns the reason why the scan must end, if there is one.
func (s *scan) check(ctx context.Context) error {
	switch {
	case s.bytes > maxBytes:
		return fmt.Errorf("%w: its files hold over %d MB", ErrTooLarge, maxBytes>>20)
	case s.pathsBytes > maxPathsBytes:
		return fmt.Errorf("%w: its paths add up to over %d MB", ErrTooLarge, maxPathsBytes>>20)
	}
	return context.Cause(ctx)
}

// list makes the children of a folder from its entries, and lists all below them.
func (s *scan) list(ctx context.Context, dir *os.Root, infos []fs.FileInfo, parent *node, ignoreRules rules, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("%w: its folders are over %d deep", ErrTooLarge, maxDepth)
	}
	scope := s.objects.scope
	if parent.path == "" || scope.isBelow(parent.path) {
		infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool { return !scope.covers(join(parent.path, info.Name())) })
	}
	if at := slices.IndexFunc(infos, isIgnoreFile); at >= 0 {
		if infos[at].Size() <= maxIgnoreBytes && readFile(dir, infos[at], &s.buffer) == nil {
			ignoreRules = ignoreRules.with(parent.path, s.buffer.String())
		}
		if infos[at].Size() > maxIgnoreBytes || len(ignoreRules) > maxRules {
			return fmt.Errorf("%w: its .gitignore files have over %d rules or %d kB", ErrTooLarge, maxRules, maxIgnoreBytes>>10)
		}
	}
	parent.children = make([]node, 0, len(infos))
	earlier := s.earlierListings(parent)
	var subfolders []string
	for _, info := range infos {
		n := node{path: join(parent.path, info.Name()), info: info, earlier: heldIn(earlier, info.Name())}
		if isInternal(parent.path, info.Name()) {
			if strings.HasPrefix(info.Name(), tempPrefix) && !info.IsDir() {
				s.drafts = append(s.drafts, n.path)
			}
			continue
		}
		n.hidden = parent.hidden || !scope.isBelow(parent.path) && ignoreRules.ignore(n.path, info.Name(), info.IsDir())
		if n.isEntered() {
			subfolders = append(subfolders, info.Name())
		}
		s.pathsBytes += len(n.path)
		if err := s.check(ctx); err != nil {
			return err
		}
		parent.children = append(parent.children, n)
	}
	next, done := s.listAhead(ctx, dir, subfolders)
	defer done()
	for i := range parent.children {
		var err error
		n := &parent.children[i]
		if n.isEntered() {
			err = s.enter(ctx, next(), n, ignoreRules, depth)
		} else {
			err = s.classify(ctx, dir, n)
		}
		if errors.Is(err, ErrTooLarge) {
			return err
		} else if err != nil {
			n.leaveOut(unreadable)
		}
		if err := s.check(ctx); err != nil {
			return err
		}
		parent.unread = parent.unread || n.unread
	}
	return nil
}

func (s *scan) enter(ctx context.Context, listed listedFolder, n *node, ignoreRules rules, depth int) error {
	if listed.err != nil {
		return listed.err
	}
	defer listed.dir.Close()
	n.kind, n.mode = folder, n.info.Mode()&folderBits
	return s.list(ctx, listed.dir, listed.infos, n, ignoreRules, depth+1)
}

// earlierListings lists a folder as each of the earlier snapshots has it.
func (s *scan) earlierListings(dir *node) (listings []listing) {
	for _, e := range slices.Compact(dir.earlier) {
		if e.kind == folder {
			s.objects.despiteDamage(func() { listings = append(listings, s.objects.children(e)) })
		}
	}
	return listings
}

// heldIn returns the entries of a name that were not ignored. A new .gitignore counts, since it could
// otherwise hide itself. One in a new folder does not, since tools put those in their caches.
func heldIn(listings []listing, name string) (held []entry) {
	for _, l := range listings {
		if e := l[name]; !e.isIgnored() && (e.kind != absent || name == ignoreFile) {
			held = append(held, e)
		}
	}
	return held
}

func isIgnoreFile(info fs.FileInfo) bool {
	return info.Name() == ignoreFile && info.Mode().IsRegular()
}

// classify fills in a node that is not entered, as far as it can without reading a file.
func (s *scan) classify(ctx context.Context, dir *os.Root, n *node) (err error) {
	switch name, mode := n.info.Name(), n.info.Mode(); {
	case name == gitFolder:
		n.kind = repository
	case n.staysHidden():
		n.kind = ignored
		if mode.IsDir() && !isReplaceable(name) {
			n.names = s.namesIn(ctx, dir, name)
		}
	case mode&fs.ModeSymlink != 0:
		n.kind = link
		n.data, err = dir.Readlink(name)
		s.pathsBytes += len(n.data)
	case !mode.IsRegular():
		n.entry = entry{kind: special, mode: mode}
	case n.info.Size() > maxFileBytes:
		n.leaveOut(tooLarge)
	default:
		s.bytes += n.info.Size()
		n.kind, n.mode, n.unread = file, mode&fileBits, true
		key := fingerprint(n.path, n.info)
		if object, ok := s.objects.byFingerprint[key]; ok && s.objects.has(object) {
			n.data, n.unread, s.fingerprints[key] = string(object[:]), false, object
		} else {
			s.objects.pendingBytes += n.info.Size()
		}
	}
	return err
}

// storeFolder needs the folder to be open only if it is unread.
func (s *scan) storeFolder(ctx context.Context, dir *os.Root, parent *node) {
	stored := make([]byte, 0, 64*len(parent.children))
	for i := range parent.children {
		if s.objects.fail(context.Cause(ctx)); s.objects.err != nil {
			return
		}
		n := &parent.children[i]
		s.store(ctx, dir, n)
		if n.leftOut() && n.kind != repository {
			s.leftOut = append(s.leftOut, n.path)
		}
		stored = appendEntry(stored, n.info.Name(), n.entry)
	}
	parent.data = s.objects.put(stored)
}

func (s *scan) store(ctx context.Context, dir *os.Root, n *node) {
	switch {
	case n.kind == folder && !n.unread:
		s.storeFolder(ctx, nil, n)
	case n.kind == folder:
		below, err := openFolder(dir, n.info.Name())
		if err != nil {
			n.leaveOut(unreadable)
			return
		}
		defer below.Close()
		s.storeFolder(ctx, below, n)
	case n.kind == repository:
		s.storeRepository(n)
	case len(n.names) > 0:
		n.data = s.objects.put(n.names)
	case n.unread:
		s.objects.pendingBytes -= n.info.Size()
		trusted := disk.IsStable(n.info, time.Now())
		if readFile(dir, n.info, &s.buffer) != nil {
			n.leaveOut(unreadable)
		} else if n.data = s.objects.put(s.buffer.Bytes()); trusted {
			s.fingerprints[fingerprint(n.path, n.info)] = n.sum()
		}
	}
}
