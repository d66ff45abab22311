package workspace

import (
	"io/fs"
	"os"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// Free returns the bytes that are left on the workspaces' disk.
func (r *Root) Free() (int64, error) { return disk.Free(r.path) }

// CreateWith is Create for an agent with a Project, whose folder fill fills.
func (r *Root) CreateWith(agent store.Agent, profile *profiles.Profile, fill func(project *os.Root) error) error {
	return r.create(agent, profile, func(draft *os.Root) error {
		if err := draft.Mkdir(agent.Project, 0o755); err != nil {
			return err
		}
		if err := within(draft, agent.Project, fill); err != nil {
			return err
		}
		owner, err := draft.Stat(".")
		if err != nil {
			return err
		}
		if err := matchOwners(draft, agent.Project, owner); err != nil {
			return err
		}
		return disk.SyncTree(draft)
	})
}

// matchOwners is MatchOwner for an entry and all below it. Unlike fs.WalkDir, it takes names that are not UTF-8.
func matchOwners(parent *os.Root, name string, owner fs.FileInfo) error {
	info, err := parent.Lstat(name)
	if err == nil {
		err = MatchOwner(parent, name, owner)
	}
	if err != nil || !info.IsDir() {
		return err
	}
	return within(parent, name, func(folder *os.Root) error {
		entries, err := fs.ReadDir(folder.FS(), ".")
		for i := 0; i < len(entries) && err == nil; i++ {
			err = matchOwners(folder, entries[i].Name(), owner)
		}
		return err
	})
}
