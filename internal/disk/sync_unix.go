//go:build unix

package disk

import (
	"errors"
	"os"
	"syscall"
)

// SyncFolder makes the names in a folder outlast a power cut, where its file system can.
func SyncFolder(folder *os.Root) error { return syncWith(folder, (*os.File).Sync) }

// SyncTree is SyncFolder for all below it too. It syncs the whole file system, since a sync for
// each file of a large project would take minutes.
func SyncTree(folder *os.Root) error { return syncWith(folder, syncFileSystem) }

func syncWith(folder *os.Root, sync func(*os.File) error) error {
	dir, err := folder.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := sync(dir); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
