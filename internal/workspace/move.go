package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// The limits of a move. Larger files count as different without being read.
const (
	maxMoved    = 100_000
	maxCompared = 16 << 20
)

// A Move says what became of the entries of a folder. Paths are relative to that folder.
type Move struct {
	// Moved are now in the workspace's top folder. Taken have a name that something else has there.
	Moved, Taken []string
}

// MoveToTop moves what a folder holds to the same paths in the workspace's top folder, and joins folders of one name. It
// overwrites nothing: if a name is taken, nothing moves. What is at or above one of the held paths stays. It can be repeated.
func (r *Root) MoveToTop(ctx context.Context, agent, folder string, held []string) (move Move, err error) {
	var copies []string
	err = r.inFolder(agent, ".", func(top *os.Root) error {
		seen := 0
		err := walker{visit: func(_ *os.Root, from string, info fs.FileInfo) (bool, error) {
			if seen++; seen > maxMoved {
				return false, ErrTooManyFiles
			}
			name := strings.TrimPrefix(from, folder+"/")
			// The disk may not tell upper case from lower.
			isHeld := slices.ContainsFunc(held, func(h string) bool { return strings.EqualFold(h, name) })
			isAbove := slices.ContainsFunc(held, func(h string) bool { return strings.HasPrefix(strings.ToLower(h), strings.ToLower(name)+"/") })
			switch there, err := top.Lstat(name); {
			case isHeld:
			case err == nil && there.IsDir() && info.IsDir():
				return true, nil
			case isAbove:
			case errors.Is(err, fs.ErrNotExist):
				move.Moved = append(move.Moved, name)
			case err != nil:
				return false, err
			case r.areSame(agent, from, name):
				copies = append(copies, from)
			default:
				move.Taken = append(move.Taken, name)
			}
			return false, nil
		}}.walkBelow(ctx, top, folder, folder)
		if err != nil || len(move.Taken) > 0 {
			move.Moved = nil
			return err
		}
		for _, name := range move.Moved {
			err = errors.Join(err, top.Rename(path.Join(folder, name), name))
		}
		for _, name := range copies {
			err = errors.Join(err, top.Remove(name))
		}
		return err
	})
	slices.Sort(move.Moved)
	slices.Sort(move.Taken)
	return move, wrap(err, "move the files of %q in workspace %s", folder, agent)
}

func (r *Root) areSame(agent, one, other string) bool {
	a, err := r.ReadFile(agent, one, maxCompared)
	b, otherErr := r.ReadFile(agent, other, maxCompared)
	return err == nil && otherErr == nil && bytes.Equal(a, b)
}
