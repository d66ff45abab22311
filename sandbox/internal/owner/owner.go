// Package owner decides which user containers run as, and gives that user the workspaces.
package owner

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// An Owner is a user and a group.
type Owner struct {
	UID, GID int
	// isNominal is set where files cannot be given away, as in some folders that a virtual machine
	// shares with its host. They may be open to every user of a container all the same.
	isNominal bool
}

var defaultOwner = Owner{UID: 1000, GID: 1000}

// Choose makes the workspaces root if need be, and decides who containers run as: its owner,
// but never the host's root.
func Choose(root string, rootless bool, chown func(name string, uid, gid int) error) (Owner, error) {
	if err := os.MkdirAll(root, 0o750); err != nil {
		return Owner{}, err
	}
	info, err := os.Stat(root)
	if err != nil {
		return Owner{}, err
	}
	current, known := ownerOf(info)
	switch {
	case rootless:
		return Owner{}, nil // uid 0 is the unprivileged user who runs the daemon
	case !known:
		return defaultOwner, nil
	case current.UID != 0:
		return Owner{UID: current.UID, GID: cmp.Or(current.GID, current.UID)}, nil
	case filepath.Dir(root) == root:
		return Owner{}, errors.New("the top of the file system cannot be the workspaces root")
	}
	// Only the folder itself: it may hold more than workspaces, and those follow as they are used.
	// It may also be refused or ignored. Whether containers can write is then for sandbox.Prove to show.
	user := defaultOwner
	_ = chown(root, user.UID, user.GID)
	if info, err = os.Stat(root); err != nil {
		return Owner{}, err
	}
	user.isNominal = ownedByRoot(info)
	return user, nil
}

// TakeFromRoot gives what root owns in a workspace of root's to a new owner, following no link. The
// folder itself goes last, so that the next start finishes what was cut short.
func TakeFromRoot(folder string, to Owner) error {
	if info, err := os.Lstat(folder); err != nil || !ownedByRoot(info) || to.UID == 0 || to.isNominal {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = root.Lstat(name)
		}
		if err == nil && name != "." && ownedByRoot(info) {
			err = root.Lchown(name, to.UID, to.GID)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return root.Lchown(".", to.UID, to.GID)
}

func ownedByRoot(info fs.FileInfo) bool {
	current, known := ownerOf(info)
	return known && current.UID == 0
}
