package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/feature/backuphold"
	"github.com/disclaw/disclaw/internal/workspace"
)

const (
	draftIDLength = 8
	maxDraftAge   = 24 * time.Hour
)

// Options say how a backup is made.
type Options struct {
	// Version is DisClaw's, for the manifest.
	Version   string
	Overwrite bool
	// MaxWait is how long an agent at work is waited for.
	MaxWait time.Duration
	// Progress is told what the backup is waiting for.
	Progress func(sentence string)
}

// Create writes an installation, which may be running, to a file with an absolute path. The file
// appears whole or not at all, and only its folder's owner can read it.
func Create(ctx context.Context, in Installation, file string, opts Options) (report Report, err error) {
	if _, err := os.Stat(in.database()); errors.Is(err, fs.ErrNotExist) {
		return report, fmt.Errorf("there is no database at %s; run this where `disclaw serve` runs, with the same DISCLAW_HOME "+
			"(under Compose: docker compose exec disclaw disclaw backup FILE; on Kubernetes: kubectl exec disclaw-0 -- disclaw backup /data/FILE)", in.database())
	}
	dir := filepath.Dir(file)
	if err := errors.Join(checkHiddenFromAgents(in, dir), thisMachine().checkDurable(in, dir), checkOverwrite(file, opts.Overwrite)); err != nil {
		return report, err
	}
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return report, fmt.Errorf("name a file in a folder that exists: %w", err)
	}
	defer folder.Close()
	owner, err := folder.Stat(".")
	if err != nil {
		return report, err
	}
	unfinished := filepath.Base(file) + backuphold.DraftInfix + rand.Text()[:draftIDLength]
	lease, err := takeLease(ctx, in.database(), filepath.Join(dir, unfinished), func() { opts.Progress("Waiting for another backup to finish.") })
	if err != nil {
		return report, err
	}
	defer lease.release()
	removeAbandonedDrafts(folder, filepath.Base(file))
	out, err := folder.OpenFile(unfinished, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return report, fmt.Errorf("name a file in a folder that you can write: %w", err)
	}
	c := copier{in: in, opts: opts, lease: lease, draft: &draft{file: out}}
	err = c.run(ctx)
	report = c.draft.report
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return report, fmt.Errorf("no backup was written: %w", err)
	}
	// Under Compose we are root, and the person outside is not. Many a network drive refuses this.
	_ = workspace.MatchOwner(folder, unfinished, owner)
	if err := checkOverwrite(file, opts.Overwrite); err != nil { // much time may have passed
		return report, err
	}
	if err := folder.Rename(unfinished, filepath.Base(file)); err != nil {
		return report, err
	}
	return report, disk.SyncFolder(folder)
}

// removeAbandonedDrafts removes what killed backups have left where the server could not reach it. A recent
// draft for another file may be that of another installation's backup.
func removeAbandonedDrafts(folder *os.Root, file string) {
	drafts, _ := fs.Glob(folder.FS(), "*"+backuphold.DraftInfix+strings.Repeat("[A-Z2-7]", draftIDLength)+"*")
	for _, name := range drafts {
		info, err := folder.Lstat(name)
		if err == nil && (strings.HasPrefix(name, file+backuphold.DraftInfix) || time.Since(info.ModTime()) > maxDraftAge) {
			_ = folder.Remove(name) // One that stays costs only space.
		}
	}
}

// addHead adds all that comes before the agents' files. It follows the names of the settings and of
// the profiles if they are links, since they are the operator's.
func (p *packer) addHead(ctx context.Context, about manifest, snapshot, settingsFolder string) error {
	data, _ := json.Marshal(about) // its types always can be
	if err := p.addData(manifestFile, data); err != nil {
		return err
	}
	if err := p.addSnapshot(ctx, snapshot); err != nil {
		return err
	}
	settings, err := os.ReadFile(filepath.Join(settingsFolder, settingsFile))
	if err == nil {
		err = p.addData(settingsFile, settings)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return p.addTree(ctx, tree{parent: filepath.Join(settingsFolder, profilesFolder), base: ".", name: profilesFolder, optional: true})
}

func (p *packer) addData(name string, data []byte) error {
	if len(data) > maxSmallFile {
		return fmt.Errorf("%s is larger than 1 MiB", name)
	}
	return disk.AddToTar(p.archive, &tar.Header{Name: name, Mode: 0o600, Size: int64(len(data)), ModTime: p.report.Created}, bytes.NewReader(data))
}

func (p *packer) addSnapshot(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return disk.AddToTar(p.archive, disk.TarHeader(databaseFile, info, ""), contextReader{ctx, file})
}
