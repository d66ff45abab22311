package gitstate

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// Tracked says which files a repository's index holds. Paths are relative to the working tree.
type Tracked struct {
	files   map[string][]indexEntry
	folders map[string]bool
	// Committed is set if nothing has been staged since the last commit or checkout.
	Committed bool
}

// Tracked reads the index.
func (s *State) Tracked() Tracked {
	t := Tracked{files: s.entries(), folders: map[string]bool{}}
	for name := range t.files {
		for dir := path.Dir(name); !t.folders[dir]; dir = path.Dir(dir) {
			t.folders[dir] = true
		}
	}
	// The index caches its trees. The top one comes first, and staging sets its count of entries to -1.
	if at := bytes.LastIndex(s.Index, []byte(fmt.Sprintf("\x00%d ", len(t.files)))); at >= 8 {
		t.Committed = string(s.Index[at-8:at-4]) == "TREE"
	}
	return t
}

// Has reports whether a file is tracked, or a folder holds one that is.
func (t Tracked) Has(name string) bool { return t.files[name] != nil || t.folders[name] }

// Holds reports whether the index has this very content for a file.
func (t Tracked) Holds(name string, size int64, content io.Reader) bool {
	if len(t.files[name]) != 1 {
		return false
	}
	id, hash := t.files[name][0].id, sha1.New()
	if len(id) == sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err := io.CopyN(hash, content, size)
	return err == nil && bytes.Equal(hash.Sum(nil), id)
}

// remoteCommits lists what the remote-tracking branches point to.
func (r *Reader) remoteCommits(s *State) map[string]bool {
	ids := map[string]bool{}
	for line := range strings.Lines(string(r.file(s.CommonDir + "/packed-refs"))) {
		if id, ref, _ := strings.Cut(line, " "); strings.HasPrefix(ref, "refs/remotes/") {
			ids[id] = true
		}
	}
	r.walk(s.CommonDir, "refs/remotes", 0, func(ref string) { ids[r.line(path.Join(s.CommonDir, ref))] = true })
	return ids
}

// IsPushed reports whether a remote is known to have every branch, and there is no stash.
func (r *Reader) IsPushed(s *State) bool {
	remote := r.remoteCommits(s)
	for ref, id := range s.Refs {
		if !remote[id] && !strings.HasPrefix(ref, "refs/tags/") {
			return false
		}
	}
	return s.Unknown == ""
}

// UnsavedBranches returns those of doomed whose last commit neither earlier, a remote, a merge nor a ref
// that stays is known to hold. earlier may be nil.
func (r *Reader) UnsavedBranches(s, earlier *State, doomed []string) (unsaved []string) {
	const heads = "refs/heads/"
	saved := r.remoteCommits(s)
	for ref, id := range s.Refs {
		saved[id] = saved[id] || !slices.Contains(doomed, strings.TrimPrefix(ref, heads))
	}
	if earlier != nil && !isShared(s, earlier) { // An undo leaves the other refs of a shared repository alone.
		for _, id := range earlier.Refs {
			saved[id] = true
		}
	}
	log := string(r.file(s.Dir + "/logs/HEAD"))
	for _, name := range doomed {
		id := s.Refs[heads+name]
		merged := strings.LastIndex(log, "\tmerge "+name+": ") > strings.LastIndex(log, " "+id+" ")
		if id != "" && !saved[id] && !merged {
			unsaved = append(unsaved, name)
		}
	}
	return unsaved
}

// UnsavedStashes names the stash's entries that earlier lacks, such as "stash@{0}". earlier may be nil.
func (s *State) UnsavedStashes(earlier *State) (unsaved []string) {
	ids := s.objects(stashRef)
	slices.Reverse(ids)
	for i, id := range ids {
		if earlier == nil || isShared(s, earlier) || !slices.Contains(earlier.objects(stashRef), id) {
			unsaved = append(unsaved, fmt.Sprintf("stash@{%d}", i))
		}
	}
	return unsaved
}
