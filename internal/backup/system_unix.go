//go:build unix

package backup

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// matchOwner gives an entry the owner of model. Only root may give files away; anyone else's
// are theirs already.
func matchOwner(folder *os.Root, name string, model fs.FileInfo) error {
	owner, ok := model.Sys().(*syscall.Stat_t)
	if !ok || os.Geteuid() != 0 || owner.Uid == 0 {
		return nil
	}
	return folder.Lchown(name, int(owner.Uid), int(owner.Gid))
}

// syncFolder makes the names in a folder outlast a power cut, where its file system can.
func syncFolder(folder *os.Root) error {
	dir, err := folder.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
