package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/workspace"
)

// A reader goes through an archive that anyone may have made, and passes on only the entries
// that a backup could hold.
type reader struct {
	*tar.Reader
	manifest manifest
	unzipped io.Reader
	// folders are the names of those that lead to the latest entry.
	folders []string
	// top names the tree of the latest entry, or that entry if it stands alone.
	top  string
	tree treeSize
	seen map[string]bool
}

func newReader(ctx context.Context, file io.ReadSeeker) (*reader, error) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(file, 1<<20))
	if err != nil {
		return nil, damaged(err)
	}
	r := &reader{unzipped: contextReader{ctx, unzipped}, seen: map[string]bool{}}
	r.Reader = tar.NewReader(r.unzipped)
	if header, err := r.Next(); err != nil || header.Name != manifestFile {
		return nil, damaged(errors.Join(errors.New("it does not begin with a manifest"), err))
	}
	// A newer manifest may have other types, and its format is read all the same.
	err = json.NewDecoder(io.LimitReader(r, maxSmallFile)).Decode(&r.manifest)
	switch m := r.manifest; {
	case m.Format > format:
		return nil, fmt.Errorf("the backup has format %d and this DisClaw reads up to %d; upgrade DisClaw", m.Format, format)
	case err != nil:
		return nil, damaged(err)
	case m.Format < 1 || slices.ContainsFunc(m.Agents, func(name string) bool { return !workspace.ValidName(name) }):
		return nil, damaged(errors.New("its manifest is not valid"))
	}
	return r, nil
}

func damaged(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("the file is damaged or is no DisClaw backup (%w); copy it again, or use another", err)
}

// each visits the entries, and succeeds only if the archive is whole to its last byte. An entry
// with a depth of 0 stands alone or tops a tree; any other is in the latest folder one level up.
func (r *reader) each(visit func(header *tar.Header, depth int) error) error {
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return r.checkEnd()
		} else if err != nil {
			return damaged(err)
		}
		header.Name = strings.TrimSuffix(header.Name, "/")
		depth, err := r.checkEntry(header)
		if err != nil {
			return damaged(fmt.Errorf("%.200q: %w", header.Name, err))
		}
		if header.Typeflag == tar.TypeDir {
			r.folders = append(r.folders, header.Name)
		}
		if err := visit(header, depth); err != nil {
			return err
		}
	}
}

func (r *reader) checkEntry(header *tar.Header) (depth int, err error) {
	name, kind := header.Name, header.Typeflag
	slash := strings.LastIndex(name, "/")
	parent, base := name[:max(slash, 0)], name[slash+1:]
	depth = slices.Index(r.folders, parent) + 1
	r.folders = r.folders[:depth]
	if depth == 0 {
		isTop := kind == tar.TypeReg && (name == databaseFile || name == settingsFile && header.Size <= maxSmallFile) ||
			kind == tar.TypeDir && (name == profilesFolder || parent == workspacesFolder && slices.Contains(r.manifest.Agents, base) ||
				parent == checkpointsFolder && isAgentID(base))
		if !isTop || r.seen[name] {
			return 0, errors.New("a backup has no such entry")
		}
		r.seen[name], r.top, r.tree = true, name, treeSize{}
	}
	// A link among the profiles would be followed, and could hand .env to an agent.
	isLink := kind == tar.TypeSymlink && strings.HasPrefix(name, workspacesFolder)
	if base == "" || base == "." || base == ".." || header.Size < 0 || kind != tar.TypeReg && kind != tar.TypeDir && !isLink {
		return 0, errors.New("a backup has no such entry")
	}
	return depth, r.tree.add(name, header.Size)
}

// checkEnd reads on to the checksum.
func (r *reader) checkEnd() error {
	if _, err := io.CopyN(io.Discard, r.unzipped, maxSmallFile); err == nil {
		return damaged(errors.New("it goes on after its end"))
	} else if !errors.Is(err, io.EOF) {
		return damaged(err)
	}
	if !r.seen[databaseFile] {
		return damaged(errors.New("it holds no database"))
	}
	return nil
}
