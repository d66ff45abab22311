package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/disclaw/disclaw/internal/disk"
)

// Inbox is the folder of a workspace that holds attachments.
const Inbox = ".disclaw-inbox"

// Why a path is refused. A missing file gives fs.ErrNotExist.
var (
	ErrOutside   = errors.New("the path leaves the workspace")
	ErrLink      = errors.New("the path holds a link")
	ErrNotFile   = errors.New("not a regular file")
	ErrNotFolder = errors.New("not a folder")
	ErrTooLarge  = errors.New("the file is too large")
)

// ReadFile reads a regular file of at most limit bytes. The name is relative to the
// workspace, with slashes, and no part of it may be a link.
func (r *Root) ReadFile(agent, name string, limit int64) (data []byte, err error) {
	err = r.inParent(agent, name, func(folder *os.Root, base string, _ fs.FileInfo) error {
		data, err = readRegular(folder, base, limit)
		return err
	})
	return data, wrap(err, "read %q in workspace %s", name, agent)
}

// WriteFile puts a whole file into a folder that exists. A link or pipe with that name is
// replaced, never written through; a folder gives ErrNotFile.
func (r *Root) WriteFile(agent, name string, data []byte) error {
	node := FileNode(string(data))
	err := r.ownWrite(agent, path.Clean(name), node, func() error {
		return r.inParent(agent, name, func(folder *os.Root, base string, owner fs.FileInfo) error {
			if info, err := folder.Lstat(base); err == nil && info.IsDir() {
				return ErrNotFile
			}
			return r.replace(agent, path.Clean(name), folder, node, owner)
		})
	})
	return wrap(err, "write %q in workspace %s", name, agent)
}

// WriteToInbox puts a file into the inbox, which it recreates if need be, and returns the file's path.
func (r *Root) WriteToInbox(agent, name string, data []byte) (string, error) {
	err := r.inParent(agent, Inbox, func(folder *os.Root, _ string, owner fs.FileInfo) error {
		if err := ensureFolder(folder, Inbox, owner); err != nil {
			return err
		}
		return within(folder, Inbox, func(inbox *os.Root) error {
			return r.replace(agent, path.Join(Inbox, name), inbox, FileNode(string(data)), owner)
		})
	})
	if err != nil {
		return "", wrap(err, "write %q to the inbox of %s", name, agent)
	}
	return path.Join(Inbox, name), nil
}

// RemoveFile removes a file or an empty folder, and succeeds when it is gone already.
func (r *Root) RemoveFile(agent, name string) error {
	err := r.inParent(agent, name, func(folder *os.Root, base string, _ fs.FileInfo) error { return folder.Remove(base) })
	return wrap(ignoreMissing(err), "remove %q in workspace %s", name, agent)
}

// MakeFolder makes a folder of a workspace, and those on the way to it.
func (r *Root) MakeFolder(agent, name string) error {
	return r.inUnlocked(agent, name, 0o700, func(*os.Root, fs.FileInfo) error { return nil })
}

// RemoveFolder removes a folder with all in it, and succeeds when it is gone already.
func (r *Root) RemoveFolder(agent, name string) error {
	err := r.inParent(agent, name, func(folder *os.Root, base string, _ fs.FileInfo) error { return RemoveTree(folder, base) })
	return wrap(ignoreMissing(err), "remove %q in workspace %s", name, agent)
}

// Link returns a link's target, with slashes, or "" if there is no link of that name.
func (r *Root) Link(agent, name string) (target string) {
	_ = r.inParent(agent, name, func(folder *os.Root, base string, _ fs.FileInfo) (err error) {
		target, err = folder.Readlink(base)
		return err
	})
	return filepath.ToSlash(target)
}

// Lstat describes what has a name, reached through no link.
func (r *Root) Lstat(agent, name string) (info fs.FileInfo, err error) {
	err = r.inParent(agent, name, func(folder *os.Root, base string, _ fs.FileInfo) (err error) {
		info, err = folder.Lstat(base)
		return err
	})
	return info, err
}

// FirstNonFolder returns the shortest part of a path that is not a folder, or else all of it.
func (r *Root) FirstNonFolder(agent, name string) string {
	var part string
	for step := range strings.SplitSeq(name, "/") {
		if part = path.Join(part, step); r.inFolder(agent, part, func(*os.Root) error { return nil }) != nil {
			break
		}
	}
	return part
}

func readRegular(folder *os.Root, name string, limit int64) ([]byte, error) {
	seen, err := folder.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case seen.Mode()&fs.ModeSymlink != 0:
		return nil, ErrLink
	case !seen.Mode().IsRegular():
		return nil, ErrNotFile
	case seen.Size() > limit:
		return nil, ErrTooLarge
	}
	// The agent may swap in a pipe or a link, or grow the file, after the Lstat.
	file, err := disk.OpenFile(folder, name, seen)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, ErrTooLarge
	}
	return data, err
}
