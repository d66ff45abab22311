package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// RenderSettings writes the profile's settings in .claude/ anew, whatever stands in their place.
func (r *Root) RenderSettings(agent store.Agent, profile *profiles.Profile) error {
	root, err := r.open(agent.Name)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := renderSettings(root, agent.Name, profile); err != nil {
		return fmt.Errorf("write the settings of workspace %s: %w", agent.Name, err)
	}
	return nil
}

func renderSettings(root *os.Root, name string, profile *profiles.Profile) error {
	files, err := profile.Settings()
	if err != nil {
		return err
	}
	owner, err := root.Stat(".")
	if err != nil {
		return err
	}
	folder, err := openFolder(root, name)
	if err != nil {
		return err
	}
	defer folder.Close()
	claude, err := ensureFolder(folder, ".claude", owner)
	if err != nil {
		return err
	}
	defer claude.Close()
	for _, file := range files {
		if err := replace(claude, path.Base(file.Path), file.Data, owner); err != nil {
			return err
		}
	}
	return nil
}

// ensureFolder opens one of our folders, and makes it anew if anything else has taken its place.
func ensureFolder(parent *os.Root, name string, owner fs.FileInfo) (*os.Root, error) {
	if info, err := parent.Lstat(name); err != nil || !info.IsDir() {
		if err == nil {
			_ = parent.Remove(name) // If it stays in the way, openFolder says so.
		}
		if err = parent.Mkdir(name, 0o755); err == nil {
			err = MatchOwner(parent, name, owner)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return openFolder(parent, name)
}

// openFolder refuses a link, even one that is swapped in while the folder is opened.
func openFolder(parent *os.Root, name string) (*os.Root, error) {
	seen, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if seen.Mode()&fs.ModeSymlink != 0 {
		return nil, fmt.Errorf("%s is not a folder: %w", name, ErrLink)
	}
	if !seen.IsDir() {
		return nil, fmt.Errorf("%s is %w", name, ErrNotFolder)
	}
	// With the dot, a FIFO swapped in fails to open and does not block.
	folder, err := parent.OpenRoot(name + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(seen, opened) {
		return nil, errors.Join(fmt.Errorf("%s changed while it was opened", name), err, folder.Close())
	}
	return folder, nil
}

// replace renames a new file into place, so it never writes through a link or into a FIFO.
func replace(folder *os.Root, name string, data []byte, owner fs.FileInfo) error {
	draft := unfinished + rand.Text()
	defer func() { _ = folder.Remove(draft) }()
	if err := errors.Join(write(folder, profiles.File{Path: draft, Data: data}), MatchOwner(folder, draft, owner)); err != nil {
		return err
	}
	if info, err := folder.Lstat(name); err == nil && info.IsDir() {
		if err := removeTree(folder, name); err != nil {
			return err
		}
	}
	return folder.Rename(draft, name)
}
