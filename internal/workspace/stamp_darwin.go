package workspace

import (
	"io/fs"
	"syscall"
)

// identity returns an entry's inode, and the time of its last change that no program can set.
func identity(info fs.FileInfo) (id uint64, changed int64) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, 0
	}
	return stat.Ino, stat.Ctimespec.Nano()
}
