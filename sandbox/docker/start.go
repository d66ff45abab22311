package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/internal/owner"
)

// Start implements sandbox.Runtime. If the image was removed, it is built again. A start that
// takes over a minute, not counting that build, fails with ErrUnreachable.
func (r *Runtime) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	b := r.knownBuild(spec.Image)
	wasPresent := b != nil && b.latest.Load().ended
	c, err := r.start(ctx, spec)
	if b == nil || !cerrdefs.IsNotFound(err) {
		return c, err
	}
	if wasPresent { // so someone has removed the image; otherwise it is being built again already
		r.builds.CompareAndDelete(b.Tag, b)
	}
	if err := r.ensureImage(ctx, b.Build, nil); err != nil {
		return nil, err
	}
	return r.start(ctx, spec)
}

var errHung = errors.New("it did not start a container in time")

func (r *Runtime) start(ctx context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.startLimit, errHung)
	defer cancel()
	defer context.AfterFunc(r.work.Context(), cancel)()
	hung := func(err error) bool { return err != nil && errors.Is(context.Cause(ctx), errHung) }
	d, err := r.connect(ctx)
	if hung(err) {
		return nil, unreachable(errHung)
	} else if err != nil {
		return nil, err
	}
	var c *sandbox.Container
	if spec.Spare { // It checks no marker yet, so its start proves no path.
		c, err = r.startAt(ctx, d, *cmp.Or(d.pathResolver.proven.Load(), &d.root), spec)
	} else {
		err = d.pathResolver.try(d.root, func(root location) (err error) {
			c, err = r.startAt(ctx, d, root, spec)
			return err
		})
	}
	if hung(err) {
		return nil, d.disconnect(err)
	}
	return c, d.platform.diagnose(err)
}

func (r *Runtime) startAt(ctx context.Context, d *daemon, root location, spec sandbox.Spec) (*sandbox.Container, error) {
	host := d.facts
	host.root = root
	var err error
	if host.gVisor, err = r.underGVisor(ctx, d, root, spec.Image); err != nil {
		return nil, err
	}
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	workspace, err := sandbox.PrepareWorkspace(r.opts.Root, spec.Agent)
	if err != nil {
		return nil, err
	}
	i, done, err := r.newInstance(d, host, spec)
	if err != nil {
		return nil, err
	}
	i.Own(workspace)
	c, err := sandbox.Launch(ctx, spec, workspace, i, r.opts.Log)
	go func() {
		defer done()
		if c != nil {
			defer context.AfterFunc(r.work.Context(), func() { _ = c.Close() })()
			c.Wait()
		}
	}()
	return c, err
}

// newInstance creates nothing yet. The caller must call done, which removes the container.
func (r *Runtime) newInstance(d *daemon, host facts, spec sandbox.Spec) (_ instance, done func(), _ error) {
	config, hostConfig, err := translate(spec, r.opts.Install, host)
	if err != nil {
		return instance{}, nil, err
	}
	if r.opts.Temporary {
		config.Labels[labelTemporary] = "true"
	}
	if err := r.work.Add(); err != nil {
		return instance{}, nil, err
	}
	// We choose the name, so that even a container whose creation timed out can be removed.
	name := "disclaw-" + strings.ToLower(rand.Text()[:16])
	r.tracked.Store(name, true)
	return instance{d, name, config, hostConfig, r.opts.Root, host.root, host.gVisor, r.opts.Log}, func() {
		defer r.work.Done()
		r.release(d, name)
	}, nil
}

const (
	creationGrace = time.Second
	// killAfter gives the guest time to exit by itself, which is cheaper than a kill by Docker.
	killAfter = 300 * time.Millisecond
)

// instance implements sandbox.Instance.
type instance struct {
	daemon     *daemon
	name       string
	config     *container.Config
	hostConfig *container.HostConfig
	ourRoot    string
	root       location
	gVisor     bool
	log        *slog.Logger
}

// HidesGuest implements sandbox.Hider. Under gVisor a command can open the pipe through /proc.
func (i instance) HidesGuest() bool { return !i.gVisor }

// Own implements sandbox.Owner.
func (i instance) Own(workspace string) { _ = owner.TakeFromRoot(workspace, i.daemon.owner) }

func (i instance) Create(ctx context.Context) (io.WriteCloser, func(stdout, stderr io.Writer) error, error) {
	// Docker goes on with a creation that we cancel, and our removal would then come too early.
	creating, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(creationGrace, cancel) })()
	hostConfig := *i.hostConfig
	if i.daemon.platform.podman {
		options, remove, err := seccompAsFile(hostConfig.SecurityOpt, i.ourRoot, i.root)
		if err != nil {
			return nil, nil, err
		}
		defer remove()
		hostConfig.SecurityOpt = options
	}
	created, err := i.daemon.ContainerCreate(creating, i.config, &hostConfig, nil, nil, i.name)
	if err != nil {
		return nil, nil, i.daemon.explain("creating a container", markMountError(err))
	}
	for _, warning := range created.Warnings {
		i.log.Warn("Docker warns about a container", "warning", warning)
	}
	output, input, err := i.daemon.attach(ctx, i.name)
	if err != nil {
		return nil, nil, i.daemon.explain("attaching to a container", err)
	}
	return input, func(stdout, stderr io.Writer) error {
		_, err := stdcopy.StdCopy(stdout, stderr, output)
		return err
	}, nil
}

func (i instance) Start(ctx context.Context) error {
	return i.daemon.explain("starting a container", markMountError(i.daemon.ContainerStart(ctx, i.name, container.StartOptions{})))
}

func (i instance) Stop() (sandbox.Exit, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	// A kill fails if the container has stopped already; the wait decides.
	defer time.AfterFunc(killAfter, func() { _ = i.daemon.ContainerKill(ctx, i.name, "KILL") }).Stop()

	var err error
	stopped, failed := i.daemon.ContainerWait(ctx, i.name, container.WaitConditionNotRunning)
	select {
	case <-stopped:
		var found container.InspectResponse
		if found, err = i.daemon.ContainerInspect(ctx, i.name); err == nil {
			return sandbox.Exit{Code: found.State.ExitCode, OutOfMemory: found.State.OOMKilled}, nil
		}
	case err = <-failed:
	}
	if cerrdefs.IsNotFound(err) {
		return sandbox.Exit{Code: -1}, nil
	}
	return sandbox.Exit{Code: -1}, i.daemon.explain("stopping a container", err)
}

// mountRefused recognises the daemon's refusals of a mount, which have no code of their own.
var mountRefused = regexp.MustCompile(`(?i)invalid mount config|mounts denied|mount source path|cannot access path|not shared|opening seccomp profile failed`)

func markMountError(err error) error {
	if err != nil && mountRefused.MatchString(err.Error()) {
		return fmt.Errorf("%w: %s", sandbox.ErrMount, err.Error())
	}
	return err
}
