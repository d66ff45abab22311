package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"time"
)

// The most that one listing looks at.
const (
	maxFolders  = 500
	maxEntries  = 20_000
	maxInFolder = 5_000
)

// An Entry is a regular file in a workspace.
type Entry struct {
	// Path is relative to the workspace, with slashes.
	Path     string
	Modified time.Time
}

// List returns the regular files in a folder and in those below it that enter accepts, nearest
// first. It follows no link. In a huge tree, or when ctx ends, it returns what it has so far.
func (r *Root) List(ctx context.Context, agent, top string, enter func(folder string) bool) ([]Entry, error) {
	var files []Entry
	folders, seen := []string{top}, 0
	for at := 0; at < min(len(folders), maxFolders) && seen < maxEntries && ctx.Err() == nil; at++ {
		limit := seen + maxInFolder
		err := r.inFolder(agent, folders[at], func(folder *os.Root) error {
			return eachEntry(context.WithoutCancel(ctx), folder, func(entry fs.FileInfo) error {
				switch name := path.Join(folders[at], entry.Name()); {
				case seen == limit:
					return fs.SkipDir
				case entry.Mode().IsRegular():
					files = append(files, Entry{name, entry.ModTime()})
				case entry.IsDir() && enter(name):
					folders = append(folders, name)
				}
				seen++
				return nil
			})
		})
		if err != nil && !errors.Is(err, fs.SkipDir) && at == 0 { // one below may have gone, or be locked
			return nil, fmt.Errorf("list %q in workspace %s: %w", top, agent, err)
		}
	}
	return files, nil
}

// Visit describes each entry of a folder, in no order. It follows no link, and needs no more memory for a huge folder.
func (r *Root) Visit(ctx context.Context, agent, name string, visit func(fs.FileInfo)) error {
	err := r.inFolder(agent, name, func(folder *os.Root) error {
		return eachEntry(ctx, folder, func(entry fs.FileInfo) error {
			visit(entry)
			return nil
		})
	})
	return wrap(err, "list %q in workspace %s", name, agent)
}
