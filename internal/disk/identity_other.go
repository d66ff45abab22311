//go:build !linux && !darwin

package disk

import (
	"io/fs"
	"time"
)

// Identity goes by the time of the last write, where a listing tells no more.
func Identity(info fs.FileInfo) (inode uint64, changed time.Time) { return 0, info.ModTime() }
