package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// An Outfit is what a workspace's files are made from. Profile is nil if it no longer exists.
type Outfit struct {
	Agent   store.Agent
	Profile *profiles.Profile
}

func (o Outfit) files() (map[string][]byte, error) {
	byPath := map[string][]byte{}
	if o.Profile == nil {
		return byPath, nil
	}
	files, err := profileFiles(o.Agent, o.Profile)
	for _, file := range files {
		byPath[file.Path] = append([]byte{}, file.Data...) // never nil, which stands for no file
	}
	return byPath, err
}

// Refit brings a workspace from one outfit to another. The record and the settings are always
// written. Any other file is changed or removed only if it is as the old outfit made it; those
// that are not are returned. Each file is replaced whole, so a run may be at work meanwhile.
func (r *Root) Refit(from, to Outfit) (edited []string, err error) {
	old, oldErr := from.files()
	wanted, wantedErr := to.files()
	if err := errors.Join(oldErr, wantedErr, r.RenderSettings(to.Agent, to.Profile)); err != nil {
		return nil, err
	}
	all := maps.Clone(old)
	maps.Copy(all, wanted)
	name, failures := to.Agent.Name, []error{r.WriteRecord(to.Agent)}
	for _, file := range slices.Sorted(maps.Keys(all)) {
		before, after := old[file], wanted[file]
		now, err := r.ReadFile(name, file, int64(max(len(before), len(after))))
		missing := errors.Is(err, fs.ErrNotExist)
		switch {
		case bytes.Equal(before, after), missing && after == nil, err == nil && bytes.Equal(now, after):
		case !missing && (err != nil || !bytes.Equal(now, before)):
			edited = append(edited, file)
		case after == nil:
			failures = append(failures, r.removeWithEmptyFolder(name, file))
		default:
			failures = append(failures, r.makeFolders(name, path.Dir(file)), r.WriteFile(name, file, after))
		}
	}
	return edited, errors.Join(failures...)
}

func (r *Root) makeFolders(agent, name string) error {
	if name == "." {
		return nil
	}
	if err := r.makeFolders(agent, path.Dir(name)); err != nil {
		return err
	}
	return r.inParent(agent, name, func(parent *os.Root, base string, owner fs.FileInfo) error {
		if err := parent.Mkdir(base, 0o755); errors.Is(err, fs.ErrExist) {
			return nil
		} else if err != nil {
			return err
		}
		return MatchOwner(parent, base, owner)
	})
}

func (r *Root) removeWithEmptyFolder(agent, name string) error {
	remove := func(parent *os.Root, base string, _ fs.FileInfo) error { return parent.Remove(base) }
	err := r.inParent(agent, name, remove)
	_ = r.inParent(agent, path.Dir(name), remove) // fails while it holds anything else
	return err
}
