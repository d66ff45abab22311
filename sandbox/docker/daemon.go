package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"

	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/internal/owner"
)

const (
	minAPIVersion = "1.41"
	pingTimeout   = 5 * time.Second
)

// A daemon is Docker as it was when last reached. After an outage it may be another version, so it
// gets a new client and new facts.
type daemon struct {
	*client.Client
	facts

	pathResolver pathResolver
	down         atomic.Bool
}

type facts struct {
	cpus     int
	memoryMB int
	owner    owner.Owner // who containers run as
	root     location    // where the daemon finds Options.Root
	platform platform
	self     string // the id of the container that this process runs in, if the daemon knows it
	runtime  *ociRuntime
	gVisor   bool // only in the copy that a start makes, once the runtime has shown it
}

// Check reaches the daemon, makes sure that it can lock a container, finds Root on it, decides
// who owns Root, and sweeps. After a success it does nothing, until a call finds the daemon down.
func (r *Runtime) Check(ctx context.Context) error {
	_, err := r.connect(ctx)
	return err
}

// Root implements sandbox.Runtime.
func (r *Runtime) Root(ctx context.Context) (string, error) { return r.opts.Root, r.Check(ctx) }

// MemoryMB is the memory of the daemon's machine, which under Docker Desktop is its VM. It is 0 until the daemon has been reached.
func (r *Runtime) MemoryMB() int {
	if d := r.daemon.Load(); d != nil {
		return d.memoryMB
	}
	return 0
}

// Ping is Check, but always asks the daemon.
func (r *Runtime) Ping(ctx context.Context) error {
	d, err := r.connect(ctx)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if _, err := d.ServerVersion(limited); err != nil && ctx.Err() == nil {
		return d.disconnect(err)
	}
	return ctx.Err()
}

func (r *Runtime) connect(ctx context.Context) (*daemon, error) {
	if err := r.connecting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.connecting.Release(1)
	if r.work.Context().Err() != nil {
		return nil, errClosed
	}
	if d := r.daemon.Load(); d != nil && !d.down.Load() {
		return d, nil
	}
	docker, err := r.endpoint.client()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	d := &daemon{Client: docker}
	if err := r.inspectDaemon(ctx, d); err != nil {
		_ = docker.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	r.daemon.Store(d)
	return d, nil
}

func (r *Runtime) inspectDaemon(ctx context.Context, d *daemon) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	version, err := d.ServerVersion(ctx)
	if err != nil {
		return unreachable(err)
	}
	info, err := d.Info(ctx)
	if err != nil {
		return unreachable(err)
	}
	if missing := missingLock(version, info); missing != "" {
		return fmt.Errorf("%w: %s", ErrUnsafe, missing)
	}
	d.cpus, d.memoryMB, d.platform = info.NCPU, int(info.MemTotal>>20), platformOf(version, info)
	if d.runtime, err = chooseRuntime(r.opts.OCIRuntime, info, d.platform.podman); err != nil {
		return err
	}
	rootless := hasSecurityOption(info, "rootless")
	if d.owner, err = owner.Choose(r.opts.Root, rootless, os.Chown); err != nil {
		return fmt.Errorf("%w: %w", sandbox.ErrMount, err)
	}
	if d.root, err = r.locateRoot(ctx, d); err != nil {
		return err
	}
	r.opts.Log.Info("reached Docker", "version", version.Version, "api", d.ClientVersion(),
		"rootless", rootless, "uid", d.owner.UID, "workspaces", d.root.path, "volume", d.root.volume)
	// Before anything starts, so that no workspace is shared with what a dead process left running.
	if err := r.sweep(ctx, d); err != nil {
		r.opts.Log.Warn("cannot sweep leftover containers", "error", err)
	}
	return nil
}

// missingLock names a lock that the daemon would drop, often with no more than a warning.
func missingLock(version types.Version, info system.Info) string {
	switch {
	case versions.LessThan(version.APIVersion, minAPIVersion):
		return "it is version " + version.Version
	case info.OSType != "linux":
		return "it is not set to run Linux containers"
	case !hasSecurityOption(info, "seccomp"):
		return "it has no seccomp"
	case !info.MemoryLimit:
		return "it cannot limit memory"
	case !info.PidsLimit:
		return "it cannot limit processes"
	case !info.CPUCfsQuota:
		return "it cannot limit CPU time"
	}
	return ""
}

func hasSecurityOption(info system.Info, name string) bool {
	return slices.ContainsFunc(info.SecurityOptions, func(option string) bool {
		return slices.Contains(strings.Split(option, ","), "name="+name)
	})
}

// A platform is what sets some installations of Docker apart.
type platform struct {
	// snap is Ubuntu's package, whose AppArmor profile forbids no-new-privileges.
	snap bool
	// selinux keeps a container out of a folder that has no label for containers.
	selinux bool
	// ownerIsRoot is Docker Desktop for Linux up to 4.34, which shows the host's user as root.
	ownerIsRoot bool
	// podman serves Docker's API, but has defaults of its own.
	podman bool
}

func platformOf(version types.Version, info system.Info) platform {
	var minor int
	_, err := fmt.Sscanf(version.Platform.Name, "Docker Desktop 4.%d", &minor)
	onLinux := runtime.GOOS == "linux" && !strings.Contains(info.KernelVersion, "microsoft") // which is WSL
	return platform{
		snap:        strings.HasPrefix(info.DockerRootDir, "/var/snap/"),
		selinux:     hasSecurityOption(info, "selinux"),
		ownerIsRoot: err == nil && minor <= 34 && onLinux,
		podman:      isPodman(version),
	}
}

// diagnose names the platform as the cause of a failed start, where it is the likely one. Some
// platforms would work with one lock less, which is never offered.
func (p platform) diagnose(err error) error {
	switch {
	case err == nil:
	case strings.Contains(err.Error(), "cannot run with network enabled in root network namespace"):
		return fmt.Errorf("%w: %s", ErrGVisor, err.Error())
	case p.snap && strings.Contains(err.Error(), "operation not permitted"):
		return fmt.Errorf("%w: %s", ErrSnap, err.Error())
	case p.ownerIsRoot && errors.Is(err, sandbox.ErrMount) && strings.Contains(err.Error(), "permission denied"):
		return fmt.Errorf("%w: %s", ErrOldDesktop, strings.TrimPrefix(err.Error(), sandbox.ErrMount.Error()+": "))
	}
	return err
}
