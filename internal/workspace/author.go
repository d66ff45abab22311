package workspace

import (
	"io/fs"
	"os"
	"path"
)

// GitAuthorFile holds the git settings that name who asked for the turn at work.
const GitAuthorFile = ".disclaw/git-author"

// WriteGitAuthor replaces GitAuthorFile, unless it has these settings. No checkpoint holds it, so none is told.
func (r *Root) WriteGitAuthor(agent, settings string) error {
	if now, err := r.ReadFile(agent, GitAuthorFile, int64(len(settings))); err == nil && string(now) == settings {
		return nil
	}
	err := r.inParent(agent, path.Dir(GitAuthorFile), makeFolder)
	if err == nil {
		err = r.inParent(agent, GitAuthorFile, func(folder *os.Root, _ string, owner fs.FileInfo) error {
			return r.replace(agent, GitAuthorFile, folder, FileNode(settings), owner)
		})
	}
	return wrap(err, "write git's author in workspace %s", agent)
}
