package docker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/docker/api/types"

	"github.com/disclaw/disclaw/sandbox"
)

func isPodman(version types.Version) bool {
	return slices.ContainsFunc(version.Components, func(c types.ComponentVersion) bool { return strings.Contains(c.Name, "Podman") })
}

// seccompAsFile is for Podman, which takes the list only as a path on its host, and reads it when
// it creates a container. The file lies beside the workspaces: the daemon sees that folder even if
// this process is in a container, and no agent does.
func seccompAsFile(options []string, ours string, theirs location) (changed []string, remove func(), err error) {
	at := slices.IndexFunc(options, func(option string) bool { return strings.HasPrefix(option, seccompOption) })
	name := sandbox.TemporaryName()
	remove = func() { _ = os.Remove(filepath.Join(ours, name)) }
	if err := os.WriteFile(filepath.Join(ours, name), []byte(strings.TrimPrefix(options[at], seccompOption)), 0o644); err != nil { //nolint:gosec // It is no secret, and Podman may run as another user.
		remove()
		return nil, nil, fmt.Errorf("%w: %w", sandbox.ErrMount, err)
	}
	changed = slices.Clone(options)
	changed[at] = seccompOption + theirs.join(name).path
	return changed, remove, nil
}
