package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// SetAsideFolder holds what DisClaw had to move out of the way. Nothing in it expires.
const SetAsideFolder = ".disclaw-set-aside"

// A Moved is a file or folder that now lies in SetAsideFolder. Paths are relative to the workspace.
type Moved struct{ From, To string }

// MoveAside moves whatever has a name to SetAsideFolder. It returns nothing if nothing has.
func (r *Root) MoveAside(agent, name string) ([]Moved, error) {
	// The prefix also disarms special names such as CLAUDE.md.
	base := path.Base(name)
	to := path.Join(SetAsideFolder, strings.ToLower(rand.Text()[:8])+"-"+strings.ToValidUTF8(base[:min(len(base), 200)], "_"))
	var moved []Moved
	err := r.inUnlocked(agent, path.Dir(name), 0o700, func(parent *os.Root, _ fs.FileInfo) error {
		if _, err := parent.Lstat(base); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		unlock(parent, base, 0o700) // A read-only folder cannot be moved.
		return r.inUnlocked(agent, ".", 0o700, func(top *os.Root, owner fs.FileInfo) error {
			if err := ensureFolder(top, SetAsideFolder, owner); err != nil {
				return err
			}
			unlock(top, SetAsideFolder, 0o700)
			moved = []Moved{{name, to}}
			return within(top, SetAsideFolder, func(*os.Root) error { return top.Rename(name, to) })
		})
	})
	if err != nil {
		return nil, fmt.Errorf("move %q aside in workspace %s: %w", name, agent, err)
	}
	return moved, nil
}

// MoveAsideTrusted is MoveAside for a file that DisClaw is about to write, so that the Protector does not take the move for a turn's.
func (r *Root) MoveAsideTrusted(agent, name string) (moved []Moved, err error) {
	err = r.ownWrite(agent, name, Node{}, func() (err error) {
		moved, err = r.MoveAside(agent, name)
		return err
	})
	return moved, err
}
