// Package backuphold keeps agents from starting a turn while a backup copies their files.
//
// A backup runs in a process of its own, and asks the server through a file, which works without a
// listener. The request counts only while the backup holds its lock and renews the file, so a backup
// that is killed or suspended holds up nothing.
package backuphold

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// MaxAge is how long a request counts after its file was last touched.
	MaxAge = 20 * time.Second
	// DraftInfix is in the name of every unfinished archive.
	DraftInfix = ".unfinished-"

	pollInterval = 250 * time.Millisecond
	reason       = "A backup is being made. Messages are kept, and run by themselves once it has this agent's files."
)

// A Request is what a backup writes, as JSON, to RequestPath.
type Request struct {
	AgentIDs []int64 `json:"hold"`
	// Draft is the unfinished archive, which is removed if the backup is killed.
	Draft string `json:"draft"`
}

// RequestPath returns the request's file, which is beside the database.
func RequestPath(database string) string {
	return filepath.Join(filepath.Dir(database), "backup-request.json")
}

// Run holds the agents that a backup of the database asks for, until ctx ends.
func Run(ctx context.Context, core *orchestrator.Orchestrator, database string, log *slog.Logger) {
	var holding sync.WaitGroup
	defer holding.Wait()
	releases := map[store.Tree]context.CancelFunc{}
	for running := true; running; running = retry.Sleep(ctx, pollInterval) {
		wanted, err := requestedTrees(ctx, core, database)
		if err != nil { // as while the file is being written
			log.Debug("cannot read a backup's request", "error", err)
			continue
		}
		for tree, release := range releases {
			if !slices.Contains(wanted, tree) {
				release()
				delete(releases, tree)
			}
		}
		for _, tree := range wanted {
			if releases[tree] == nil {
				held, release := context.WithCancel(ctx)
				releases[tree] = release
				holding.Go(func() { core.Hold(held, tree, reason) })
			}
		}
	}
}

// requestedTrees is asked at every poll, so it also finds a task that began during the backup.
func requestedTrees(ctx context.Context, core *orchestrator.Orchestrator, database string) (trees []store.Tree, err error) {
	agentIDs, err := requestedAgents(database)
	for _, id := range agentIDs {
		own, failure := core.Trees(ctx, id)
		trees, err = append(trees, own...), errors.Join(err, failure)
	}
	return trees, err
}

// requestedAgents returns the agents that a live backup wants held, and cleans up after a dead one.
func requestedAgents(database string) ([]int64, error) {
	info, err := os.Stat(RequestPath(database))
	if err != nil {
		return nil, nil //nolint:nilerr // no file, no request
	}
	lock := store.BackupLock(database)
	defer lock.Close()
	if dead, _ := lock.TryRLock(); dead {
		_ = CleanUp(database) // The next poll tries again.
		return nil, nil
	}
	if time.Since(info.ModTime()) > MaxAge {
		return nil, nil
	}
	request, err := readRequest(database)
	return request.AgentIDs, err
}

func readRequest(database string) (request Request, err error) {
	data, err := os.ReadFile(RequestPath(database))
	if err == nil {
		err = json.Unmarshal(data, &request)
	}
	return request, err
}

// CleanUp removes a backup's temporary files. The caller holds store.BackupLock.
func CleanUp(database string) error {
	if request, err := readRequest(database); err == nil && strings.Contains(filepath.Base(request.Draft), DraftInfix) {
		_ = os.Remove(request.Draft) // It may be in another container, or on a drive that is gone.
	}
	return errors.Join(store.RemoveSnapshots(database), os.RemoveAll(RequestPath(database)))
}
