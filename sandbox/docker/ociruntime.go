package docker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/system"
	"golang.org/x/sync/semaphore"

	"github.com/disclaw/disclaw/internal/tail"
	"github.com/disclaw/disclaw/sandbox"
)

// An ociRuntime is the program with which the daemon runs containers.
type ociRuntime struct {
	name string // empty for the daemon's default
	// namedGVisor is what its name or path suggests. That opens nothing: only the kernel's own answer does.
	namedGVisor bool

	asking *semaphore.Weighted // guards the rest
	known  bool
	gVisor bool
}

var (
	gVisorName  = regexp.MustCompile(`(?i)runsc|gvisor`)
	hostRuntime = regexp.MustCompile(`^(|runc|crun|io\.containerd\.runc\.v2)$`)
	// gVisorVersion matches its /proc/version, which has a fixed date.
	gVisorVersion = regexp.MustCompile(`^Linux version \S+ #1 SMP Sun Jan 10 15:06:54 PST 2016\n`)
	seccompOn     = regexp.MustCompile(`(?m)^Seccomp:\s+2$`)
	// unsafeFlag matches the flags of runsc that drop the limits, or keep a workspace's changes from the host.
	unsafeFlag = regexp.MustCompile(`(?i)(?:^| )--?(ignore-cgroups(?:=(?:1|t|true))?|overlay(?:=(?:1|t|true))?|overlay2[= ]all:\S*|TESTONLY-unsafe-nonroot(?:=(?:1|t|true))?)(?: |$)`)
)

// chooseRuntime checks what the daemon's settings tell about the wanted runtime.
func chooseRuntime(wanted string, info system.Info, podman bool) (*ociRuntime, error) {
	name := cmp.Or(wanted, info.DefaultRuntime)
	settings, listed := info.Runtimes[name]
	switch {
	case podman && name != info.DefaultRuntime:
		return nil, fmt.Errorf("%w: it is %q, and Podman's socket always uses the runtime in containers.conf, which is %q", ErrOCIRuntime, name, info.DefaultRuntime)
	case wanted != "" && !listed:
		return nil, fmt.Errorf("%w: it is %q, and the engine has %s", ErrOCIRuntime, name, strings.Join(slices.Sorted(maps.Keys(info.Runtimes)), ", "))
	}
	o := &ociRuntime{name: wanted, namedGVisor: gVisorName.MatchString(name + " " + settings.Path + " " + settings.Type), asking: semaphore.NewWeighted(1)}
	if flag := unsafeFlag.FindStringSubmatch(strings.Join(settings.Args, " ")); flag != nil {
		return nil, fmt.Errorf("%w: the runtime %q has --%s", ErrGVisor, name, flag[1])
	}
	o.known = !o.namedGVisor && hostRuntime.MatchString(name)
	return o, nil
}

// underGVisor finds out, once for a daemon, which kernel containers get. It refuses one that ignores the seccomp list.
func (r *Runtime) underGVisor(ctx context.Context, d *daemon, root location, image string) (bool, error) {
	o := d.runtime
	if err := o.asking.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer o.asking.Release(1)
	if o.known {
		return o.gVisor, nil
	}
	answer, err := r.askKernel(ctx, d, root, image)
	if err != nil {
		return false, err
	}
	if o.gVisor, err = o.judge(answer); err != nil {
		return false, err
	}
	o.known = true
	r.opts.Log.Info("checked the OCI runtime", "name", cmp.Or(o.name, "default"), "gvisor", o.gVisor)
	return o.gVisor, nil
}

func (o *ociRuntime) judge(answer string) (gVisor bool, err error) {
	switch gVisor, filtered := gVisorVersion.MatchString(answer), seccompOn.MatchString(answer); {
	case gVisor && !filtered:
		return false, fmt.Errorf("%w: it ignores the seccomp list", ErrGVisor)
	case !filtered:
		return false, fmt.Errorf("%w: its OCI runtime ignores the seccomp list", ErrUnsafe)
	case o.namedGVisor && !gVisor:
		version, _, _ := strings.Cut(answer, "\n")
		return false, fmt.Errorf("%w: the runtime is named after gVisor, but its containers run on %.60q", ErrOCIRuntime, version)
	default:
		return gVisor, nil
	}
}

// askKernel runs a locked container with no workspace, so no agent has a say in the answer.
func (r *Runtime) askKernel(ctx context.Context, d *daemon, root location, image string) (string, error) {
	host := d.facts
	host.root = root
	command := []string{"/bin/cat", "/proc/version", "/proc/self/status"}
	i, done, err := r.newInstance(d, host, sandbox.Spec{
		Agent: "kernel", Image: image, Seccomp: "strict", Command: command,
		Limits: sandbox.Limits{MemoryMB: 256, CPUs: 1, Processes: gVisorThreads, TmpMB: 1},
	})
	if err != nil {
		return "", err
	}
	defer done()
	i.config.Entrypoint, i.hostConfig.Mounts, i.hostConfig.Binds = command, nil, nil
	stdin, copyOutput, err := i.Create(ctx)
	if err != nil {
		return "", err
	}
	defer stdin.Close()
	defer context.AfterFunc(ctx, func() { _ = stdin.Close() })()
	if err := i.Start(ctx); err != nil {
		return "", err
	}
	answer, failure := tail.Buffer{Limit: 64 << 10}, tail.Buffer{}
	if err := copyOutput(&answer, &failure); err != nil {
		return "", d.explain("checking the OCI runtime", cmp.Or(ctx.Err(), err))
	}
	if answer.String() == "" {
		return "", fmt.Errorf("the OCI runtime ran no command: %s", cmp.Or(failure.String(), "it gave no reason"))
	}
	return answer.String(), nil
}

// MissingLocks names what the runtime cannot lock. It is known once a container has started.
func (r *Runtime) MissingLocks(ctx context.Context) []string {
	d := r.daemon.Load()
	if d == nil || d.runtime.asking.Acquire(ctx, 1) != nil {
		return nil
	}
	defer d.runtime.asking.Release(1)
	if !d.runtime.gVisor {
		return nil
	}
	return []string{
		"a command can open the guest's pipe through /proc, and so disturb or imitate its own run",
		"without a shell, a program can still load code from /tmp",
	}
}
