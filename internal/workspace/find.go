package workspace

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
)

const maxFindEntries = 500_000

// FindNamed returns, in order, the paths below top whose last part is among names. It enters the folders that enter
// accepts, and also looks where a link leads elsewhere in the workspace. With an error it returns what it has found.
func (r *Root) FindNamed(ctx context.Context, agent, top string, names []string, enter func(folder string) bool) (found []string, err error) {
	tops, entries := []string{top}, 0
	isCovered := func(name string) bool {
		return slices.ContainsFunc(tops, func(top string) bool { return strings.HasPrefix(name+"/", top+"/") })
	}
	w := walker{visit: func(parent *os.Root, name string, info fs.FileInfo) (bool, error) {
		if entries++; entries > maxFindEntries || len(tops) > maxLinks || len(found) > MaxNodes || len(name) > maxNodePath {
			return false, ErrTooManyFiles
		}
		if slices.Contains(names, info.Name()) && isCovered(name) {
			found = append(found, name)
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			link, _ := readNode(parent, info, 0) // One that has gone leads nowhere.
			if target, inside := followLink(name, link); inside && !isCovered(target) {
				tops = append(tops, target)
			}
		}
		if !info.IsDir() || !enter(name) {
			return false, nil
		}
		unlock(parent, info.Name(), 0o500)
		return true, nil
	}}
	// Another turn may remove a folder meanwhile.
	w.skip = func(_ string, err error) bool { return isAny(err, fs.ErrNotExist) }
	err = r.inUnlocked(agent, ".", 0o500, func(folder *os.Root, _ fs.FileInfo) error {
		for i := 0; i < len(tops); i++ {
			if err := w.walk(ctx, folder, ".", tops[i]); err != nil {
				return err
			}
		}
		return nil
	})
	slices.Sort(found)
	return slices.Compact(found), wrap(err, "search %q in workspace %s", top, agent)
}
