//go:build !linux && !darwin

package snapshot

import (
	"io/fs"
	"time"
)

// identity goes by the time of the last write, where a listing tells no more.
func identity(info fs.FileInfo) (inode uint64, changed time.Time) { return 0, info.ModTime() }
