package backup

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/workspace"
)

// An unpacker makes each entry anew in a folder that it made itself and holds open, so that no
// name or link in the archive decides where anything is written.
type unpacker struct {
	report *Report
	// open are the folders that lead to the latest entry.
	open []openFolder
}

type openFolder struct {
	// root is nil for a folder that was left out.
	root *os.Root
	// finish, if set, is called once nothing more goes into it.
	finish func() error
}

// add writes an entry of a tree that goes to a stage.
func (u *unpacker) add(to *stage, header *tar.Header, depth int, content io.Reader) error {
	if err := u.closeFrom(depth); err != nil {
		return err
	}
	parent, base := to.folder, path.Base(header.Name)
	if depth > 0 {
		parent = u.open[depth-1].root
	}
	if header.Typeflag == tar.TypeDir {
		u.open = append(u.open, openFolder{})
	}
	if parent == nil {
		return nil
	}
	if !filepath.IsLocal(base) || filepath.Base(base) != base {
		u.report.miss(header.Name, errors.New("this system does not allow the name"))
		return nil
	}
	err := u.make(parent, base, header, content)
	// Names that differ only in case collide on macOS and Windows, and Windows seldom allows links.
	if depth > 0 && errors.Is(err, fs.ErrExist) || err != nil && header.Typeflag == tar.TypeSymlink {
		u.report.miss(header.Name, err)
		return nil
	} else if err != nil {
		return err
	}
	return workspace.MatchOwner(parent, base, to.owner)
}

func (u *unpacker) make(parent *os.Root, base string, header *tar.Header, content io.Reader) error {
	mode := header.FileInfo().Mode().Perm()
	setTime := func() error { return parent.Chtimes(base, header.ModTime, header.ModTime) }
	switch header.Typeflag {
	case tar.TypeSymlink:
		return parent.Symlink(header.Linkname, base)
	case tar.TypeDir:
		// Its owner can always write it, or a failed restore could not be cleared away.
		if err := parent.Mkdir(base, mode|0o700); err != nil {
			return err
		}
		folder, err := parent.OpenRoot(base)
		if err == nil {
			u.open[len(u.open)-1] = openFolder{folder, func() error { return errors.Join(disk.SyncFolder(folder), folder.Close(), setTime()) }}
		}
		return err
	}
	if err := disk.WriteNew(parent, base, mode, content); err != nil {
		return err
	}
	return setTime()
}

func (u *unpacker) closeFrom(depth int) (err error) {
	for _, folder := range slices.Backward(u.open[depth:]) {
		if folder.finish != nil {
			err = errors.Join(err, folder.finish())
		}
	}
	u.open = u.open[:depth]
	return err
}
