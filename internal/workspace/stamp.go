package workspace

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/disclaw/disclaw/internal/disk"
)

// The bounds of a stamp, which is taken while a message waits.
const (
	maxStampEntries = 2000
	maxTreeEntries  = 100_000
	maxTreeDepth    = 100
	maxStampText    = 4 << 20
	maxDigestBytes  = 64 << 20
)

// ErrTooManyFiles means that a stamp, a scan or ReadNodes has reached its limit.
var ErrTooManyFiles = errors.New("there are too many files to compare")

// A Stamp is a hash of the state of some of a workspace's files. It is valid within one process.
type Stamp uint64

// stampSeed is random, so an agent cannot aim at a collision.
var stampSeed = maphash.MakeSeed()

// A Stamper adds files to a Stamp. Names are relative to the workspace, with slashes, and may be
// missing. A link is followed while it stays inside; any other is an error.
type Stamper struct {
	folder  *os.Root
	sum     maphash.Hash
	entries int
	listed  int
	text    int64
	err     error
}

// Stamp hashes the folder's identity and whatever choose adds. After an error nothing is known.
func (r *Root) Stamp(agent string, choose func(*Stamper)) (Stamp, error) {
	var s Stamper
	s.sum.SetSeed(stampSeed)
	err := r.inParent(agent, ".", func(folder *os.Root, _ string, _ fs.FileInfo) error {
		s.folder = folder
		s.Stat(".")
		choose(&s)
		return s.err
	})
	if err != nil {
		return 0, fmt.Errorf("stamp workspace %s: %w", agent, err)
	}
	return Stamp(s.sum.Sum64()), nil
}

// Stat adds what the file system knows of an entry. Of a folder, only its identity counts.
func (s *Stamper) Stat(name string) (exists bool) {
	info := s.identify(name)
	if info != nil && !info.IsDir() {
		_, changed := disk.Identity(info)
		fmt.Fprintln(&s.sum, info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
	}
	return info != nil
}

// Read is Stat, and adds the content too, since a file system's clock can be too coarse to show an edit.
func (s *Stamper) Read(name string) (text []byte) {
	if s.Stat(name) {
		s.open(name, maxStampText-s.text, func(file io.Reader, size int64) error {
			text, s.text = make([]byte, size), s.text+size
			_, err := io.ReadFull(io.TeeReader(file, &s.sum), text)
			return err
		})
	}
	return text
}

// Digest adds the content of one long file and none of its times. trim is shown the last 64 kB,
// and returns the part of them that counts.
func (s *Stamper) Digest(name string, trim func(tail []byte) []byte) {
	if s.identify(name) != nil {
		s.open(name, maxDigestBytes, func(file io.Reader, size int64) error {
			tail := make([]byte, min(size, 64<<10))
			_, err := io.CopyN(&s.sum, file, size-int64(len(tail)))
			if err == nil {
				_, err = io.ReadFull(file, tail)
			}
			_, _ = s.sum.Write(trim(tail))
			return err
		})
	}
}

// Walk calls visit with every name at or below name that is not a folder's. It leaves out the names in skip.
func (s *Stamper) Walk(name string, visit func(name string), skip ...string) {
	if s.err != nil {
		return
	}
	names, err := disk.Names(s.folder, name, maxStampEntries+1)
	if s.fail(err); err != nil && !errors.Is(err, fs.ErrNotExist) {
		visit(name)
	}
	s.count(len(names))
	for _, below := range names {
		if below = path.Join(name, below); !slices.Contains(skip, below) {
			s.Walk(below, visit, skip...)
		}
	}
}

// Tree adds what the file system knows of all below a folder, except the names in skip. It follows no
// link and looks each entry up within its folder, so it can take far more of them than Walk.
func (s *Stamper) Tree(name string, skip ...string) {
	for _, entry := range s.list(name) {
		below := path.Join(name, entry.Name())
		if slices.Contains(skip, below) {
			continue
		}
		info, err := entry.Info()
		if s.fail(err); err != nil {
			continue
		}
		id, changed := disk.Identity(info)
		fmt.Fprintf(&s.sum, "%q %v %d\n", below, info.Mode().Type(), id)
		if info.IsDir() {
			s.Tree(below, skip...)
		} else {
			fmt.Fprintln(&s.sum, info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
		}
	}
}

func (s *Stamper) list(name string) []fs.DirEntry {
	if s.err != nil {
		return nil
	}
	folder, err := s.folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if s.fail(err); err != nil {
		return nil
	}
	defer folder.Close()
	entries, err := folder.ReadDir(maxTreeEntries + 1 - s.listed)
	s.fail(err)
	if s.listed += len(entries); s.listed > maxTreeEntries || strings.Count(name, "/") > maxTreeDepth {
		s.fail(ErrTooManyFiles)
		return nil
	}
	return entries
}

// Names returns the paths of what a folder holds, and adds nothing.
func (s *Stamper) Names(folder string) []string {
	names, err := disk.Names(s.folder, folder, maxStampEntries+1)
	s.fail(err)
	s.count(len(names))
	for i, name := range names {
		names[i] = path.Join(folder, name)
	}
	return names
}

func (s *Stamper) identify(name string) fs.FileInfo {
	if s.count(1); s.err != nil {
		return nil
	}
	info, err := s.folder.Stat(name)
	if err != nil {
		s.fail(err)
		return nil
	}
	id, _ := disk.Identity(info)
	fmt.Fprintf(&s.sum, "%q %v %d\n", name, info.Mode().Type(), id)
	return info
}

// open skips whatever is not a regular file.
func (s *Stamper) open(name string, limit int64, use func(file io.Reader, size int64) error) {
	file, err := s.folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		s.fail(err)
		return
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil, !info.Mode().IsRegular():
	case info.Size() > limit:
		err = ErrTooManyFiles
	default:
		err = use(file, info.Size())
	}
	s.fail(err)
}

func (s *Stamper) count(entries int) {
	if s.entries += entries; s.entries > maxStampEntries {
		s.fail(ErrTooManyFiles)
	}
}

// fail keeps the first error, except those which only mean that a file is missing.
func (s *Stamper) fail(err error) {
	if s.err == nil && !isAny(err, io.EOF, fs.ErrNotExist, syscall.ENOTDIR, errImpossibleName) {
		s.err = err
	}
}
