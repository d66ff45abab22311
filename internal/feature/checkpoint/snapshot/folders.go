package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// foldersAhead is how many subfolders of one folder are listed at once.
const foldersAhead = 4

var errTooManyEntries = fmt.Errorf("%w: it has over %d files and folders", ErrTooLarge, maxEntries)

// readFolder does not follow links, and sorts by name. It may be called concurrently.
func (s *scan) readFolder(ctx context.Context, dir *os.Root) (infos []fs.FileInfo, err error) {
	in, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer in.Close()
	for {
		batch, err := in.Readdir(1024)
		if errors.Is(err, io.EOF) {
			slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
			return infos, nil
		}
		if infos = append(infos, batch...); s.entries.Add(int64(len(batch))) > maxEntries {
			return nil, errTooManyEntries
		}
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
	}
}

// A listedFolder is open unless err is set.
type listedFolder struct {
	dir   *os.Root
	infos []fs.FileInfo
	err   error
}

func (s *scan) listFolder(ctx context.Context, parent *os.Root, name string) (f listedFolder) {
	if f.dir, f.err = openFolder(parent, name); f.err == nil {
		if f.infos, f.err = s.readFolder(ctx, f.dir); f.err != nil {
			_ = f.dir.Close()
		}
	}
	return f
}

// listAhead lists folders concurrently, since most of a snapshot's time goes to that. next returns them in
// order, so the result does not depend on timing. done closes those that were not asked for.
func (s *scan) listAhead(ctx context.Context, parent *os.Root, names []string) (next func() listedFolder, done func()) {
	var started []chan listedFolder
	next = func() listedFolder {
		for ; len(names) > 0 && len(started) < foldersAhead; names = names[1:] {
			result, name := make(chan listedFolder, 1), names[0]
			started = append(started, result)
			go func() { result <- s.listFolder(ctx, parent, name) }()
		}
		first := started[0]
		started = started[1:]
		return <-first
	}
	return next, func() {
		for _, result := range started {
			if f := <-result; f.err == nil {
				_ = f.dir.Close()
			}
		}
	}
}
