package workspace

import (
	"fmt"
	"os"
	"path"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// RenderSettings writes the profile's settings in .claude/ anew, whatever stands in their place.
func (r *Root) RenderSettings(agent store.Agent, profile *profiles.Profile) error {
	root, err := r.open(agent.Name)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := renderSettings(root, agent.Name, profile); err != nil {
		return fmt.Errorf("write the settings of workspace %s: %w", agent.Name, err)
	}
	return nil
}

func renderSettings(root *os.Root, name string, profile *profiles.Profile) error {
	files, err := profile.Settings()
	if err != nil {
		return err
	}
	owner, err := root.Stat(".")
	if err != nil {
		return err
	}
	folder, err := openFolder(root, name)
	if err != nil {
		return err
	}
	defer folder.Close()
	claude, err := ensureFolder(folder, ".claude", owner)
	if err != nil {
		return err
	}
	defer claude.Close()
	for _, file := range files {
		if err := replace(claude, path.Base(file.Path), file.Data, owner); err != nil {
			return err
		}
	}
	return nil
}
