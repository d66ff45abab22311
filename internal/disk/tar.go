package disk

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
)

// ErrResized means that a file's content is not as long as its header says.
var ErrResized = errors.New("its size changed while it was read")

// TarHeader describes a link, a folder or a regular file. Unlike tar.FileInfoHeader, it keeps no owner and no setuid bit.
func TarHeader(name string, info fs.FileInfo, link string) *tar.Header {
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	switch {
	case link != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, link
	case info.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
	default:
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
	}
	return header
}

// AddToTar writes a regular file's header and all of its content.
func AddToTar(archive *tar.Writer, header *tar.Header, content io.Reader) error {
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	copied, err := io.Copy(archive, content)
	if errors.Is(err, tar.ErrWriteTooLong) || err == nil && copied < header.Size {
		return ErrResized
	}
	return err
}
