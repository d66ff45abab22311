package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/disclaw/disclaw/internal/disk"
)

// inParent opens the folder that holds name.
func (r *Root) inParent(agent, name string, use func(folder *os.Root, base string, owner fs.FileInfo) error) error {
	name = path.Clean(name)
	if _, err := filepath.Localize(name); err != nil {
		return ErrOutside
	}
	return withoutPath(r.inRoot(agent, func(root *os.Root, owner fs.FileInfo) error {
		return within(root, path.Join(agent, path.Dir(name)), func(folder *os.Root) error { return use(folder, path.Base(name), owner) })
	}))
}

// inFolder opens the folder with this name.
func (r *Root) inFolder(agent, name string, use func(folder *os.Root) error) error {
	return r.inParent(agent, name, func(parent *os.Root, base string, _ fs.FileInfo) error { return within(parent, base, use) })
}

// inUnlocked opens a folder of a workspace. It gives the owner the needed permissions on each
// folder on the way, and makes those that are missing.
func (r *Root) inUnlocked(agent, name string, needed fs.FileMode, use func(folder *os.Root, owner fs.FileInfo) error) error {
	if _, err := filepath.Localize(strings.ToValidUTF8(name, "_")); err != nil {
		return ErrOutside
	}
	return r.inRoot(agent, func(root *os.Root, owner fs.FileInfo) error {
		prepare := func(parent *os.Root, step string) error {
			if unlock(parent, step, needed); parent == root { // a missing workspace stays missing
				return nil
			}
			return makeFolder(parent, step, owner)
		}
		return descend(root, path.Join(agent, name), prepare, func(folder *os.Root) error { return use(folder, owner) })
	})
}

// withoutPath keeps the cause and drops the path, which may be the host's.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// unlock gives a folder's owner all permissions on it, if a needed one is lacking.
func unlock(parent *os.Root, name string, needed fs.FileMode) {
	if info, err := parent.Lstat(name); err == nil && info.IsDir() && info.Mode()&needed != needed {
		_ = parent.Chmod(name, info.Mode()|0o700) // If it stays locked, its use says so.
	}
}

// within opens a folder below top, one step at a time so that no link is followed.
func within(top *os.Root, name string, use func(folder *os.Root) error) error {
	return descend(top, name, func(*os.Root, string) error { return nil }, use)
}

// descend is within, and calls prepare before each step.
func descend(top *os.Root, name string, prepare func(parent *os.Root, step string) error, use func(folder *os.Root) error) error {
	folder := top
	leave := func() {
		if folder != top {
			_ = folder.Close()
		}
	}
	defer leave()
	for step := range strings.SplitSeq(name, "/") {
		if err := prepare(folder, step); err != nil {
			return err
		}
		next, err := openFolder(folder, step)
		if err != nil {
			return err
		}
		leave()
		folder = next
	}
	return use(folder)
}

// ensureFolder makes one of our folders, in place of anything else that has its name.
func ensureFolder(parent *os.Root, name string, owner fs.FileInfo) error {
	if info, err := parent.Lstat(name); err == nil && info.IsDir() {
		return nil
	} else if err == nil {
		_ = parent.Remove(name) // If it stays, opening the folder fails.
	}
	return makeFolder(parent, name, owner)
}

// openFolder refuses a link, even one that is swapped in while the folder is opened.
func openFolder(parent *os.Root, name string) (*os.Root, error) {
	seen, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if seen.Mode()&fs.ModeSymlink != 0 {
		return nil, fmt.Errorf("%s is not a folder: %w", name, ErrLink)
	}
	if !seen.IsDir() {
		return nil, fmt.Errorf("%s is %w", name, ErrNotFolder)
	}
	return disk.OpenFolder(parent, name, seen)
}

// makeFolder succeeds if something has the name already.
func makeFolder(parent *os.Root, name string, owner fs.FileInfo) error {
	if err := parent.Mkdir(name, 0o755); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return MatchOwner(parent, name, owner)
}
