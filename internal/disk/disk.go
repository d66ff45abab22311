// Package disk measures free space.
package disk

// Free returns the bytes that an ordinary user may still write in a folder.
func Free(folder string) (uint64, error) { return freeSpace(folder) }
