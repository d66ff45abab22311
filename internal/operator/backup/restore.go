package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/store"
)

// Restore puts a backup into an installation that has no agents. It reads the file whole before
// it changes anything, and the database goes in last: until then, it can simply be run again.
func Restore(ctx context.Context, in Installation, file string) (report Report, err error) {
	archive, err := os.Open(file)
	if err != nil {
		return report, err
	}
	defer archive.Close()
	sizes, err := measure(ctx, archive)
	if err != nil {
		return report, err
	}
	r := restorer{in: in}
	if r.database, err = store.BeginRestore(ctx, in.database()); err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, r.database.Close()) }()
	if r.workspaces, err = newStage(in.Workspaces, workspacesStage); err != nil {
		return report, fmt.Errorf("write in the workspaces folder: %w", err)
	}
	defer func() { err = errors.Join(err, r.workspaces.close()) }()
	if r.settings, err = newStage(in.Settings, settingsStage); err != nil {
		return report, fmt.Errorf("write in the settings' folder: %w", err)
	}
	defer func() { err = errors.Join(err, r.settings.close()) }()
	if r.checkpoints, err = newStage(in.checkpoints(), checkpointsStage); err != nil {
		return report, fmt.Errorf("write in DISCLAW_HOME: %w", err)
	}
	defer func() { err = errors.Join(err, r.checkpoints.close()) }()

	if err := errors.Join(checkFreeSpace(in.Home, sizes.home), checkFreeSpace(in.Workspaces, sizes.rest)); err != nil {
		return report, err
	}
	if err := r.unpack(ctx, archive); err != nil {
		return report, err
	}
	err = r.commit()
	return r.report, err
}

type sizes struct{ home, rest int64 }

// measure checks a whole archive, and returns the disk space that it needs.
func measure(ctx context.Context, archive io.ReadSeeker) (sum sizes, err error) {
	const block = 4096 // the least that an entry takes
	from, err := newReader(ctx, archive)
	if err != nil {
		return sum, err
	}
	err = from.each(func(header *tar.Header, _ int) error {
		if header.Name == databaseFile || strings.HasPrefix(header.Name, checkpointsFolder) {
			sum.home += max(header.Size, block)
		} else {
			sum.rest += max(header.Size, block)
		}
		return nil
	})
	return sum, err
}

func checkFreeSpace(folder string, needed int64) error {
	if free, err := disk.Free(folder); err == nil && free < needed {
		return fmt.Errorf("the backup needs %d MiB in %s, and %d MiB are free; make room, or choose another folder", needed>>20+1, folder, free>>20)
	}
	return nil
}

type restorer struct {
	in                                Installation
	database                          *store.Restoration
	workspaces, settings, checkpoints *stage
	report                            Report
}

func (r *restorer) unpack(ctx context.Context, archive io.ReadSeeker) error {
	from, err := newReader(ctx, archive)
	if err != nil {
		return err
	}
	agents := from.manifest.Agents
	for _, name := range agents {
		if exists(r.workspaces.target, name) {
			return fmt.Errorf("%q exists, and is not overwritten; move the folders that are named like the backup's agents (%.500q) elsewhere, "+
				"or set DISCLAW_WORKSPACES to another folder", filepath.Join(r.in.Workspaces, name), strings.Join(agents, ", "))
		}
	}
	r.report = Report{Created: from.manifest.Created, Agents: len(agents)}
	trees := unpacker{report: &r.report}
	err = from.each(func(header *tar.Header, depth int) error {
		switch top, _, _ := strings.Cut(header.Name, "/"); top {
		case databaseFile:
			// An agent that the manifest hid would get whatever folder has its name here.
			stored, err := r.database.Stage(ctx, from)
			if err == nil && !slices.Equal(stored, agents) {
				err = damaged(errors.New("its database and its manifest name different agents"))
			}
			return err
		case settingsFile:
			text, err := io.ReadAll(from)
			if err != nil {
				return err
			}
			text = r.withoutRoot(text)
			header.Size = int64(len(text))
			return trees.add(r.settings, header, depth, bytes.NewReader(text))
		case checkpointsFolder:
			return trees.add(r.checkpoints, header, depth, from)
		case profilesFolder:
			return trees.add(r.settings, header, depth, from)
		}
		return trees.add(r.workspaces, header, depth, from)
	})
	return errors.Join(err, trees.closeFrom(0))
}

// withoutRoot drops workspaces_root from the settings, as it names a folder of the old machine.
func (r *restorer) withoutRoot(settings []byte) []byte {
	var document yaml.Node
	if yaml.Unmarshal(settings, &document) != nil || len(document.Content) == 0 {
		return settings
	}
	top := document.Content[0]
	for at := 0; top.Kind == yaml.MappingNode && at < len(top.Content); at += 2 {
		if top.Content[at].Value != "workspaces_root" {
			continue
		}
		top.Content = slices.Delete(top.Content, at, at+2)
		if shorter, err := yaml.Marshal(&document); err == nil {
			r.report.note("workspaces_root was taken out of the backup's %s. The workspaces are now in %s.", settingsFile, r.in.Workspaces)
			return shorter
		}
	}
	return settings
}

func (r *restorer) commit() error {
	if err := r.workspaces.moveToTarget(func(name string) string { return name }); err != nil {
		return err
	}
	if err := r.settings.moveToTarget(r.freeSettingsName); err != nil {
		return err
	}
	// The installation has no agents, so any checkpoints that it has belong to none.
	if err := r.checkpoints.moveToTarget(func(id string) string { _ = r.checkpoints.target.RemoveAll(id); return id }); err != nil {
		return err
	}
	home, err := os.OpenRoot(r.in.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	if err := r.database.Commit(); err != nil {
		return err
	}
	r.workspaces.keep()
	r.settings.keep()
	r.checkpoints.keep()
	return disk.SyncFolder(home)
}

// freeSettingsName finds a free name, so that this machine's own settings stay in force.
func (r *restorer) freeSettingsName(name string) string {
	free := name
	for n := 1; exists(r.settings.target, free); n++ {
		free = fmt.Sprintf("%s.restored-%d", name, n)
	}
	if free == name {
		r.report.note("Restored %s. Read it before you start: it decides what people and agents may do.", filepath.Join(r.in.Settings, name))
	} else {
		r.report.note("Kept your own %s. The backup's is beside it, as %s.", filepath.Join(r.in.Settings, name), free)
	}
	return free
}
