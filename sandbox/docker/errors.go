package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"

	"github.com/docker/docker/client"

	"github.com/disclaw/disclaw/sandbox"
)

var (
	ErrUnreachable error = &sandbox.Error{Kind: sandbox.ErrUnavailable, Text: "the Docker engine cannot be reached: start Docker, or set DOCKER_HOST to where it listens"}
	ErrNoAccess    error = &sandbox.Error{Kind: ErrUnreachable, Text: "DisClaw may not use Docker's socket: add its user to the docker group and log in again, or under Compose with SELinux see docs/platforms.md"}
	ErrUnsafe      error = &sandbox.Error{Text: "this container engine cannot lock a sandbox: use Docker Engine 20.10 or later, Docker Desktop or Podman, with seccomp and cgroup limits on"}
	ErrSnap        error = &sandbox.Error{Kind: ErrUnsafe, Text: "the snap of Docker starts no container that has no-new-privileges, which every sandbox needs: remove the snap, and install Docker Engine with apt"}
	ErrGVisor      error = &sandbox.Error{Kind: ErrUnsafe, Text: `gVisor is not set up to lock a sandbox: in Docker's daemon.json give it "runtimeArgs": ["--oci-seccomp", "--network=none"], and restart Docker`}
	ErrOCIRuntime  error = &sandbox.Error{Text: "the container engine does not have the runtime that oci_runtime names: add it as docs/platforms.md says, or change oci_runtime in disclaw.yaml"}
	ErrOldDesktop  error = &sandbox.Error{Kind: sandbox.ErrMount, Text: "a container cannot write to the workspaces folder, because Docker Desktop for Linux up to 4.34 shows your files as root's: update it, or use Docker Engine"}
	ErrImageBuild  error = &sandbox.Error{Text: "the agent's image could not be built: check that Docker has disk space and can reach the internet, through HTTPS_PROXY if need be, then try again; the log names the step that failed"}

	ErrNoNeighbour  = errors.New("there is no container of exactly this name")
	ErrOwnContainer = errors.New("this container is DisClaw's own or an agent's, and so out of reach")
	ErrNoLogs       = errors.New("this container's logging driver keeps no logs that Docker can read")

	errClosed = errors.New("the sandbox is closed")
)

// explain wraps the error of a call to Docker, if there is one, and notes if the daemon is down.
func (d *daemon) explain(doing string, err error) error {
	_, isNetwork := errors.AsType[*net.OpError](err)
	wasCutOff := errors.Is(err, io.ErrUnexpectedEOF) // in an answer that streams, such as a wait's
	switch {
	case err == nil:
		return nil
	case (isNetwork || wasCutOff || client.IsErrConnectionFailed(err)) && !errors.Is(err, context.Canceled):
		return d.disconnect(err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// disconnect makes the next call reach the daemon afresh.
func (d *daemon) disconnect(err error) error {
	d.down.Store(true)
	_ = d.Close() // only idle connections: running containers go on using this client
	return unreachable(err)
}

func unreachable(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w: %w", ErrNoAccess, err)
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}
