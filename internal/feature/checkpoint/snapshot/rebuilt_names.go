package snapshot

import (
	"path"
	"slices"
	"strings"
)

// CacheFolders are patterns, as in a .gitignore, of the folders that hold only caches.
func CacheFolders() (patterns []string) {
	for _, name := range cacheFolders {
		patterns = append(patterns, name+"/")
	}
	return patterns
}

// IsCacheFolder reports whether a folder is one of CacheFolders.
func IsCacheFolder(name string) bool { return matchesAny(cacheFolders, path.Base(name)) }

// IsRebuilt reports whether a tool makes again what git ignores under this path. A folder's ends with a slash.
func IsRebuilt(name string) bool {
	if strings.HasSuffix(name, "/") {
		return matchesAny(slices.Concat(cacheFolders, outputFolders), path.Base(name))
	}
	return matchesAny(rebuiltFiles, path.Base(name))
}
