//go:build !unix

package workspace

import (
	"io/fs"
	"os"
)

// MatchOwner has nothing to do where files inherit their folder's access rights.
func MatchOwner(*os.Root, string, fs.FileInfo) error { return nil }
