// Package disk measures free space, syncs folders, and identifies and opens files that someone else may be changing.
package disk

// Free returns the bytes that an ordinary user may still write in a folder.
func Free(folder string) (uint64, error) { return freeSpace(folder) }
