// Package disk measures free space, syncs folders, and identifies and opens files that someone else may be changing.
package disk

import "math"

// Free returns the bytes that an ordinary user may still write in a folder.
func Free(folder string) (int64, error) {
	free, err := freeSpace(folder)
	return int64(min(free, math.MaxInt64)), err
}
