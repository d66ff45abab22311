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
	"syscall"

	"go.yaml.in/yaml/v3"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/store"
)

// Restore puts a backup into an installation that has no agents. It reads the file whole before
// it changes anything, and the database goes in last: until then, it can simply be run again.
func Restore(ctx context.Context, in Installation, file string) (Report, error) {
	return (&restorer{in: in}).run(ctx, file)
}

// RestoreAgent is Restore for one of the backup's agents, and an installation that may have others. It leaves the settings alone.
func RestoreAgent(ctx context.Context, in Installation, file, name string) (Report, error) {
	if name == "" {
		return Report{}, errors.New("the agent's name is empty; give one, or leave out --agent to restore all")
	}
	return (&restorer{in: in, only: name}).run(ctx, file)
}

type restorer struct {
	in Installation
	// only is the agent to restore, or empty for the whole installation.
	only string
	// settingsAside is where the backup's settings go if their own folder is read-only.
	settingsAside                     string
	database                          *store.Restoration
	workspaces, settings, checkpoints *stage
	report                            Report
}

func (r *restorer) run(ctx context.Context, file string) (report Report, err error) {
	archive, err := os.Open(file)
	if err != nil {
		return report, err
	}
	defer archive.Close()
	sizes, err := measure(ctx, archive)
	if err != nil {
		return report, err
	}
	from, err := newReader(ctx, archive)
	if err != nil {
		return report, err
	}
	var present []string
	if r.only == "" {
		r.database, err = store.BeginRestore(ctx, r.in.database())
	} else if all := from.manifest.Agents; !slices.Contains(all, r.only) {
		err = fmt.Errorf("the backup has no agent named %q, but %.2000q; name one of those, or use a backup from before it was deleted", r.only, all)
	} else {
		r.database, present, err = store.BeginAgentRestore(ctx, r.in.database(), r.only)
	}
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, r.database.Close()) }()
	if r.workspaces, err = newStage(r.in.Workspaces, workspacesStage, present...); err != nil {
		return report, fmt.Errorf("write in the workspaces folder: %w", err)
	}
	defer func() { err = errors.Join(err, r.workspaces.close()) }()
	if r.settings, err = newStage(r.in.Settings, settingsStage); errors.Is(err, syscall.EROFS) { // as a ConfigMap is
		r.settingsAside = filepath.Join(r.in.Home, "restored-settings")
		r.settings, err = newStage(r.settingsAside, settingsStage)
	}
	if err != nil {
		return report, fmt.Errorf("write in the settings' folder: %w", err)
	}
	defer func() { err = errors.Join(err, r.settings.close()) }()
	if r.checkpoints, err = newStage(r.in.checkpoints(), checkpointsStage); err != nil {
		return report, fmt.Errorf("write in DISCLAW_HOME: %w", err)
	}
	defer func() { err = errors.Join(err, r.checkpoints.close()) }()

	if err := r.checkRoom(sizes); err != nil {
		return report, err
	}
	if err := r.unpack(ctx, from, sizes); err != nil {
		return report, err
	}
	err = r.commit()
	return r.report, err
}

// sizes has the disk space that each of an archive's trees and single files needs, by name.
type sizes map[string]int64

// measure checks a whole archive, and returns its sizes.
func measure(ctx context.Context, archive io.ReadSeeker) (sizes, error) {
	from, err := newReader(ctx, archive)
	if err != nil {
		return nil, err
	}
	sum, copier := sizes{}, new(sparseCopier)
	return sum, from.each(func(header *tar.Header, _ int) error {
		var used int64
		err := copier.copy(from, header.Size, func(data []byte, _ int64) (int, error) { used += int64(len(data)); return len(data), nil })
		sum[from.top] += max(used, blockSize)
		return err
	})
}

