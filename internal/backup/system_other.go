//go:build !unix

package backup

import (
	"io/fs"
	"os"
)

// matchOwner has nothing to do where files inherit their folder's access rights.
func matchOwner(*os.Root, string, fs.FileInfo) error { return nil }

// syncFolder has nothing to do where a folder cannot be synced.
func syncFolder(*os.Root) error { return nil }
