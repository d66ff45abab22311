package disk

import (
	"io/fs"
	"syscall"
	"time"
)

// Identity returns a file's inode, and the time of its last change, which no program can set.
func Identity(info fs.FileInfo) (inode uint64, changed time.Time) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, info.ModTime()
	}
	return stat.Ino, time.Unix(stat.Ctimespec.Unix())
}
