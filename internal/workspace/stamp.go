package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// The bounds of a stamp, which is taken while a message waits.
const (
	maxStampEntries = 2000
	maxStampBytes   = 4 << 20
)

// ErrTooMuch means that a stamp would take too long.
var ErrTooMuch = errors.New("there are too many files to compare")

// A Stamp stands for the state of some of a workspace's files.
type Stamp [sha256.Size]byte

// A Stamper adds files to a Stamp. Names are relative to the workspace, with slashes, and may be
// missing. A link is followed while it stays inside; any other spoils the stamp.
type Stamper struct {
	folder  *os.Root
	sum     hash.Hash
	entries int
	bytes   int64
	err     error
}

// Stamp sums up the folder's identity and whatever choose adds. After an error nothing is known.
func (r *Root) Stamp(agent string, choose func(*Stamper)) (Stamp, error) {
	s := Stamper{sum: sha256.New()}
	err := r.inParent(agent, ".", func(folder *os.Root, _ string, _ fs.FileInfo) error {
		s.folder = folder
		s.Look(".")
		choose(&s)
		return s.err
	})
	if err != nil {
		return Stamp{}, fmt.Errorf("stamp workspace %s: %w", agent, err)
	}
	return Stamp(s.sum.Sum(nil)), nil
}

// Look adds what the file system knows of an entry, and returns nil if there is none.
// Of a folder, only its identity counts.
func (s *Stamper) Look(name string) fs.FileInfo {
	if s.entries++; s.entries > maxStampEntries {
		s.fail(ErrTooMuch)
	}
	if s.err != nil {
		return nil
	}
	info, err := s.folder.Stat(name)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.ENAMETOOLONG) {
			s.fail(err)
		}
		return nil
	}
	id, changed := identity(info)
	fmt.Fprintf(s.sum, "%q %v %d\n", name, info.Mode().Type(), id)
	if !info.IsDir() {
		fmt.Fprintln(s.sum, info.Size(), info.ModTime().UnixNano(), changed)
	}
	return info
}

// Read adds a file's content too, since a file system's clock can be too coarse to show an edit.
func (s *Stamper) Read(name string) []byte {
	if info := s.Look(name); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := s.folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		s.fail(err)
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() { // A pipe may have been swapped in.
		s.fail(ErrNotFile)
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(file, maxStampBytes-s.bytes+1))
	if s.bytes += int64(len(data)); s.bytes > maxStampBytes {
		err = ErrTooMuch
	}
	s.fail(err)
	s.sum.Write(data)
	return data
}

// Walk calls visit with the name of everything below a folder that is not a folder itself.
func (s *Stamper) Walk(name string, visit func(name string)) {
	if s.err != nil {
		return
	}
	// With the dot, a pipe fails to open and does not block.
	folder, err := s.folder.Open(name + "/.")
	if err != nil {
		visit(name)
		return
	}
	entries, err := folder.ReadDir(maxStampEntries)
	_ = folder.Close()
	if s.entries += len(entries); s.entries >= maxStampEntries {
		s.fail(ErrTooMuch)
	} else if !errors.Is(err, io.EOF) {
		s.fail(err)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		if below := path.Join(name, entry.Name()); entry.Type().IsRegular() {
			visit(below)
		} else {
			s.Walk(below, visit)
		}
	}
}

func (s *Stamper) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}