// wants reports whether a tree or single file is restored. It knows one agent's checkpoints once the database is staged.
func (r *restorer) wants(top string) bool {
	return r.only == "" || top == databaseFile || top == workspacesFolder+"/"+r.only ||
		top == fmt.Sprint(checkpointsFolder, "/", r.database.AgentID.InBackup)
}

func (r *restorer) checkRoom(all sizes) error {
	var home, rest int64
	for top, size := range all {
		switch {
		case !r.wants(top):
		case top == databaseFile || strings.HasPrefix(top, checkpointsFolder):
			home += size
		default:
			rest += size
		}
	}
	return errors.Join(checkFreeSpace(r.in.Home, home), checkFreeSpace(r.in.Workspaces, rest))
}

func checkFreeSpace(folder string, needed int64) error {
	if free, err := disk.Free(folder); err == nil && free < needed {
		return fmt.Errorf("the backup needs %d MiB in %s, and %d MiB are free; make room, or choose another folder", needed>>20+1, folder, free>>20)
	}
	return nil
}

func (r *restorer) unpack(ctx context.Context, from *reader, all sizes) error {
	agents := from.manifest.Agents
	if r.only != "" {
		agents = []string{r.only}
	}
	for _, name := range agents {
		if exists(r.workspaces.target, name) {
			return fmt.Errorf("%q exists, and is not overwritten; move the folders that are named like the backup's agents (%.500q) elsewhere, "+
				"or set DISCLAW_WORKSPACES to another folder", filepath.Join(r.in.Workspaces, name), strings.Join(agents, ", "))
		}
	}
	r.report = Report{Created: from.manifest.Created, Agents: len(agents)}
	trees := &unpacker{report: &r.report}
	err := from.each(func(header *tar.Header, depth int) error {
		if !r.wants(from.top) {
			return nil
		}
		switch kind, _, _ := strings.Cut(header.Name, "/"); kind {
		case databaseFile:
			stored, err := r.database.Stage(ctx, from)
			if err != nil {
				return err
			}
			// An agent that the manifest hid would get whatever folder has its name here.
			if !slices.Equal(stored, from.manifest.Agents) {
				return damaged(errors.New("its database and its manifest name different agents"))
			}
			delete(all, databaseFile)
			return r.checkRoom(all) // now with one agent's checkpoints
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
	if err := r.checkpoints.moveToTarget(r.freeCheckpointsName); err != nil {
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
	r.notePermitsLeftOut()
	return disk.SyncFolder(home)
}

func (r *restorer) notePermitsLeftOut() {
	var who []string
	for _, permit := range r.database.PermitsLeftOut {
		who = append(who, permit.Who)
	}
	if len(who) > 0 {
		r.report.note("Left out the access to %[1]s of the users and roles %.30[2]q, since it may have been revoked. "+
			"To give it again, use `/access grant agent:%[1]s` with the user or role.", r.only, who)
	}
}

// freeCheckpointsName returns the agent's id here. No agent has that yet, so any checkpoints under it belong to none.
func (r *restorer) freeCheckpointsName(id string) string {
	if r.only != "" {
		id = fmt.Sprint(r.database.AgentID.Here)
	}
	_ = r.checkpoints.target.RemoveAll(id)
	return id
}

// freeSettingsName finds a free name, so that this machine's own settings stay in force.
func (r *restorer) freeSettingsName(name string) string {
	free := name
	for n := 1; exists(r.settings.target, free); n++ {
		free = fmt.Sprintf("%s.restored-%d", name, n)
	}
	switch {
	case r.settingsAside != "":
		r.report.note("The backup's %s is not in force, since %s is read-only. It is saved as %s.", name, r.in.Settings, filepath.Join(r.settingsAside, free))
	case free == name:
		r.report.note("Restored %s. Read it before you start: it decides what people and agents may do.", filepath.Join(r.in.Settings, name))
	default:
		r.report.note("Kept your own %s. The backup's is beside it, as %s.", filepath.Join(r.in.Settings, name), free)
	}
	return free
}
