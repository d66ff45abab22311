package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// Create makes the whole folder or none of it. A taken name gives fs.ErrExist.
func (r *Root) Create(agent store.Agent, profile *profiles.Profile) error {
	return r.CreateWith(agent, profile, nil)
}

// CreateWith is Create, and unless fill is nil it lets that fill the folder of the agent's Project.
func (r *Root) CreateWith(agent store.Agent, profile *profiles.Profile, fill func(project *os.Root) error) error {
	files, err := startingFiles(agent, profile)
	if err != nil {
		return err
	}
	return r.inRoot(agent.Name, func(root *os.Root, owner fs.FileInfo) error {
		if _, err := root.Lstat(agent.Name); err == nil {
			return wrap(fs.ErrExist, "create workspace %s", agent.Name)
		}
		draft := unfinished + rand.Text() // which no agent can reach
		err := withinNew(root, draft, func(folder *os.Root) error {
			err := folder.Mkdir(Inbox, 0o755)
			for i := 0; i < len(files) && err == nil; i++ {
				err = write(folder, files[i])
			}
			if err == nil && fill != nil {
				err = withinNew(folder, agent.Project, fill)
			}
			return err
		})
		if err == nil {
			err = matchOwners(root, draft, owner)
		}
		if err == nil && fill != nil {
			err = within(root, draft, disk.SyncTree)
		}
		if err == nil {
			err = root.Rename(draft, agent.Name)
		}
		if err != nil {
			return wrap(errors.Join(err, RemoveTree(root, draft)), "create workspace %s", agent.Name)
		}
		return disk.SyncFolder(root) // before the database says that the agent is ready
	})
}

func withinNew(parent *os.Root, name string, use func(folder *os.Root) error) error {
	if err := parent.Mkdir(name, 0o755); err != nil {
		return err
	}
	return within(parent, name, use)
}

func profileFiles(agent store.Agent, profile *profiles.Profile) ([]profiles.File, error) {
	return profile.Files(profiles.Identity{
		Name: agent.Name, DisplayName: agent.DisplayName, Role: agent.Role, Folder: cmp.Or(agent.Project, profiles.RepositoryFolder(agent.Repository)),
	})
}

func startingFiles(agent store.Agent, profile *profiles.Profile) ([]profiles.File, error) {
	files, err := profileFiles(agent, profile)
	if err != nil {
		return nil, err
	}
	agent.Profile = profile.Name
	record, recordErr := renderRecord(agent, nil)
	listed, manifestErr := json.Marshal(manifestOf(files))
	return append(files, profiles.File{Path: recordFile, Data: record}, profiles.File{Path: ManifestFile, Data: listed}), errors.Join(recordErr, manifestErr)
}

// write syncs, so that a power cut after the rename cannot leave an empty CLAUDE.md.
func write(folder *os.Root, file profiles.File) error {
	if err := folder.MkdirAll(path.Dir(file.Path), 0o755); err != nil {
		return err
	}
	return disk.WriteNew(folder, file.Path, 0o644, bytes.NewReader(file.Data))
}

// matchOwners is MatchOwner for an entry and all below it.
func matchOwners(root *os.Root, name string, owner fs.FileInfo) error {
	return walker{visit: func(parent *os.Root, _ string, info fs.FileInfo) (bool, error) {
		return info.IsDir(), MatchOwner(parent, info.Name(), owner)
	}}.walk(context.Background(), root, ".", name)
}
