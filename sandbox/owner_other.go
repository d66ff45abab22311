//go:build !unix

package sandbox

import "io/fs"

func ownerOf(fs.FileInfo) (owner, bool) { return owner{}, false }
