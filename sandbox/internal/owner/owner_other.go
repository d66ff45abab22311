//go:build !unix

package owner

import "io/fs"

func ownerOf(fs.FileInfo) (Owner, bool) { return Owner{}, false }
