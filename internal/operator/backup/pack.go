package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/store"
)

// caches are the folders in an agent's home that its tools fill again by themselves.
var caches = []string{".cache", ".npm", "go/pkg", ".local/share/pnpm/store", ".yarn/berry/cache", ".cargo/registry"}

var errProfileLink = errors.New("links in profiles.d are not backed up")

// A packer adds trees that may change meanwhile, even maliciously. Its methods fail only when the
// archive does: what cannot be read goes into the report.
type packer struct {
	archive *tar.Writer
	report  Report
	// sum covers all that has gone into the archive.
	sum hash.Hash32
	// Without a spool, a file that ends early fails the archive with errChanged.
	spool *spool
}

func newPacker(out io.Writer) *packer {
	sum := crc32.NewIEEE()
	return &packer{archive: tar.NewWriter(io.MultiWriter(out, sum)), sum: sum}
}

// A tree is the folder base in parent, and has a name in the archive.
type tree struct {
	parent, base, name string
	optional           bool
}

func (in Installation) treesOf(agent store.Activity) []tree {
	id := strconv.FormatInt(agent.ID, 10)
	return []tree{
		{parent: in.Workspaces, base: agent.Name, name: workspacesFolder + "/" + agent.Name},
		{parent: in.checkpoints(), base: id, name: checkpointsFolder + "/" + id, optional: true},
	}
}

func (p *packer) addTrees(ctx context.Context, trees []tree) error {
	for _, t := range trees {
		if err := p.addTree(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) addTree(ctx context.Context, t tree) error {
	parent, err := os.OpenRoot(t.parent)
	if t.optional && errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer parent.Close()
	if info, err := parent.Lstat(t.base); err == nil && info.IsDir() || errors.Is(err, fs.ErrPermission) {
		return p.add(ctx, parent, t.base, t.name, new(treeSize))
	} else if !t.optional {
		p.report.miss(t.name, errors.New("the agent has no such folder"))
	}
	return nil
}

func isExcluded(name string) bool {
	top, rest, _ := strings.Cut(name, "/")
	if top == profilesFolder {
		return path.Base(name) == ".env"
	}
	_, rest, _ = strings.Cut(rest, "/")
	inHome, found := strings.CutPrefix(rest, ".disclaw/home/")
	return found && slices.Contains(caches, inHome)
}

// add stores the entry base of parent, and all below it, as name.
func (p *packer) add(ctx context.Context, parent *os.Root, base, name string, used *treeSize) error {
	if err := ctx.Err(); err != nil || isExcluded(name) {
		return err
	}
	found, err := openWithRetry(ctx, parent, base)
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
	header := disk.TarHeader(name, found.info, found.link)
	for mode, bit := range folderBits {
		if found.info.IsDir() && found.info.Mode()&mode != 0 {
			header.Mode |= bit
		}
	}
	if err := used.add(name, header.Size); err != nil {
		p.report.miss(name, err)
		return nil
	}
	if header.Typeflag == tar.TypeReg {
		return p.addFile(ctx, header, found.file)
	}
	if err := p.archive.WriteHeader(header); err != nil || header.Typeflag != tar.TypeDir {
		return err
	}
	return p.addEntries(ctx, found, name, used)
}

func (p *packer) addEntries(ctx context.Context, found entry, name string, used *treeSize) error {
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

// addFile stores only bytes that it has read, and no more than the header says.
func (p *packer) addFile(ctx context.Context, header *tar.Header, file io.Reader) error {
	source := &eofOnErrorReader{file: file}
	content := io.Reader(contextReader{ctx, source})
	if p.spool != nil {
		spooled, err := p.spool.fill(content, header.Size)
		if err != nil {
			return err
		} else if source.failure != nil {
			p.report.miss(header.Name, source.failure)
			return nil
		}
		content, header.Size = spooled, spooled.Size()
	}
	err := disk.AddToTar(p.archive, header, io.LimitReader(content, header.Size))
	if errors.Is(err, disk.ErrResized) {
		return fmt.Errorf("%.200q: %w", header.Name, errChanged)
	}
	return err
}

// An eofOnErrorReader ends where its file fails, so that an error from a copy always comes from the archive.
type eofOnErrorReader struct {
	file    io.Reader
	failure error
}

func (r *eofOnErrorReader) Read(data []byte) (int, error) {
	n, err := r.file.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		r.failure, err = err, io.EOF
	}
	return n, err
}
