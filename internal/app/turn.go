package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// takeTurn lines up a starting server with the commands that work on its data while it is stopped.
// The server has its turn until the API is announced, and a command until it has closed the
// database, so neither is turned away by the other's lock on that.
func takeTurn(ctx context.Context, home string, waiting func()) (end func(), err error) {
	const retry, noticeable = 20 * time.Millisecond, 2 * time.Second
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("make DISCLAW_HOME: %w", err)
	}
	defer time.AfterFunc(noticeable, waiting).Stop()
	lock := flock.New(filepath.Join(home, "turn.lock"))
	if _, err := lock.TryLockContext(ctx, retry); err != nil {
		return nil, fmt.Errorf("wait for a turn at the data: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}
