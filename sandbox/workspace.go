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
func Prove(ctx context.Context, runtime Runtime, image string) error {
	folder, err := Scratch(ctx, runtime)
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	c, err := runtime.Start(ctx, Spec{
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
	} else if _, err := os.Stat(filepath.Join(folder, "written")); err != nil {
		return fmt.Errorf("%w: what the probe wrote did not arrive (exit %d) %s", ErrMount, exit.Code, exit.Stderr)
	}
	return nil
}

// newMarker makes a name that no agent can foresee, so none can have put anything in its place.
func newMarker() string { return markerPrefix + rand.Text() }

// TemporaryName names a short-lived file beside the workspaces. After a crash, RemoveLeftovers removes it.
func TemporaryName() string { return newMarker() }

// PrepareWorkspace returns the path of an agent's folder, which must be a real one. It tries to
// undo what would stop a start; the marker then shows whether the folder is usable.
func PrepareWorkspace(root, agent string) (workspace string, err error) {
	workspace = filepath.Join(root, agent)
	info, err := os.Lstat(workspace)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNoWorkspace, err)
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%w: %s is not a folder", ErrNoWorkspace, workspace)
	}
	if info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(workspace, info.Mode().Perm()|0o700) // an agent can lock itself out
	}
	removeMarkers(workspace, staleAfter)
	return workspace, nil
}

// createMarker puts a fresh, empty file at the top of a workspace. The guest starts nothing unless it
// can remove the file. No agent can reach the workspace's parent, so its path is still a real folder.
func createMarker(workspace string) (path string, err error) {
	path = filepath.Join(workspace, newMarker())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrMount, err)
	}
	return path, file.Close()
}

// RemoveLeftovers removes the scratch folders and the markers that a killed process has left under a root.
func RemoveLeftovers(root string) {
	const longestUse = time.Hour // A sign-in waits for a person.
	removeMarkers(root, longestUse)
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if entry.IsDir() {
			removeMarkers(filepath.Join(root, entry.Name()), staleAfter)
		}
	}
}

// removeMarkers removes what a crash in the middle of a start left behind.
func removeMarkers(folder string, olderThan time.Duration) {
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
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > olderThan {
			_ = os.RemoveAll(path) // follows no link
		}
	}
}

// Scratch makes an empty folder for a container that belongs to no agent. Its last element serves as
// Spec.Agent. The caller removes it; after a crash, a later call or RemoveLeftovers does.
func Scratch(ctx context.Context, runtime Runtime) (folder string, err error) {
	root, err := runtime.Root(ctx)
	if err != nil {
		return "", err
	}
	removeMarkers(root, staleAfter)
	folder = filepath.Join(root, newMarker())
	if err := os.Mkdir(folder, 0o750); err != nil {
		return "", fmt.Errorf("%w: %w", ErrMount, err)
	}
	return folder, nil
}
