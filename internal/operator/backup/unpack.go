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
	open   []openFolder
	copier sparseCopier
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
	err := u.make(to, parent, base, header, content)
	// Names that differ only in case collide on macOS and Windows, and Windows seldom allows links.
	if depth > 0 && errors.Is(err, fs.ErrExist) || err != nil && header.Typeflag == tar.TypeSymlink {
		u.report.miss(header.Name, err)
		return nil
	} else if err != nil {
		return err
	}
	return workspace.MatchOwner(parent, base, to.owner)
}

func (u *unpacker) make(to *stage, parent *os.Root, base string, header *tar.Header, content io.Reader) error {
	mode := header.FileInfo().Mode()
	setTime := func() error { return parent.Chtimes(base, header.ModTime, header.ModTime) }
	switch header.Typeflag {
	case tar.TypeSymlink:
		return parent.Symlink(header.Linkname, base)
	case tar.TypeDir:
		if parent == to.folder {
			mode |= 0o700 // or it could not be moved out of the stage
		}
		if err := parent.Mkdir(base, mode.Perm()|0o700); err != nil {
			return err
		}
		folder, err := parent.OpenRoot(base)
		if err != nil {
			return err
		}
		u.open[len(u.open)-1] = openFolder{folder, func() (err error) {
			if !to.canSyncTree {
				err = disk.SyncFolder(folder)
			}
			err = errors.Join(err, folder.Close(), setTime())
			_ = parent.Chmod(base, mode&(fs.ModePerm|fs.ModeSetgid|fs.ModeSticky)) // Some file systems have no modes.
			return err
		}}
		return nil
	}
	file, err := parent.OpenFile(base, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode.Perm())
	if err != nil {
		return err
	}
	err = errors.Join(u.copier.copy(content, header.Size, file.WriteAt), file.Truncate(header.Size))
	_ = file.Chmod(mode.Perm()) // which the umask has narrowed
	if !to.canSyncTree {
		err = errors.Join(err, file.Sync())
	}
	return errors.Join(err, file.Close(), setTime())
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
