package gitstate

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/disk"
)

// The limits on what one Reader reads. A repository beyond them is Unsupported.
const (
	maxBytes   = 128 << 20
	maxEntries = 100_000
	maxDepth   = 32
	// maxIndexEntries is for each index.
	maxIndexEntries = 500_000
	// maxReads is for each repository.
	maxReads = 5
)

// mountPoint is where a box has the workspace. Git writes it into the .git file of a linked worktree.
const mountPoint = wire.Workspace + "/"

var (
	errUnsupported = errors.New("the repository cannot be recorded")

	// refFolders leave out the remote-tracking branches, which say what the host has, and our own refs.
	refFolders = []string{"refs/heads", "refs/tags", "refs/notes", stashRef}
	// badRefName follows git-check-ref-format.
	badRefName = regexp.MustCompile(`[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[./]$`)

	operationFiles = []string{
		"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer",
		"REBASE_HEAD", "rebase-merge", "rebase-apply", "refs/rewritten",
		"BISECT_START", "BISECT_LOG", "BISECT_TERMS", "BISECT_NAMES", "BISECT_EXPECTED_REV", "BISECT_ANCESTORS_OK", "refs/bisect",
	}
)

// A Reader reads the repositories of one workspace, which it treats as hostile.
type Reader struct {
	root           *os.Root
	bytes, entries int64
	// err is the first failure in the repository that is being read. A missing file is none.
	err error
}

// NewReader takes the workspace's top folder.
func NewReader(root *os.Root) *Reader { return &Reader{root: root} }

// Read returns the state of the repository whose .git is in the folder tree. It returns nil if git
// in a box would find no repository there.
func (r *Reader) Read(tree string) (s *State) {
	// Git in another tree may replace a ref just as it is read.
	for range maxReads {
		if s = r.read(tree); !errors.Is(r.err, disk.ErrSwapped) && !errors.Is(r.err, fs.ErrNotExist) {
			break
		}
	}
	return s
}

func (r *Reader) read(tree string) *State {
	r.err = nil
	dir := path.Join(tree, ".git")
	if info, err := r.root.Stat(dir); err != nil {
		return nil
	} else if !info.IsDir() {
		dir = resolve(tree, strings.TrimPrefix(r.line(dir), "gitdir: "))
	}
	if _, err := r.root.Lstat(dir + "/HEAD"); !fs.ValidPath(dir) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s := &State{
		Dir: dir, CommonDir: resolve(dir, r.line(dir+"/commondir")), Head: strings.TrimPrefix(r.line(dir+"/HEAD"), "ref: "),
		Refs: map[string]string{}, Operation: map[string][]byte{}, Pushes: map[string]string{}, Index: r.file(dir + "/index"),
	}
	r.readRefs(s)
	r.readPushes(s)
	for _, name := range operationFiles {
		r.walk(dir, name, 0, func(name string) { s.Operation[name] = r.file(path.Join(dir, name)) })
	}
	for _, lock := range []string{dir + "/index.lock", dir + "/HEAD.lock", s.CommonDir + "/packed-refs.lock", s.CommonDir + "/refs/stash.lock"} {
		if _, err := r.root.Lstat(lock); err == nil {
			s.Locks = append(s.Locks, lock)
		}
	}
	if r.readOtherTrees(s, tree); s.Shared {
		s.dropOthersActivity()
	}
	// A repository in the reftable format has an invalid name in HEAD.
	if r.err != nil || !fs.ValidPath(s.CommonDir) || !s.isDetached() && !isRecordedRef(s.Head) || !isIndex(s.Index) {
		return &State{Unknown: Unsupported}
	}
	return s
}

func (r *Reader) readRefs(s *State) {
	set := func(ref, id string) {
		if isRecordedRef(ref) && isObjectID(id) {
			s.Refs[ref] = id
		}
	}
	for line := range strings.Lines(string(r.file(s.CommonDir + "/packed-refs"))) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		set(ref, id)
	}
	for _, folder := range refFolders { // A loose ref overrides a packed one.
		r.walk(s.CommonDir, folder, 0, func(ref string) {
			if name := path.Join(s.CommonDir, ref); strings.HasSuffix(ref, ".lock") {
				s.Locks = append(s.Locks, name)
			} else {
				set(ref, r.line(name))
			}
		})
	}
	s.StashLog = r.file(s.CommonDir + "/logs/" + stashRef)
}

// readPushes uses the reflogs, since a fetch moves a remote-tracking branch just as a push does.
func (r *Reader) readPushes(s *State) {
	const logs = "logs/refs/remotes"
	r.walk(s.CommonDir, logs, 0, func(name string) {
		for line := range strings.Lines(string(r.file(path.Join(s.CommonDir, name)))) {
			if update, ok := strings.CutSuffix(line, "\tupdate by push\n"); ok && path.Base(name) != "HEAD" {
				_, s.Pushes[strings.TrimPrefix(name, logs+"/")], _ = strings.Cut(update, " ") // Expiry rewrites the old id.
			}
		}
	})
}

func isRecordedRef(ref string) bool {
	return utf8.ValidString(ref) && !badRefName.MatchString(ref) &&
		slices.ContainsFunc(refFolders, func(folder string) bool { return strings.HasPrefix(ref+"/", folder+"/") })
}

// resolve turns a path that git wrote into a file in the folder base into one relative to the workspace.
func resolve(base, target string) string {
	if inside, ok := strings.CutPrefix(target, mountPoint); ok {
		return path.Clean(inside)
	} else if path.IsAbs(target) {
		return target
	}
	return path.Join(base, target)
}

// walk visits the file base/name, or each file in that folder, with its path relative to base.
func (r *Reader) walk(base, name string, depth int, visit func(name string)) {
	info, ok := r.lstat(path.Join(base, name))
	switch {
	case !ok:
	case depth > maxDepth:
		r.err = errUnsupported
	case !info.IsDir():
		visit(name)
	default:
		var children []string
		children, r.err = disk.Names(r.root, path.Join(base, name), maxEntries+1)
		for _, child := range children {
			r.walk(base, name+"/"+child, depth+1, visit)
		}
	}
}

func (r *Reader) lstat(name string) (fs.FileInfo, bool) {
	if r.entries++; r.entries > maxEntries {
		r.err = errUnsupported
	}
	if r.err != nil {
		return nil, false
	}
	info, err := r.root.Lstat(name)
	if !errors.Is(err, fs.ErrNotExist) {
		r.err = err
	}
	return info, err == nil
}

// file returns nil for a file that does not exist.
func (r *Reader) file(name string) []byte {
	info, ok := r.lstat(name)
	if !ok {
		return nil
	}
	if !info.Mode().IsRegular() || info.Size() > maxBytes-r.bytes {
		r.err = errUnsupported
		return nil
	}
	r.bytes += info.Size()
	in, err := disk.OpenFile(r.root, name, info)
	if err != nil {
		r.err = err
		return nil
	}
	defer in.Close()
	data := make([]byte, info.Size())
	_, r.err = io.ReadFull(in, data)
	return data
}

func (r *Reader) line(name string) string { return strings.TrimSpace(string(r.file(name))) }
