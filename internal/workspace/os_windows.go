package workspace

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// errImpossibleName is the error for a name that no file can have, such as one with a "*".
const errImpossibleName = windows.ERROR_INVALID_NAME

// diskUsage returns the length, since a listing shows neither blocks nor hard links here.
func diskUsage(entry fs.FileInfo) (bytes int64, shared inode) { return entry.Size(), shared }

// MatchOwner does nothing, since files inherit their folder's access rights.
func MatchOwner(*os.Root, string, fs.FileInfo) error { return nil }

// deviceOf returns 0, since a listing does not show it here.
func deviceOf(fs.FileInfo) uint64 { return 0 }
