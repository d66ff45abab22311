//go:build !unix

package workspace

import "io/fs"

// footprint goes by length where a listing tells neither blocks nor hard links.
func footprint(entry fs.FileInfo) (bytes int64, shared inode) { return entry.Size(), shared }
