package backup

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/workspace"
)

const (
	// workspacesStage has the prefix of the folders that `serve` removes when it starts. So if its journal
	// exists, no agent has run since, and rolling back loses no work.
	workspacesStage = ".disclaw-unfinished-restore"
	settingsStage   = ".disclaw-unfinished-settings"
	// checkpointsStage is the id of no agent, so `serve` clears it as well.
	checkpointsStage = "0"
	journalFile      = ".journal"
)

// A stage is a temporary folder inside the target, so that its entries can be moved in by renaming.
type stage struct {
	target, folder *os.Root
	name           string
	owner          fs.FileInfo
	// journaled is set if what a killed restore has moved must be rolled back.
	journaled bool
	moved     []string
	// canSyncTree is set if one sync before the move serves all entries. Otherwise each has its own.
	canSyncTree bool
}

// newStage first rolls back what a killed restore has left, other than the folders of agents that the database has.
func newStage(target, name string, agents ...string) (s *stage, err error) {
	if err := os.MkdirAll(target, 0o750); err != nil {
		return nil, err
	}
	s = &stage{name: name, journaled: name == workspacesStage, canSyncTree: disk.CanSyncTree(target)}
	if s.target, err = os.OpenRoot(target); err != nil {
		return nil, err
	}
	if err := s.prepare(agents); err != nil {
		return nil, errors.Join(err, s.target.Close())
	}
	return s, nil
}

func (s *stage) prepare(agents []string) (err error) {
	if journal, err := s.target.ReadFile(path.Join(s.name, journalFile)); err == nil && s.journaled {
		var names []string
		_ = json.Unmarshal(journal, &names) // If it is cut short, nothing was moved yet.
		for _, name := range names {
			if !exists(s.target, path.Join(s.name, name)) && workspace.ValidName(name) && !slices.Contains(agents, name) {
				s.moved = append(s.moved, name)
			}
		}
	}
	if err := s.clear(); err != nil {
		return err
	}
	if s.owner, err = s.target.Stat("."); err != nil {
		return err
	}
	if err := s.target.Mkdir(s.name, 0o700); err != nil {
		return err
	}
	s.folder, err = s.target.OpenRoot(s.name)
	return err
}

func exists(folder *os.Root, name string) bool {
	_, err := folder.Lstat(name)
	return err == nil
}

// moveToTarget moves every entry under the name that rename gives it.
func (s *stage) moveToTarget(rename func(name string) string) error {
	names, err := fs.Glob(s.folder.FS(), "*")
	if err != nil || len(names) == 0 {
		return err
	}
	if s.canSyncTree {
		if err := disk.SyncTree(s.folder); err != nil {
			return err
		}
	}
	if s.journaled {
		journal, _ := json.Marshal(names) // strings always can be
		if err := errors.Join(disk.WriteNew(s.folder, journalFile, 0o600, bytes.NewReader(journal)), disk.SyncFolder(s.folder)); err != nil {
			return err
		}
	}
	for _, name := range names {
		final := rename(name)
		if err := s.target.Rename(path.Join(s.name, name), final); err != nil {
			return err
		}
		s.moved = append(s.moved, final)
	}
	return disk.SyncFolder(s.target)
}

// keep stops close from rolling back what was moved.
func (s *stage) keep() { s.moved = nil }

func (s *stage) close() error {
	return errors.Join(s.folder.Close(), s.clear(), s.target.Close())
}

// clear removes the journal after what it lists, so that it can be interrupted and repeated.
func (s *stage) clear() error {
	for _, name := range s.moved {
		if err := workspace.RemoveTree(s.target, name); err != nil {
			return err
		}
	}
	s.moved = nil
	if err := s.target.RemoveAll(path.Join(s.name, journalFile)); err != nil {
		return err
	}
	return workspace.RemoveTree(s.target, s.name)
}
