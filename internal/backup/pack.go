package backup

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// caches are the folders in an agent's home that its tools fill again by themselves.
var caches = []string{".cache", ".npm", "go/pkg", ".local/share/pnpm/store", ".yarn/berry/cache", ".cargo/registry"}

var errProfileLink = errors.New("links in profiles.d are not backed up")

// A packer adds trees that change meanwhile, perhaps on purpose. Its methods fail only when the
// archive does: what cannot be read goes into the report.
type packer struct {
	archive *tar.Writer
	report  Report
}

func isUnwanted(name string) bool {
	top, rest, _ := strings.Cut(name, "/")
	if top == profilesFolder {
		return path.Base(name) == ".env"
	}
	_, rest, _ = strings.Cut(rest, "/")
	inHome, found := strings.CutPrefix(rest, ".disclaw/home/")
	return found && slices.Contains(caches, inHome)
}

// add stores the entry base of parent, and all below it, as name.
func (p *packer) add(ctx context.Context, parent *os.Root, base, name string, used *tally) error {
	if err := ctx.Err(); err != nil || isUnwanted(name) {
		return err
	}
	found, err := openSteadily(parent, base)
	defer found.close()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil // gone since it was listed
	case err != nil:
		p.report.miss(name, err)
		return nil
	case found.link != "" && strings.HasPrefix(name, profilesFolder):
		p.report.miss(name, errProfileLink)
		return nil
	case found.link == "" && found.file == nil:
		return nil // a pipe, a socket or a device
	}
	header := headerOf(name, found.info, found.link)
	if err := used.add(name, header.Size); err != nil {
		p.report.miss(name, err)
		return nil
	}
	if err := p.archive.WriteHeader(header); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return p.addEntries(ctx, found, name, used)
	case tar.TypeReg:
		return p.addContent(ctx, found.file, header)
	}
	return nil
}

func (p *packer) addEntries(ctx context.Context, found entry, name string, used *tally) error {
	for {
		bases, err := found.file.Readdirnames(1000)
		for _, base := range bases {
			if err := p.add(ctx, found.folder, base, name+"/"+base, used); err != nil {
				return err
			}
		}
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			p.report.miss(name, err)
			return nil
		case used.entries >= maxTreeEntries:
			p.report.miss(name, errTooLarge)
			return nil
		}
	}
}

// addContent writes exactly the size in the header, however long the file is by now.
func (p *packer) addContent(ctx context.Context, file io.Reader, header *tar.Header) error {
	source := &padded{file: file}
	if _, err := io.CopyN(p.archive, interruptible{ctx, source}, header.Size); err != nil {
		return err
	}
	if errors.Is(source.ended, io.EOF) {
		p.report.note("%.200q shrank while it was read, so its copy ends in zeros.", header.Name)
	} else if source.ended != nil {
		p.report.miss(header.Name, source.ended)
	}
	return nil
}

// padded goes on with zeros where its file ends or fails.
type padded struct {
	file  io.Reader
	ended error
}

func (r *padded) Read(data []byte) (n int, _ error) {
	if r.ended == nil {
		n, r.ended = r.file.Read(data)
		return n, nil
	}
	clear(data)
	return len(data), nil
}

func headerOf(name string, info fs.FileInfo, link string) *tar.Header {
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
