//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

// errImpossibleName is the error for a name that no file can have.
const errImpossibleName = syscall.ENAMETOOLONG

// diskUsage returns the bytes that an entry takes on the disk, and its inode if it has other names.
func diskUsage(entry fs.FileInfo) (bytes int64, shared inode) {
	const block = 512
	stat, ok := entry.Sys().(*syscall.Stat_t)
	if !ok {
		return entry.Size(), shared
	}
	if stat.Nlink > 1 && !entry.IsDir() {
		shared = inode{uint64(stat.Dev), stat.Ino} //nolint:unconvert // its type differs between systems
	}
	return stat.Blocks * block, shared
}

// MatchOwner gives an entry the owner of model. Only root may give files away; anyone
// else's are theirs already.
func MatchOwner(folder *os.Root, name string, model fs.FileInfo) error {
	owner, ok := model.Sys().(*syscall.Stat_t)
	if !ok || os.Geteuid() != 0 || owner.Uid == 0 {
		return nil
	}
	return folder.Lchown(name, int(owner.Uid), int(owner.Gid))
}

// deviceOf returns the file system that an entry lies on, or 0 if that is not known.
func deviceOf(entry fs.FileInfo) uint64 {
	if stat, ok := entry.Sys().(*syscall.Stat_t); ok {
		return uint64(stat.Dev) //nolint:unconvert // its type differs between systems
	}
	return 0
}
