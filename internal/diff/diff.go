// Package diff holds a set of changed files in a form that people can review, whether it comes from
// two snapshots or from git.
package diff

import (
	"bytes"
	"path"
	"strings"

	anchored "github.com/rogpeppe/go-internal/diff"

	"github.com/disclaw/disclaw/internal/secret"
)

// A Set keeps hunks of at most these sizes. Large patches stop at half of the total, so that they cannot crowd out the source.
const (
	MaxPatchBytes   = 4 << 20
	SmallPatchBytes = 100 << 10
	MaxSetBytes     = 12 << 20
)

// What happened to a file.
const (
	Added   = "added"
	Changed = "changed"
	Deleted = "deleted"
	Renamed = "renamed"
)

// Why a file has no hunks.
const (
	Binary     = "binary"
	Secret     = "secret"
	TooLarge   = "too_large"
	Unreadable = "unreadable"
)

// The modes of a file, as git tells them apart.
const (
	Regular    = "file"
	Executable = "executable"
	Link       = "link"
	Submodule  = "submodule"
)

// A File is one changed file. Its paths are relative to the tree, and may hold any byte.
type File struct {
	// OldPath is set if it was renamed.
	Path, OldPath string
	Change        string
	// A mode is empty on the side where the file does not exist.
	OldMode, Mode  string
	Added, Removed int
	Omitted        string
	// Patch is the hunks of a unified diff, with no header. It is untrusted text, and secrets in it are not masked.
	Patch string
}

// A Set is all the files that changed between two states.
type Set struct {
	// Version differs whenever the changes do.
	Version string
	Files   []File
	bytes   int
}

// Add appends a file, without its hunks if they may hold secrets or do not fit.
func (s *Set) Add(file File) {
	room := MaxSetBytes - s.bytes
	if len(file.Patch) > SmallPatchBytes {
		room = min(MaxPatchBytes, MaxSetBytes/2-s.bytes)
	}
	switch {
	case IsSecret(file.Path) || IsSecret(file.OldPath):
		file.Omitted, file.Patch = Secret, ""
	case len(file.Patch) > room:
		file.Omitted, file.Patch = TooLarge, ""
	}
	s.bytes += len(file.Patch)
	s.Files = append(s.Files, file)
}

// IsSecret reports whether diffs hide a file's lines. A template is hidden too, since an agent may have put a real value in it.
func IsSecret(name string) bool {
	name = strings.ToLower(strings.TrimRight(name, ". "))
	return secret.IsFile(name) || secret.IsEnvFile(path.Base(name))
}

// Compare fills in the counts and hunks. Its time grows as n log n, however much has changed.
func (f *File) Compare(before, after []byte) {
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
		f.Omitted = Binary
		return
	}
	patch := anchored.Diff("", before, "", after)
	f.Patch = string(patch[bytes.Index(patch, []byte("\n@@ "))+1:])
	f.Added, f.Removed = strings.Count(f.Patch, "\n+"), strings.Count(f.Patch, "\n-")
}
