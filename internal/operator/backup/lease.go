package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/feature/backuphold"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

// A lease is this process's right to back up a database, and to have the server hold agents meanwhile.
type lease struct {
	database, draft string
	release         func()
	// written is what the request's file holds.
	written []byte
}

// takeLease waits for any other backup of the database, and calls onWait if that takes long.
func takeLease(ctx context.Context, database, draft string, onWait func()) (*lease, error) {
	slow := time.AfterFunc(time.Second, onWait)
	lock := store.BackupLock(database)
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if slow.Stop(); err != nil {
		return nil, fmt.Errorf("lock the installation for a backup: %w", err)
	}
	renewing, stop := context.WithCancel(ctx)
	go func() {
		for retry.Sleep(renewing, backuphold.MaxAge/10) {
			_ = os.Chtimes(backuphold.RequestPath(database), time.Time{}, time.Now()) // If it lapses, a copy may have to be repeated.
		}
	}()
	l := &lease{database: database, draft: draft, release: func() { stop(); _, _ = backuphold.CleanUp(database), lock.Close() }}
	if err := errors.Join(backuphold.CleanUp(database), l.hold(nil)); err != nil {
		l.release()
		return nil, err
	}
	return l, nil
}

// hold asks that these agents, and no others, start no turn.
func (l *lease) hold(agents []store.Activity) error {
	request := backuphold.Request{Draft: l.draft}
	for _, agent := range agents {
		request.AgentIDs = append(request.AgentIDs, agent.ID)
	}
	data, err := json.Marshal(request)
	// The file is padded and never truncated, so a kill at any moment leaves the draft's name in it.
	data = append(data, bytes.Repeat([]byte(" "), max(len(l.written)-len(data), 0))...)
	if err != nil || slices.Equal(data, l.written) {
		return err
	}
	l.written = data
	file, err := os.OpenFile(backuphold.RequestPath(l.database), os.O_CREATE|os.O_WRONLY, 0o644) //nolint:gosec // the server may be another user, and the folder is private
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
