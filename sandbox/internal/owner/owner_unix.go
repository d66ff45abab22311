//go:build unix

package owner

import (
	"io/fs"
	"runtime"
	"syscall"
)

// ownerOf reports who owns a file, where that means anything to a container. On macOS it does not:
// the daemon's virtual machine shows shared files as the container user's own.
func ownerOf(info fs.FileInfo) (Owner, bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || runtime.GOOS == "darwin" {
		return Owner{}, false
	}
	return Owner{UID: int(stat.Uid), GID: int(stat.Gid)}, true
}
