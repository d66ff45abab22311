package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// Scratch makes an empty folder for a container that belongs to no agent. Its last element serves as
// Spec.Agent. The caller removes it; after a crash, a later call does.
func (s *Sandbox) Scratch(ctx context.Context) (folder string, err error) {
	if err := s.Check(ctx); err != nil {
		return "", err
	}
	dropStaleMarkers(s.opts.Root)
	folder = filepath.Join(s.opts.Root, newMarker())
	if err := os.Mkdir(folder, 0o750); err != nil {
		return "", fmt.Errorf("%w: %w", ErrMapping, err)
	}
	return folder, nil
}
