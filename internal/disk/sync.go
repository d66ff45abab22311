package disk

import "runtime"

// CanSyncTree reports whether SyncTree is sure to reach the disk of a folder. Elsewhere, each file needs a sync of its own.
func CanSyncTree(folder string) bool { return runtime.GOOS != "windows" && IsLocal(folder) }
