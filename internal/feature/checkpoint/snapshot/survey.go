package snapshot

import (
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
	"github.com/disclaw/disclaw/store"
)

// maxCompared bounds the bytes that a Survey reads to compare with git's. Further files count as unsaved.
const maxCompared = 256 << 20

// A Survey tells which of a workspace's files have no other copy, in a snapshot or in git.
type Survey struct {
	scan
	ctx    context.Context
	top    *os.Root
	before entry
	began  time.Time
	// compared counts the bytes towards maxCompared.
	compared int64
	repos    map[string]*repo
	err      error
}

// Survey calls use with the workspace as it is now. before is the snapshot of a turn that began
// at the given time, or is empty if there is none. After an error, the answers were incomplete.
func (s *Store) Survey(ctx context.Context, workspace string, before ID, began time.Time, use func(*Survey)) error {
	ctx, cancel := context.WithTimeout(ctx, maxTakeTime)
	defer cancel()
	return s.withWorkspace(ctx, workspace, func(o *objects, top *os.Root) error {
		v := &Survey{scan: scan{objects: o, git: gitstate.NewReader(top)}, ctx: ctx, top: top, began: began, repos: map[string]*repo{}}
		if before != "" {
			v.before = o.top(before)
		}
		use(v)
		return v.err
	})
}

// A File is an entry of the workspace that a Survey comes to.
type File struct {
	fs.FileInfo
	// Path is relative to the workspace, and so is Repository, the working tree that the file is in, if any.
	Path, Repository string
	// Ignored is set if a .gitignore names it. A folder is Tracked if a file in it is.
	Ignored, Tracked bool
}

// A Choice is what a Query makes of a File.
type Choice int

const (
	// Skip leaves out the file, or the folder and all that is in it.
	Skip Choice = iota
	// Enter asks again about each entry of a folder.
	Enter
	// Take is for a file, or a folder and all that is in it.
	Take
)

// A Query says what a command would destroy.
type Query struct {
	Choose func(File) Choice
	// Staged is set if git's index is reset too, and so is no copy.
	Staged bool
}

// An Unsaved file has no other copy, and is not one that tools make again.
type Unsaved struct {
	Path string
	// New is set if the turn itself wrote what the file holds, over nothing that is unsaved.
	New bool
}

// A repo is a working tree, whose state is read on first use.
type repo struct {
	dir     string
	state   *gitstate.State
	tracked *gitstate.Tracked
}

// A place is a folder during a walk.
type place struct {
	dir    *os.Root
	path   string
	before entry
	// mayHaveHeld tells whether a file was below an ignored folder at the snapshot. It is nil elsewhere.
	mayHaveHeld func(name string) bool
	rules       rules
	repo        *repo
	depth       int
	// output is set for a folder that a build fills.
	output, ignored, taken bool
}

// Unsaved lists what a query takes and nothing could bring back. A repository's history is listed as its .git.
func (v *Survey) Unsaved(q Query) (found []Unsaved) {
	v.entries.Store(0)
	v.walk(q, place{dir: v.top, before: v.before}, &found)
	return found
}

func (v *Survey) walk(q Query, at place, found *[]Unsaved) {
	if at.depth > maxDepth {
		v.err = ErrTooLarge
	}
	if v.err != nil {
		return
	}
	infos, err := v.readFolder(v.ctx, at.dir)
	if v.err = err; err != nil {
		return
	}
	if at.path == store.TasksFolder { // A task's folder is not part of what lies around it.
		at.rules, at.repo, at.ignored = nil, nil, false
	} else if i := slices.IndexFunc(infos, isIgnoreFile); i >= 0 && infos[i].Size() <= maxIgnoreBytes && len(at.rules) < maxRules && readFile(at.dir, infos[i], &v.buffer) == nil {
		at.rules = at.rules.with(at.path, v.buffer.String())
	}
	if slices.ContainsFunc(infos, func(info fs.FileInfo) bool { return info.Name() == gitFolder }) {
		at.repo = v.repo(path.Clean(at.path))
	}
	earlier := v.objects.children(at.before)
	for _, info := range infos {
		f, was := File{FileInfo: info, Path: join(at.path, info.Name())}, earlier[info.Name()]
		f.Ignored = at.ignored || at.rules.ignore(f.Path, f.Name(), f.IsDir())
		if at.repo != nil {
			f.Repository, f.Tracked = at.repo.dir, at.repo.index().Has(at.repo.relative(f.Path))
		}
		choice := Take
		if !at.taken {
			choice = q.Choose(f)
		}
		switch {
		case choice == Skip:
		case f.Name() == gitFolder && choice == Take:
			if f.IsDir() && at.repo.state != nil && (was.kind != absent || v.before.kind == absent || at.mayHaveHeld != nil || v.isOthers(f.Path) || !v.git.IsPushed(at.repo.state)) {
				*found = append(*found, Unsaved{Path: f.Path})
			}
		case f.IsDir():
			v.enter(q, at, f, was, infos, choice == Take, found)
		case choice == Take && f.Mode().IsRegular() && f.Size() > 0 && !isRebuilt(at, f) && !v.isSaved(q, at, f, was):
			existed := was.leftOut() || v.isOthers(f.Path) || at.mayHaveHeld != nil && at.mayHaveHeld(f.Path)
			// A file that was moved here keeps its time.
			*found = append(*found, Unsaved{Path: f.Path, New: !existed && !f.ModTime().Before(v.began)})
		}
	}
}

