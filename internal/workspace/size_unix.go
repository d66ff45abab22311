//go:build unix

package workspace

import (
	"io/fs"
	"syscall"
)

// footprint returns the bytes that an entry takes on the disk, and its inode if it has other names.
func footprint(entry fs.FileInfo) (bytes int64, shared inode) {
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
