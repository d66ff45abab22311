//go:build !unix

package workspace

import (
	"io/fs"
	"os"
)

// matchOwner has nothing to do where files inherit their folder's access rights.
func matchOwner(*os.Root, string, fs.FileInfo) error { return nil }
