package snapshot

import (
	"io/fs"
	"syscall"
	"time"
)

// identity returns a file's inode, and the time of its last change, which no program can set.
func identity(info fs.FileInfo) (inode uint64, changed time.Time) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, time.Unix(stat.Ctimespec.Unix())
}
