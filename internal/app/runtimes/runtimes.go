// Package runtimes is the one place that chooses a sandbox.Runtime, for the bot and for the commands.
package runtimes

import (
	"context"
	"errors"
	"log/slog"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/docker"
	"github.com/disclaw/disclaw/sandbox/kubernetes"
)

// A Runtime is a *docker.Runtime or a *kubernetes.Runtime.
type Runtime interface {
	sandbox.Runtime
	sandbox.Images
	// Check makes sure that containers can be started and locked.
	Check(ctx context.Context) error
	// Close ends the containers that still run.
	Close() error
}

// Open returns the runtime that the settings name, without contacting it. Its containers carry the
// label install. log may be nil.
func Open(cfg *config.Config, install string, log *slog.Logger) (runtime Runtime, err error) {
	if cfg.OnKubernetes() {
		runtime, err = kubernetes.New(clusterOptions(cfg, install, log))
	} else {
		runtime, err = docker.New(cfg.SandboxOptions(install, log))
	}
	if err != nil {
		return nil, err
	}
	return runtime, nil
}

// OpenTemporary is for a command's own containers, which the bot's sweep takes only if the command is killed.
func OpenTemporary(cfg *config.Config, install string) (Runtime, error) {
	own := *cfg
	own.Temporary = true
	return Open(&own, install, nil)
}

// EndsStart reports whether an error at start-up should stop the process. None of a cluster's does:
// it is mended while DisClaw runs, and `kubectl exec` needs a running pod for the doctor.
func EndsStart(runtime Runtime, err error) bool {
	_, isDocker := runtime.(*docker.Runtime)
	return isDocker && (errors.Is(err, sandbox.ErrMount) || errors.Is(err, docker.ErrUnsafe) || errors.Is(err, docker.ErrNoAccess))
}

// MemoryMB is the memory of the machine that runs the containers, or 0 if there is no such one machine.
func MemoryMB(runtime Runtime) int {
	if daemon, ok := runtime.(*docker.Runtime); ok {
		return daemon.MemoryMB()
	}
	return 0
}

// EndLeftovers returns once no container of an earlier process runs.
func EndLeftovers(ctx context.Context, runtime Runtime) error {
	if cluster, ok := runtime.(*kubernetes.Runtime); ok {
		return cluster.EndLeftovers(ctx)
	}
	return runtime.Check(ctx) // Docker's first check removes them.
}
