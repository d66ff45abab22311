package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/store"
)

// Options say how a backup is made.
type Options struct {
	// Version is DisClaw's, for the manifest.
	Version   string
	Overwrite bool
}

// Create writes an installation, which may be running, to a file. The file appears whole or not
// at all, and only its folder's owner can read it.
func Create(ctx context.Context, in Installation, file string, opts Options) (report Report, err error) {
	if _, err := os.Stat(in.database()); errors.Is(err, fs.ErrNotExist) {
		return report, fmt.Errorf("there is no database at %s; run this where `disclaw serve` runs, with the same DISCLAW_HOME "+
			"(under Compose: docker compose exec disclaw disclaw backup FILE)", in.database())
	}
	if err := errors.Join(checkUnseen(in, file), checkFree(file, opts.Overwrite)); err != nil {
		return report, err
	}
	folder, err := os.OpenRoot(filepath.Dir(file))
	if err != nil {
		return report, fmt.Errorf("name a file in a folder that exists: %w", err)
	}
	defer folder.Close()
	owner, err := folder.Stat(".")
	if err != nil {
		return report, err
	}
	draft := filepath.Base(file) + ".unfinished-" + rand.Text()[:8]
	out, err := folder.OpenFile(draft, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return report, fmt.Errorf("name a file in a folder that you can write: %w", err)
	}
	defer func() { _ = folder.Remove(draft) }()
	report, err = writeArchive(ctx, in, out, opts.Version)
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return report, fmt.Errorf("no backup was written: %w", err)
	}
	// Under Compose we are root, and the person outside is not. Many a network drive refuses this.
	_ = workspace.MatchOwner(folder, draft, owner)
	if err := checkFree(file, opts.Overwrite); err != nil { // much time may have passed
		return report, err
	}
	if err := folder.Rename(draft, filepath.Base(file)); err != nil {
		return report, err
	}
	return report, disk.SyncFolder(folder)
}

func checkFree(file string, overwrite bool) error {
	switch info, err := os.Lstat(file); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file; name one, such as backup.tar.gz", file)
	case !overwrite:
		return fmt.Errorf("%s exists; choose another name, or add --force to replace it", file)
	}
	return nil
}

// checkUnseen refuses a place where an agent could read the backup, or the backup would hold itself.
func checkUnseen(in Installation, file string) error {
	folder, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return err
	}
	for _, tree := range []string{in.Workspaces, filepath.Join(in.Settings, profilesFolder)} {
		if below, err := filepath.Rel(resolved(tree), resolved(folder)); err == nil && filepath.IsLocal(below) {
			return fmt.Errorf("a backup holds every conversation, and agents get files from %s; name a file outside it", tree)
		}
	}
	return nil
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// writeArchive takes the database first, so that every session in it has its transcript.
func writeArchive(ctx context.Context, in Installation, out io.Writer, version string) (Report, error) {
	created, snapshot := time.Now(), in.database()+"-snapshot-"+rand.Text()[:8]
	defer os.Remove(snapshot)
	agents, err := store.Snapshot(ctx, in.database(), snapshot)
	if err != nil {
		return Report{}, fmt.Errorf("copy the database: %w", err)
	}
	described, err := json.Marshal(manifest{Format: format, Version: version, Created: created, Agents: agents})
	if err != nil {
		return Report{}, err
	}
	buffered := bufio.NewWriterSize(out, 1<<20)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // the level is valid
	p := &packer{archive: tar.NewWriter(zipped), report: Report{Created: created, Agents: len(agents)}}
	for _, step := range []func() error{
		func() error { return p.addData(manifestFile, described) },
		func() error { return p.addSnapshot(ctx, snapshot) },
		func() error { return p.addSettings(ctx, in.Settings) },
		func() error { return p.addWorkspaces(ctx, in.Workspaces, agents) },
		p.archive.Close, zipped.Close, buffered.Flush,
	} {
		if err := step(); err != nil {
			return p.report, err
		}
	}
	return p.report, nil
}

func (p *packer) addData(name string, data []byte) error {
	if len(data) > maxSmallFile {
		return fmt.Errorf("%s is larger than 1 MiB", name)
	}
	if err := p.archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(data)), ModTime: p.report.Created}); err != nil {
		return err
	}
	_, err := p.archive.Write(data)
	return err
}

func (p *packer) addSnapshot(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_ = os.Remove(path) // Where an open file can go, not even a kill leaves it behind from here on.
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := p.archive.WriteHeader(headerOf(databaseFile, info, "")); err != nil {
		return err
	}
	_, err = io.Copy(p.archive, interruptible{ctx, file})
	return err
}

// addSettings follows the two names if they are links, since they are the operator's.
func (p *packer) addSettings(ctx context.Context, folder string) error {
	settings, err := os.ReadFile(filepath.Join(folder, settingsFile))
	if err == nil {
		err = p.addData(settingsFile, settings)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	profiles, err := os.OpenRoot(filepath.Join(folder, profilesFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer profiles.Close()
	return p.add(ctx, profiles, ".", profilesFolder, new(tally))
}

func (p *packer) addWorkspaces(ctx context.Context, folder string, agents []string) error {
	if len(agents) == 0 {
		return nil
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return fmt.Errorf("open the workspaces: %w", err)
	}
	defer root.Close()
	for _, agent := range agents {
		name := workspacesFolder + "/" + agent
		if info, err := root.Lstat(agent); err != nil || !info.IsDir() {
			p.report.miss(name, errors.New("the agent has no such folder"))
		} else if err := p.add(ctx, root, agent, name, new(tally)); err != nil {
			return err
		}
	}
	return nil
}
