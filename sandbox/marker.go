package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	markerPrefix = ".disclaw-marker-"
	staleAfter   = 10 * time.Minute // no start takes this long
	maxScanned   = 1000
)

// Prove shows, with a short-lived container, that containers get the right folder and can write to it.
func (s *Sandbox) Prove(ctx context.Context, image string) error {
	folder, err := s.Scratch(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	c, err := s.Start(ctx, Spec{
		Agent: filepath.Base(folder), Image: image, Seccomp: "strict",
		Command: []string{"/bin/sh", "-c", ": >written"},
		Limits:  Limits{MemoryMB: 64, CPUs: 1, Processes: 32, TmpMB: 1},
	})
	if err != nil {
		return err
	}
	defer c.Close()
	select {
	case <-c.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if exit := c.Wait(); exit.Err != nil {
		return exit.Err
	} else if !exists(filepath.Join(folder, "written")) {
		return fmt.Errorf("%w: what the probe wrote did not arrive (exit %d) %s", ErrMapping, exit.Code, exit.Stderr)
	}
	return nil
}

// newMarker makes a name that no agent can foresee, so none can have put anything in its place.
func newMarker() string { return markerPrefix + rand.Text() }

// mend makes a workspace fit for a container. Its repairs are worth trying; whether the folder is
// usable is for the marker to show.
func mend(workspace string, user owner) error {
	info, err := os.Lstat(workspace)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoWorkspace, err)
	}
	if !info.IsDir() {
		return fmt.Errorf("%w: %s is not a folder", ErrNoWorkspace, workspace)
	}
	if ownedByRoot(info) && user.uid != 0 {
		_ = handOver(workspace, user)
	}
	if info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(workspace, info.Mode().Perm()|0o700) // an agent can lock itself out
	}
	dropStaleMarkers(workspace)
	return nil
}

// plantMarker puts a fresh, empty file at the top of a mended workspace for the guest to find and
// remove. The workspace's parent is out of every agent's reach, so its path stays what mend saw.
func plantMarker(workspace string) (path string, err error) {
	path = filepath.Join(workspace, newMarker())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrMapping, err)
	}
	return path, file.Close()
}

// dropStaleMarkers removes what a crash in the middle of a start left behind.
func dropStaleMarkers(folder string) {
	dir, err := os.Open(folder)
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxScanned)
	for _, name := range names {
		if !strings.HasPrefix(name, markerPrefix) {
			continue
		}
		path := filepath.Join(folder, name)
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > staleAfter {
			_ = os.RemoveAll(path) // follows no link
		}
	}
}
