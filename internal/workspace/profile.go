package workspace

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A SyncResult names the files for which a profile had something new.
type SyncResult struct {
	// Changed were written or removed.
	Changed []string
	// Edited were left as they are, because someone has edited or deleted them.
	Edited []string
}

// SyncProfile brings a workspace's profile files in line with an agent and its profile, whichever of them
// has changed. Each file is replaced whole, so a run may be at work meanwhile. What a failure or a
// crash leaves undone, the next call does. With nothing new, it reads only the manifest.
func (r *Root) SyncProfile(agent store.Agent, profile *profiles.Profile) (SyncResult, error) {
	files, err := profileFiles(agent, profile)
	if err != nil {
		return SyncResult{}, err
	}
	f := profileSync{root: r, agent: agent.Name, known: r.readManifest(agent.Name), next: manifestOf(files)}
	if maps.Equal(f.known, f.next) {
		return SyncResult{}, nil
	}
	// First, since a new file may need the name of an old one or its folder.
	f.removeDropped()
	due := f.plan(files)
	// The manifest is saved before the files, so that after a crash it knows both of their versions.
	if err = f.save(); err == nil {
		f.replace(due)
		err = f.save()
	}
	return f.SyncResult, wrap(errors.Join(append(f.failures, err)...), "update the profile files of %s", agent.Name)
}

// A profileSync holds the state of one SyncProfile.
type profileSync struct {
	SyncResult
	root  *Root
	agent string
	// known is the manifest as it is stored, and next as it should be.
	known, next manifest
	failures    []error
}

func (f *profileSync) removeDropped() {
	for _, name := range slices.Sorted(maps.Keys(f.known)) {
		if _, stays := f.next[name]; stays {
			continue
		}
		switch now := f.root.digestAt(f.agent, name); {
		case now == absent:
		case !f.known[name].isUnedited(now):
			f.Edited = append(f.Edited, name)
		case !f.note(name, f.root.removeWithEmptyFolder(f.agent, name)):
			f.next[name] = f.known[name]
		}
	}
}

// plan returns the files that are out of date and unedited.
func (f *profileSync) plan(files []profiles.File) (due []profiles.File) {
	for _, file := range files {
		known, next := f.known[file.Path], f.next[file.Path]
		if known == next {
			continue
		}
		switch now := f.root.digestAt(f.agent, file.Path); {
		case now == next.Offered:
		case known.isUnedited(now):
			next.Written, due = now, append(due, file)
		default:
			if next.Written = known.Written; known.Offered != next.Offered {
				f.Edited = append(f.Edited, file.Path)
			}
		}
		f.next[file.Path] = next
	}
	return due
}

func (f *profileSync) replace(due []profiles.File) {
	for _, file := range due {
		next := f.next[file.Path]
		if f.root.digestAt(f.agent, file.Path) != next.Written { // while other files were synced
			f.Edited = append(f.Edited, file.Path)
		} else if f.note(file.Path, f.root.put(f.agent, file)) {
			f.next[file.Path] = manifestEntry{next.Offered, next.Offered}
		}
	}
}

// note records how a change went.
func (f *profileSync) note(name string, err error) (changed bool) {
	if err != nil {
		f.failures = append(f.failures, err)
		return false
	}
	f.Changed = append(f.Changed, name)
	return true
}

func (f *profileSync) save() error {
	if maps.Equal(f.known, f.next) {
		return nil
	}
	f.known = maps.Clone(f.next)
	return f.root.writeManifest(f.agent, f.next)
}

// put writes a file, and the folders above it.
func (r *Root) put(agent string, file profiles.File) error {
	steps := strings.Split(file.Path, "/")
	for depth := 1; depth < len(steps); depth++ {
		if err := r.inParent(agent, path.Join(steps[:depth]...), makeFolder); err != nil {
			return fmt.Errorf("make the folder of %q: %w", file.Path, err)
		}
	}
	return r.WriteFile(agent, file.Path, file.Data)
}

func (r *Root) removeWithEmptyFolder(agent, name string) error {
	err := r.ownWrite(agent, name, Node{}, func() error { return r.RemoveFile(agent, name) })
	_ = r.RemoveFile(agent, path.Dir(name)) // fails while it holds anything else
	return err
}

// RenderSettings writes the profile's settings in .claude/ anew. What someone else has put in
// their place is moved aside, and is returned even with an error.
func (r *Root) RenderSettings(agent store.Agent, profile *profiles.Profile) (moved []Moved, err error) {
	files, err := profile.Settings()
	if err != nil {
		return nil, err
	}
	err = r.inFolder(agent.Name, ".claude", func(*os.Root) error { return nil })
	if isAny(err, ErrLink, ErrNotFolder) {
		if moved, err = r.MoveAsideTrusted(agent.Name, ".claude"); err != nil {
			return nil, err
		}
	}
	known := r.readManifest(agent.Name)
	for _, file := range files {
		now := r.digestAt(agent.Name, file.Path)
		if now != absent && now != digestOf(file.Data) && !known[file.Path].isUnedited(now) {
			edited, err := r.MoveAsideTrusted(agent.Name, file.Path)
			if err != nil {
				return moved, err
			}
			moved = append(moved, edited...)
		}
		if err := r.put(agent.Name, file); err != nil {
			return moved, fmt.Errorf("write the settings of workspace %s: %w", agent.Name, err)
		}
	}
	return moved, nil
}
