// Package backup writes an installation to one archive, and puts such an archive back.
//
// The archive is a gzipped tar: the manifest, the database, then the trees of the settings, of
// the workspaces and of their checkpoints, each folder directly ahead of what it holds.
package backup

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/config"
)

// format counts the changes to the archive's layout. The database has its own count.
// Format 1 had no checkpoints.
const format = 2

// The archive's entries. An installation's files have the same names.
const (
	manifestFile      = "manifest.json"
	databaseFile      = "disclaw.db"
	settingsFile      = "disclaw.yaml"
	profilesFolder    = "profiles.d"
	workspacesFolder  = "workspaces"
	checkpointsFolder = "checkpoints"
)

// These limits hold for writing and for reading, so that whatever is backed up can be restored.
const (
	maxSmallFile = 1 << 20 // the manifest and the settings
	maxDepth     = 100
	// For each workspace, and for the profiles.
	maxTreeBytes   = 64 << 30
	maxTreeEntries = 2_000_000
)

// folderBits are the special bits that a folder keeps, with their values in tar. A file keeps none, since
// a setuid or setgid program of an agent's would give rights on the host.
var folderBits = map[fs.FileMode]int64{fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000}

type manifest struct {
	Format  int       `json:"format"`
	Version string    `json:"disclaw"`
	Created time.Time `json:"created"`
	Agents  []string  `json:"agents"`
}

// An Installation says where DisClaw's files are. Its paths are absolute.
type Installation struct {
	// Home holds the database, and Settings holds disclaw.yaml and profiles.d.
	Home, Settings, Workspaces string
}

// InstallationOf returns the folders that the settings name.
func InstallationOf(cfg *config.Config) Installation {
	return Installation{Home: cfg.Home, Settings: cfg.Dir, Workspaces: cfg.WorkspacesRoot}
}

func (in Installation) database() string { return filepath.Join(in.Home, databaseFile) }

func (in Installation) checkpoints() string { return filepath.Join(in.Home, checkpointsFolder) }

// A Report tells what a backup or a restore did.
type Report struct {
	Created time.Time `json:"created"`
	Agents  int       `json:"agents"`
	// Notes are sentences for the operator. Names from workspaces are quoted in them.
	Notes []string `json:"notes,omitempty"`
	// Missed counts the files and folders that should have been copied and were not.
	Missed int `json:"missed"`
	// Changing names the agents whose files are not of one moment.
	Changing []string `json:"changing,omitempty"`
}

func (r *Report) note(format string, values ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, values...))
}

func (r *Report) miss(name string, why error) {
	const maxNamed = 20
	if r.Missed++; r.Missed <= maxNamed {
		r.note("Left out %.200q: %.200q", name, why)
	}
}

var (
	errTooLarge = fmt.Errorf("a workspace may hold %d GiB in %d entries", maxTreeBytes>>30, maxTreeEntries)
	errTooDeep  = fmt.Errorf("folders may be %d deep", maxDepth)
)

// A treeSize counts one tree against the limits.
type treeSize struct{ bytes, entries int64 }

func (t *treeSize) add(name string, size int64) error {
	switch {
	case strings.Count(name, "/") > maxDepth:
		return errTooDeep
	case size > maxTreeBytes-t.bytes || t.entries >= maxTreeEntries:
		return errTooLarge
	}
	t.bytes += size
	t.entries++
	return nil
}

func isAgentID(name string) bool {
	id, err := strconv.ParseInt(name, 10, 64)
	return err == nil && id > 0 && name == strconv.FormatInt(id, 10)
}

// A contextReader lets a signal end a long copy.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(data []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(data)
}
