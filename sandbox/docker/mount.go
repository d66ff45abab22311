package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/versions"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox"
)

// An older daemon ignores a volume's Subpath, and would mount every workspace.
const minSubpathAPIVersion = "1.45"

// location is a folder as the daemon knows it: a path on its host, or a path within a volume.
type location struct {
	volume string
	path   string
}

var windowsPath = regexp.MustCompile(`^([A-Za-z]:\\|\\\\)`)

// join appends a slash-separated path, in the manner of the daemon's host and not of ours.
func (l location) join(rest string) location {
	if !windowsPath.MatchString(l.path) {
		l.path = path.Join(l.path, rest)
	} else if rest != "" {
		l.path = strings.TrimRight(l.path, `\`) + `\` + strings.ReplaceAll(rest, "/", `\`)
	}
	return l
}

func (l location) mount(folder string) mount.Mount {
	l = l.join(folder)
	if l.volume == "" {
		return mount.Mount{Type: mount.TypeBind, Source: l.path, Target: wire.Workspace}
	}
	return mount.Mount{
		Type: mount.TypeVolume, Source: l.volume, Target: wire.Workspace,
		VolumeOptions: &mount.VolumeOptions{NoCopy: true, Subpath: l.path},
	}
}

func (r *Runtime) locateRoot(ctx context.Context, d *daemon) (location, error) {
	root, err := filepath.EvalSymlinks(r.opts.Root)
	if err != nil {
		return location{}, fmt.Errorf("%w: %w", sandbox.ErrMount, err)
	}
	id := cmp.Or(r.opts.Self, ownContainer())
	if id == "" {
		return location{path: root}, nil
	}
	self, err := d.ContainerInspect(ctx, id)
	switch {
	case err == nil:
		d.self = self.ID
		if d.platform.podman { // It needs a path on its host for the seccomp list.
			return locateInside(self, root, minAPIVersion)
		}
		return locateInside(self, root, d.ClientVersion())
	case !cerrdefs.IsNotFound(err):
		return location{}, unreachable(err)
	case r.opts.Self != "":
		return location{}, fmt.Errorf("%w: DISCLAW_CONTAINER names %q, which the engine does not know", sandbox.ErrMount, id)
	}
	// The daemon did not start our container, so it may run inside it. The marker will tell.
	return location{path: root}, nil
}

// Docker and Podman mount /etc/hostname from a folder that is named after the container.
var hostnameMount = regexp.MustCompile(`/([0-9a-f]{64})/(?:userdata/)?hostname /etc/hostname `)

// ownContainer names the container that this process runs in, if any.
func ownContainer() string {
	if !exists("/.dockerenv") && !exists("/run/.containerenv") {
		return ""
	}
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	name, _ := os.Hostname()
	return cmp.Or(containerIn(string(mounts)), name)
}

func containerIn(mountinfo string) string {
	if match := hostnameMount.FindStringSubmatch(mountinfo); match != nil {
		return match[1]
	}
	return ""
}

// locateInside finds root, a path in the container self, through the deepest mount that holds it.
func locateInside(self container.InspectResponse, root, api string) (location, error) {
	var holder container.MountPoint
	var rest string
	for _, m := range self.Mounts {
		below, ok := strings.CutPrefix(root+"/", strings.TrimSuffix(m.Destination, "/")+"/")
		if ok && len(m.Destination) > len(holder.Destination) {
			holder, rest = m, strings.TrimSuffix(below, "/")
		}
	}
	if holder.Type != mount.TypeBind && holder.Type != mount.TypeVolume {
		return location{}, fmt.Errorf("%w: %s is on no volume or host folder of DisClaw's own container", sandbox.ErrMount, root)
	}
	// A subpath of our own shows only in what the container was asked to mount.
	for _, m := range self.HostConfig.Mounts {
		if path.Clean(m.Target) == holder.Destination && m.VolumeOptions != nil {
			rest = path.Join(m.VolumeOptions.Subpath, rest)
		}
	}
	if holder.Type == mount.TypeVolume && versions.GreaterThanOrEqualTo(api, minSubpathAPIVersion) {
		return location{volume: holder.Name, path: rest}, nil
	}
	return location{path: holder.Source}.join(rest), nil
}

// Both are matched against a path with forward slashes.
var (
	drivePath = regexp.MustCompile(`^(?://\?/)?([A-Za-z]):(/.*)$`)
	wslPath   = regexp.MustCompile(`(?i)^//(?:\?/UNC/)?wsl(?:\$|\.localhost)/[^/]+(/.*)$`)
)

// driveMounts are where a daemon's machine has the Windows drives: Docker Desktop on WSL 2, the
// same on Hyper-V, and a daemon of a WSL distribution.
var driveMounts = []string{"/run/desktop/mnt/host", "/host_mnt", "/mnt"}

// aliases lists the paths that a daemon may have for a folder, beginning with the given one.
// Docker Desktop translates a host's paths in a proxy, and whether a call from inside a container
// passes through that depends on its release and on how the container was started.
func (l location) aliases() []location {
	all := []location{l}
	if l.volume != "" {
		return all
	}
	slashed := strings.ReplaceAll(l.path, `\`, "/")
	if drive := drivePath.FindStringSubmatch(slashed); drive != nil {
		for _, mount := range driveMounts {
			all = append(all, location{path: path.Join(mount, strings.ToLower(drive[1]), drive[2])})
		}
	} else if distribution := wslPath.FindStringSubmatch(slashed); distribution != nil {
		all = append(all, location{path: path.Clean(distribution[1])})
	} else if onHost, found := strings.CutPrefix(l.path, "/host_mnt/"); found {
		all = append(all, location{path: "/" + onHost})
	}
	return all
}

// A pathResolver finds out which alias of the root a daemon takes. A wrong one is harmless, since the
// guest starts nothing in a folder that lacks its marker.
type pathResolver struct {
	proven atomic.Pointer[location]
}

// try calls start with one alias after another while it gives sandbox.ErrMount. Once one has worked,
// it is the only one.
func (s *pathResolver) try(root location, start func(location) error) (first error) {
	if proven := s.proven.Load(); proven != nil {
		return start(*proven)
	}
	for _, alias := range root.aliases() {
		err := start(alias)
		if err == nil {
			s.proven.Store(&alias)
		}
		if !errors.Is(err, sandbox.ErrMount) {
			return err
		}
		first = cmp.Or(first, err)
	}
	return first
}
