//go:build !unix

package disk

import "os"

// SyncFolder has nothing to do where a folder cannot be synced.
func SyncFolder(*os.Root) error { return nil }

// SyncTree has nothing to do where only an administrator can sync a whole disk.
func SyncTree(*os.Root) error { return nil }
