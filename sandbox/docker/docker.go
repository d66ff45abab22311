// Package docker is the sandbox.Runtime and the sandbox.Images of one Docker daemon. Docker's types
// stay in this package. The locks of a container are all in translate.go.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"golang.org/x/net/http/httpproxy"
	"golang.org/x/sync/semaphore"

	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/internal/work"
)

// callTimeout bounds the calls to Docker that should be quick.
const callTimeout = 30 * time.Second

type Options struct {
	Install string // tells this installation's containers from others' on the same daemon
	Root    string // the folder of workspaces, as this process sees it
	Self    string // the container this process runs in, if that cannot be found out
	// OCIRuntime is one of the daemon's runtimes, or empty for its default.
	OCIRuntime string
	// Temporary says that nobody will use Install again, so any Runtime may sweep its containers once they have ended.
	Temporary bool
	// Proxy is for building images, unless the docker command's settings name one.
	Proxy httpproxy.Config
	Log   *slog.Logger
}

// A Runtime starts containers on one Docker daemon. It is safe for concurrent use.
type Runtime struct {
	opts       Options
	endpoint   endpoint
	startLimit time.Duration // for one start, without any build

	work *work.Group // containers until they are removed, and builds

	connecting *semaphore.Weighted    // one caller connects at a time
	daemon     atomic.Pointer[daemon] // nil until the daemon is first reached

	tracked sync.Map // container names, from before creation until after removal
	builds  sync.Map // a *build by tag: running, or done and the image believed present
}

// New makes a Runtime without contacting the daemon, which may be down.
func New(opts Options) (*Runtime, error) {
	if opts.Install == "" || opts.Root == "" {
		return nil, errors.New("a sandbox needs an installation id and a workspaces root")
	}
	var err error
	if opts.Root, err = filepath.Abs(opts.Root); err != nil {
		return nil, err
	}
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	endpoint, err := findEndpoint(os.Getenv)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	opts.Log.Info("using Docker", "endpoint", endpoint.host, "from", endpoint.origin)

	return &Runtime{opts: opts, endpoint: endpoint, startLimit: 2 * callTimeout, work: work.NewGroup(errClosed), connecting: semaphore.NewWeighted(1)}, nil
}

// Sweep implements sandbox.Runtime.
func (r *Runtime) Sweep(ctx context.Context) error {
	sandbox.RemoveLeftovers(r.opts.Root)
	d, err := r.connect(ctx)
	if err != nil {
		return err
	}
	return r.sweep(ctx, d)
}

func (r *Runtime) sweep(ctx context.Context, d *daemon) error {
	found, err := d.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", labelAgent))})
	if err != nil {
		return d.explain("listing containers", err)
	}
	var failures []error
	for _, c := range found {
		// A container that is just being created or removed may be listed without a name.
		if len(c.Names) == 0 || c.Labels[labelInstall] != r.opts.Install && !isAbandoned(c) {
			continue
		}
		if _, inUse := r.tracked.Load(strings.TrimPrefix(c.Names[0], "/")); inUse {
			continue
		}
		r.opts.Log.Info("removing a leftover container", "agent", c.Labels[labelAgent], "state", c.State)
		failures = append(failures, d.remove(ctx, c.ID))
	}
	return errors.Join(failures...)
}

// isAbandoned reports whether a container is left from a temporary installation. A kill of that ends
// those that run.
func isAbandoned(c container.Summary) bool {
	const longestStart = 10 * time.Minute
	neverStarted := c.State == container.StateCreated && time.Since(time.Unix(c.Created, 0)) > longestStart
	return c.Labels[labelTemporary] != "" && (c.State == container.StateExited || neverStarted)
}

// Close ends running containers and builds, and waits until the containers are removed.
func (r *Runtime) Close() error {
	r.work.Close()
	if d := r.daemon.Swap(nil); d != nil {
		return d.Close()
	}
	return nil
}

// release removes a tracked container. If that fails, the next Sweep takes it.
func (r *Runtime) release(d *daemon, name string) {
	defer r.tracked.Delete(name)
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	if err := d.remove(ctx, name); err != nil {
		r.opts.Log.Warn("a container is left for the next sweep", "container", name, "error", err)
	}
}

func (d *daemon) remove(ctx context.Context, name string) error {
	err := d.ContainerRemove(ctx, name, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if cerrdefs.IsNotFound(err) || cerrdefs.IsConflict(err) { // gone, or already going
		return nil
	}
	return d.explain("removing a container", err)
}
