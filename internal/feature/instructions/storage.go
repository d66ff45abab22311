package instructions

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/store"
)

// Baselines and findings are files, not rows: instructions may hold a secret, and the database keeps none.
// A finding's file is named by its key.
const baselineFile = "baseline"

func (s *Service) folder(agentID int64) string {
	return filepath.Join(s.opts.Dir, strconv.FormatInt(agentID, 10), "instructions")
}

// save replaces a file whole, or not at all. It uses gob, since JSON would alter text that is not UTF-8.
func (s *Service) save(agentID int64, name string, value any) error {
	var data bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&data).Encode(value), os.MkdirAll(s.folder(agentID), 0o700)); err != nil {
		return err
	}
	return disk.WriteFile(filepath.Join(s.folder(agentID), name), data.Bytes())
}

func (s *Service) load(agentID int64, name string, into any) error {
	file, err := os.Open(filepath.Join(s.folder(agentID), name))
	if err != nil {
		return err
	}
	defer file.Close()
	return gob.NewDecoder(file).Decode(into)
}

// remove deletes the agent's files for which unwanted holds, in a way that survives a power cut.
func (s *Service) remove(agentID int64, unwanted func(name string) bool) error {
	folder, err := os.OpenRoot(s.folder(agentID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer folder.Close()
	files, err := fs.ReadDir(folder.FS(), ".")
	for _, file := range files {
		if unwanted(file.Name()) {
			err = errors.Join(err, folder.Remove(file.Name()))
		}
	}
	return errors.Join(err, disk.SyncFolder(folder))
}

func (s *Service) saveBaseline(agent store.Agent, b *baseline) error {
	return s.save(agent.ID, baselineFile, b)
}

// loadBaseline returns nil if no turn was interrupted.
func (s *Service) loadBaseline(agent store.Agent) (*baseline, error) {
	b := &baseline{Trusted: workspace.Nodes{}, recovered: true}
	err := s.load(agent.ID, baselineFile, b)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && len(b.Turns) == 0 { // An earlier release stored its one turn's fields in the baseline itself.
		b.Turns = []*turn{{}}
		err = s.load(agent.ID, baselineFile, b.Turns[0])
	}
	return b, err
}

// pruneFindings removes the findings that no longer wait for Keep. A failure leaves them to the next call.
func (s *Service) pruneFindings(ctx context.Context, agent store.Agent) {
	waiting, err := s.opts.Store.SetAsideKeys(ctx, agent.ID)
	if err == nil {
		err = s.remove(agent.ID, func(name string) bool { return name != baselineFile && !slices.Contains(waiting, name) })
	}
	if err != nil {
		s.opts.Log.Warn("cannot remove old changes to the instructions", "agent", agent.Name, "error", err)
	}
}
