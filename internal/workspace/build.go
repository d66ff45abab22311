package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"go.yaml.in/yaml/v3"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// record is agent.yaml.
type record struct {
	Name        string `yaml:"name"`
	DisplayName string `yaml:"display_name"`
	Role        string `yaml:"role"`
	ChannelID   string `yaml:"channel_id"`
	Profile     string `yaml:"profile"`
}

const recordHeader = "# A record for people to read. Editing it changes nothing; edit CLAUDE.md instead.\n"

func startingFiles(agent store.Agent, profile *profiles.Profile) ([]profiles.File, error) {
	files, err := profile.Files(profiles.Identity{
		Name: agent.Name, DisplayName: agent.DisplayName, Role: agent.Role, Folder: profiles.RepositoryFolder(agent.Repository),
	})
	if err != nil {
		return nil, err
	}
	data, err := yaml.Marshal(record{agent.Name, agent.DisplayName, agent.Role, agent.ChannelID, profile.Name})
	if err != nil {
		return nil, err
	}
	return append(files, profiles.File{Path: "agent.yaml", Data: append([]byte(recordHeader), data...)}), nil
}

// build fills a new folder, which no agent can reach yet, and gives it the root's owner.
func build(root *os.Root, name string, files []profiles.File) error {
	owner, err := root.Stat(".")
	if err != nil {
		return err
	}
	if err := root.Mkdir(name, 0o755); err != nil {
		return err
	}
	folder, err := root.OpenRoot(name)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := errors.Join(folder.Mkdir(".disclaw-inbox", 0o755), folder.Mkdir(".disclaw", 0o755)); err != nil {
		return err
	}
	for _, file := range files {
		if err := write(folder, file); err != nil {
			return err
		}
	}
	return fs.WalkDir(folder.FS(), ".", func(entry string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return matchOwner(folder, entry, owner)
	})
}

// write syncs, so that a power cut after the rename cannot leave an empty CLAUDE.md.
func write(folder *os.Root, file profiles.File) error {
	if err := folder.MkdirAll(path.Dir(file.Path), 0o755); err != nil {
		return err
	}
	out, err := folder.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Data)
	return errors.Join(err, out.Sync(), out.Close())
}
