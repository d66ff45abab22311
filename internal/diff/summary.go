package diff

import (
	"hash/maphash"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Why a file begins folded.
const (
	LockFile   = "lock_file"
	Generated  = "generated"
	Large      = "large"
	EndingOnly = "line_endings"
)

// A diff with more rows counts as Large.
const maxUnfoldedRows = 1500

var (
	lockFiles = strings.Fields("*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json *.lock.hcl npm-shrinkwrap.json go.sum go.work.sum package.resolved")
	generated = strings.Fields("*.min.js *.min.css *.js.map *.css.map *.pb.go *_pb2.py *.snap *.generated.* *_generated.*")
	// generatedMark is how generators sign a file, within its first lines.
	generatedMark = regexp.MustCompile(`Code generated .* DO NOT EDIT|@generated\b`)
)

// A Summary is what a list says of a file's hunks.
type Summary struct {
	Rows   int
	Folded string
	// MixedEndings is set if lines end in both ways, so that two rows may differ in nothing else.
	MixedEndings bool
}

// Summary reads all the hunks.
func (f File) Summary() (s Summary) {
	var before, after maphash.Hash
	after.SetSeed(before.Seed())
	var hasLF, hasCRLF, signed bool
	for line := range f.Lines() {
		s.Rows++
		hasLF, hasCRLF = hasLF || line.Ending == LF, hasCRLF || line.Ending == CRLF
		signed = signed || line.New > 0 && line.New <= 5 && generatedMark.MatchString(line.Text)
		if line.Kind != Added {
			_, _ = before.WriteString(line.Text + "\n") // A hash never fails.
		}
		if line.Kind != Removed {
			_, _ = after.WriteString(line.Text + "\n")
		}
	}
	s.MixedEndings = hasLF && hasCRLF
	switch {
	case s.Rows == 0:
	case s.MixedEndings && before.Sum64() == after.Sum64():
		s.Folded = EndingOnly
	case f.isNamed(lockFiles):
		s.Folded = LockFile
	case signed || f.isNamed(generated):
		s.Folded = Generated
	case s.Rows > maxUnfoldedRows || len(f.Patch) > SmallPatchBytes:
		s.Folded = Large
	}
	return s
}

func (f File) isNamed(patterns []string) bool {
	name := strings.ToLower(path.Base(f.Path))
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}
