//go:build unix

package setup

import (
	"os"
	"syscall"
)

// handOver gives root's new file to the first of these paths' owners who is not root. Under Compose
// we are root, and the person who runs Compose must be able to read .env.
func handOver(file *os.File, paths ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
				return file.Chown(int(owner.Uid), int(owner.Gid))
			}
		}
	}
	return nil
}
