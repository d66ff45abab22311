package project

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/disclaw/disclaw/internal/disk"
)

var errChanged = errors.New("it changed while it was read; try again when nothing writes in the folder")

// Pack writes what Open found as a tar archive. Any entry that cannot be read fails all of it.
func (s *Source) Pack(ctx context.Context, out io.Writer) error {
	archive := tar.NewWriter(out)
	for _, name := range s.entries {
		if err := errors.Join(ctx.Err(), s.pack(archive, name)); err != nil {
			return cannotRead(name, err)
		}
	}
	return archive.Close()
}

func (s *Source) pack(archive *tar.Writer, name string) error {
	info, err := s.root.Lstat(name)
	if err != nil {
		return err
	}
	var link string
	if info.Mode().Type() == fs.ModeSymlink {
		if link, err = s.root.Readlink(name); err != nil {
			return err
		}
	}
	header := disk.TarHeader(name, info, link)
	header.Format = tar.FormatPAX // which keeps fractions of a second
	switch data, isEdited := s.edited[name]; {
	case header.Typeflag != tar.TypeReg:
		return archive.WriteHeader(header)
	case !info.Mode().IsRegular():
		return errChanged
	case isEdited:
		header.Size = int64(len(data))
		return disk.AddToTar(archive, header, bytes.NewReader(data))
	}
	file, err := s.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := disk.AddToTar(archive, header, file); !errors.Is(err, disk.ErrResized) {
		return err
	}
	return errChanged
}