func (v *Survey) enter(q Query, at place, f File, was entry, siblings []fs.FileInfo, taken bool, found *[]Unsaved) {
	if !f.Tracked && (at.output || isCache(f.Path)) {
		return
	}
	dir, err := openFolder(at.dir, f.Name())
	if err != nil {
		if taken {
			*found = append(*found, Unsaved{Path: f.Path})
		}
		return
	}
	defer dir.Close()
	at.dir, at.path, at.before, at.ignored, at.taken = dir, f.Path, was, f.Ignored, taken
	at.depth++
	if !f.Tracked && isOutput(f, siblings) {
		at.output = true
	}
	if was.kind == ignored {
		names := v.objects.names(was)
		at.mayHaveHeld = func(name string) bool {
			_, listed := slices.BinarySearch(names, strings.TrimPrefix(name, f.Path+"/"))
			return listed
		}
	}
	v.walk(q, at, found)
}

// isOthers reports whether a path lies in another of the agent's trees, where what is new may be another run's work.
func (v *Survey) isOthers(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return !v.objects.scope.covers(name) && !isInternal("", top)
}

func isRebuilt(at place, f File) bool {
	switch {
	case f.Tracked || IsPrecious(f.Path):
		return false
	case at.output || matchesAny(rebuiltFiles, f.Name()):
		return true
	case f.Mode()&0o100 == 0:
		return false
	}
	const compiled = "\x7fELF"
	in, err := disk.OpenFile(at.dir, f.Name(), f.FileInfo)
	if err != nil {
		return false
	}
	defer in.Close()
	start, _ := io.ReadAll(io.LimitReader(in, int64(len(compiled))))
	return string(start) == compiled
}

func (v *Survey) isSaved(q Query, at place, f File, was entry) bool {
	if object, known := v.objects.byFingerprint[fingerprint(f.Path, f.FileInfo)]; known && was.kind == file && object == was.sum() {
		return true
	}
	// By its content, a file is also found after it was moved.
	if v.before.kind != absent && f.Size() <= maxFileBytes && v.mayCompare(f) && readFile(at.dir, f.FileInfo, &v.buffer) == nil &&
		v.objects.has(sha256.Sum256(v.buffer.Bytes())) {
		return true
	}
	if !f.Tracked || q.Staged && !at.repo.index().Committed || !v.mayCompare(f) {
		return false
	}
	in, err := disk.OpenFile(at.dir, f.Name(), f.FileInfo)
	if err != nil {
		return false
	}
	defer in.Close()
	return at.repo.index().Holds(at.repo.relative(f.Path), f.Size(), in)
}

func (v *Survey) mayCompare(f File) bool {
	if v.compared+f.Size() > maxCompared {
		return false
	}
	v.compared += f.Size()
	return true
}

func (v *Survey) repo(dir string) *repo {
	if v.repos[dir] == nil {
		v.repos[dir] = &repo{dir: dir, state: v.git.Read(dir)}
	}
	return v.repos[dir]
}

func (r *repo) relative(name string) string { return strings.TrimPrefix(name, r.dir+"/") }

func (r *repo) index() *gitstate.Tracked {
	if r.tracked == nil {
		if r.tracked = new(gitstate.Tracked); r.state != nil {
			*r.tracked = r.state.Tracked()
		}
	}
	return r.tracked
}

// Stat describes a path of the workspace, and returns nil if nothing is there.
func (v *Survey) Stat(name string) fs.FileInfo {
	info, _ := v.top.Lstat(name)
	return info
}

// Repository returns the working tree that a folder is in, or "". The workspace itself is ".".
func (v *Survey) Repository(dir string) string {
	for ; v.Stat(path.Join(dir, gitFolder)) == nil; dir = path.Dir(dir) {
		if dir == path.Dir(dir) {
			return ""
		}
	}
	return dir
}

// states returns the state of the repository that a folder is in, now and at the snapshot. Either may be nil.
func (v *Survey) states(dir string) (now, earlier *gitstate.State) {
	top := v.Repository(dir)
	if top == "" {
		return nil, nil
	}
	was := v.before
	for name := range strings.SplitSeq(path.Join(top, gitFolder), "/") {
		was = v.objects.children(was)[name]
	}
	return v.repo(top).state, v.objects.state(was)
}

// UnsavedBranches returns those of the named branches whose commits only they hold.
func (v *Survey) UnsavedBranches(dir string, names []string) []string {
	now, earlier := v.states(dir)
	if now == nil {
		return nil
	}
	return v.git.UnsavedBranches(now, earlier, names)
}

// UnsavedStashes names the entries of a repository's stash that the snapshot lacks.
func (v *Survey) UnsavedStashes(dir string) []string {
	now, earlier := v.states(dir)
	if now == nil {
		return nil
	}
	return now.UnsavedStashes(earlier)
}
