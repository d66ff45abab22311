package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/disclaw/disclaw/internal/disk"
)

// replace renames a new node into place, so it never writes through a link or into a FIFO. The
// name is its path in the workspace, and folder holds it.
func (r *Root) replace(agent, name string, folder *os.Root, node Node, owner fs.FileInfo) (err error) {
	draft := r.noteDraft(agent, path.Dir(name))
	defer func() { _, _ = folder.Remove(draft), os.Remove(filepath.Join(r.path, draft)) }()
	if node.IsLink() {
		err = folder.Symlink(node.Data, draft)
	} else if err = disk.WriteNew(folder, draft, 0o644, strings.NewReader(node.Data)); err == nil {
		_ = folder.Chmod(draft, node.Mode) // Some file systems have no modes.
	}
	if err := errors.Join(err, MatchOwner(folder, draft, owner)); err != nil {
		return err
	}
	return folder.Rename(draft, path.Base(name))
}

// noteDraft names a new draft. A file of that name in the root says where the draft lies, so that
// it is found after a kill with no search of the workspaces.
func (r *Root) noteDraft(agent, folder string) (draft string) {
	draft = unfinished + rand.Text()
	_ = os.WriteFile(filepath.Join(r.path, draft), []byte(agent+"/"+folder), 0o600) // The write does not depend on it.
	return draft
}

// removeLeftover removes an unfinished entry of the root, and the draft that it notes.
func (r *Root) removeLeftover(root *os.Root, name string) error {
	const maxNote = 8 << 10
	if note, err := readRegular(root, name, maxNote); err == nil {
		agent, folder, _ := strings.Cut(string(note), "/")
		_ = r.RemoveFile(agent, path.Join(folder, name)) // The agent may have changed what lies there.
	}
	return RemoveTree(root, name)
}
