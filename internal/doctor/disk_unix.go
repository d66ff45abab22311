//go:build unix

package doctor

import "syscall"

func freeSpace(folder string) (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(folder, &disk)
	return disk.Bavail * uint64(disk.Bsize), err //nolint:gosec // a block's size is positive
}
