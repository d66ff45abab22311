// Package workspace creates, reads, writes and removes the agents' folders. An agent can write
// anything in its folder, so every access goes through an os.Root and no link is followed.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/retry"
)

// unfinished starts the name of a file or folder that is being built or removed.
const unfinished = ".disclaw-unfinished-"

// A Root is the folder that holds all workspaces.
type Root struct {
	path      string
	protector Protector
	recorder  Recorder
}

// A Protector tells DisClaw's own changes to a workspace from a turn's.
type Protector interface {
	// Write wraps each of DisClaw's own changes to a file. It calls write, after which name holds node.
	Write(agent, name string, node Node, write func() error) error
	// Trusted returns what a file holds apart from the changes of an unfinished turn, if there is one.
	Trusted(agent, name string) (node Node, inTurn bool)
}

// SetProtector must be called before the Root is put to any other use.
func (r *Root) SetProtector(protector Protector) { r.protector = protector }

// A Recorder wraps each of DisClaw's own changes as Protector.Write does, to keep it out of a turn's checkpoint.
type Recorder func(agent, name string, node Node, write func() error) error

// SetRecorder must be called before the Root is put to any other use.
func (r *Root) SetRecorder(recorder Recorder) { r.recorder = recorder }

func (r *Root) ownWrite(agent, name string, node Node, write func() error) error {
	if r.protector == nil {
		return r.record(agent, name, node, write)
	}
	return r.protector.Write(agent, name, node, func() error { return r.record(agent, name, node, write) })
}

func (r *Root) record(agent, name string, node Node, write func() error) error {
	if r.recorder == nil {
		return write()
	}
	return r.recorder(agent, name, node, write)
}

// PutOwn is Put for a change that the Protector makes itself, and that is no part of a turn.
func (r *Root) PutOwn(agent, name string, node Node) error {
	return r.record(agent, name, node, func() error { return r.Put(agent, name, node) })
}

// Open creates the root if it is missing, and clears away what a crash left half done.
func Open(path string) (*Root, error) {
	if err := os.MkdirAll(path, 0o750); err != nil {
		return nil, fmt.Errorf("create the workspaces folder (set workspaces_root to one you can write): %w", err)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, fmt.Errorf("open the workspaces folder: %w", err)
	}
	defer root.Close()
	r := &Root{path: path}
	leftovers, err := fs.Glob(root.FS(), unfinished+"*")
	for _, name := range leftovers {
		_ = r.removeLeftover(root, name) // A leftover that stays costs only space, and is tried again at the next start.
	}
	return r, err
}

// ValidName refuses what is no folder directly under the root, and DisClaw's hidden ones.
func ValidName(name string) bool {
	return filepath.IsLocal(name) && !strings.HasPrefix(name, ".") && !strings.ContainsAny(name, "/\\:\x00")
}

// inRoot checks a workspace's name and opens the root afresh, so a folder that was restored or
// remounted is found. New files get the owner of the root.
func (r *Root) inRoot(name string, use func(root *os.Root, owner fs.FileInfo) error) error {
	if !ValidName(name) {
		return fmt.Errorf("%q is not a workspace's name", name)
	}
	root, err := os.OpenRoot(r.path)
	if err != nil {
		return err
	}
	defer root.Close()
	owner, err := root.Stat(".")
	if err != nil {
		return err
	}
	return use(root, owner)
}

// Exists reports whether anything has this name under the root, even a dangling link.
func (r *Root) Exists(name string) (exists bool, err error) {
	err = r.inRoot(name, func(root *os.Root, _ fs.FileInfo) error {
		_, err := root.Lstat(name)
		exists = err == nil
		return ignoreMissing(err)
	})
	return exists, err
}

// Free returns the bytes that are left on the workspaces' disk.
func (r *Root) Free() (int64, error) { return disk.Free(r.path) }

// Remove deletes the folder and succeeds when it is gone already. It renames the folder first, so a
// crash never leaves half a workspace under the agent's name.
func (r *Root) Remove(name string) error {
	return r.inRoot(name, func(root *os.Root, _ fs.FileInfo) error {
		renamed := unfinished + name // fixed, so that another try finds what this one leaves
		err := RemoveTree(root, renamed)
		if err == nil {
			// Windows may refuse while the folder is mounted, and Docker removes a container in the background.
			briefly := retry.Policy{First: 50 * time.Millisecond, Attempts: 5, Permanent: os.IsNotExist}
			err = briefly.Do(context.Background(), func() error { return root.Rename(name, renamed) })
		}
		if err == nil {
			err = RemoveTree(root, renamed)
		}
		return wrap(ignoreMissing(err), "remove workspace %s", name)
	})
}

// RemoveTree is RemoveAll for a tree that may have read-only folders.
func RemoveTree(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	// Some folders are read-only, as in Go's module cache. The removal reports any that stay so.
	unlocker := walker{skip: func(string, error) bool { return true }, visit: func(parent *os.Root, _ string, info fs.FileInfo) (bool, error) {
		unlock(parent, info.Name(), 0o700)
		return info.IsDir(), nil
	}}
	_ = unlocker.walk(context.Background(), root, ".", name)
	return root.RemoveAll(name)
}

// wrap puts what was being done before an error, unless that is nil.
func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}
