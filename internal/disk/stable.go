package disk

import (
	"io/fs"
	"time"
)

// IsStable reports whether the file system's clock has ticked since an entry last changed. Until
// then, a second change could leave its Identity as it is.
func IsStable(info fs.FileInfo, now time.Time) bool {
	_, changed := Identity(info)
	tick := 100 * time.Millisecond
	if changed.Nanosecond() == 0 { // Some file systems count in steps of up to two seconds.
		tick += 2 * time.Second
	}
	return now.Sub(changed) > tick
}
