package sandbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/disclaw/disclaw/images/wire"
)

// killAfter gives the guest time to end the container itself, as it does when the pipe closes.
// A kill has the engine start more programs.
const killAfter = 300 * time.Millisecond

// Container is one running command.
type Container struct {
	sandbox *Sandbox
	engine  *engine
	name    string
	pipe    *pipe

	launched chan error // the guest's answer to the launch
	closed   atomic.Bool
	done     chan struct{}
	exit     Exit  // set before done is closed
	stopErr  error // likewise
}

// Exit is how a command ended.
type Exit struct {
	Code        int    // 128 plus the number of a fatal signal; -1 if it is not known
	OutOfMemory bool   // some process, not always the command itself, was killed at the memory limit
	Stderr      string // the last few kilobytes
	Err         error  // the pipe broke, or the guest broke the protocol; Close is no such error
}

// Stdin is the command's standard input. Closing it leaves Stdout open.
func (c *Container) Stdin() io.WriteCloser { return c.pipe.stdio }

// Stdout is the command's standard output. A command blocks while much of it is unread. What has
// arrived can still be read after Wait or Close.
func (c *Container) Stdout() io.Reader { return c.pipe.stdio }

// Wait blocks until the command has ended or the pipe has broken, and the container has stopped.
func (c *Container) Wait() Exit {
	<-c.done
	return c.exit
}

// Close kills the container, and returns once it has stopped and every gateway handler has
// returned. An error means that Docker could not confirm the stop. It may be called again.
func (c *Container) Close() error {
	c.kill()
	<-c.done
	return c.stopErr
}

func (c *Container) kill() {
	c.closed.Store(true)
	c.pipe.hangUp()
}

// supervise sees the container through from the launch until it has stopped.
func (c *Container) supervise(launch wire.Launch, gateway http.Handler) {
	defer close(c.done)
	defer context.AfterFunc(c.sandbox.ctx, c.kill)()
	c.pipe.serve(gateway, c.sandbox.opts.Log)

	code := -1
	err := c.pipe.launch(launch)
	c.launched <- err
	if err == nil {
		code, err = c.pipe.ended()
	}
	asked := c.closed.Load()
	c.pipe.hangUp()
	state, stopErr := c.stop()
	c.exit = Exit{Code: code, OutOfMemory: state.OOMKilled, Stderr: c.pipe.finish()}
	c.stopErr = stopErr
	c.pipe.hit.add(wire.LimitsHit{Memory: state.OOMKilled})
	if err == nil {
		return
	}
	c.exit.Code = state.ExitCode
	if !asked {
		c.exit.Err = err
		if stopErr != nil {
			c.exit.Err = fmt.Errorf("%w: %w", err, stopErr)
		}
	}
}

// stop has Docker confirm that nothing runs any more, whatever the guest said.
func (c *Container) stop() (container.State, error) {
	ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
	defer cancel()
	docker := c.engine.docker
	// A kill fails if the container has stopped already; the wait decides.
	defer time.AfterFunc(killAfter, func() { _ = docker.ContainerKill(ctx, c.name, "KILL") }).Stop()

	var err error
	stopped, failed := docker.ContainerWait(ctx, c.name, container.WaitConditionNotRunning)
	select {
	case <-stopped:
		var found container.InspectResponse
		if found, err = docker.ContainerInspect(ctx, c.name); err == nil {
			return *found.State, nil
		}
	case err = <-failed:
	}
	unknown := container.State{ExitCode: -1}
	if cerrdefs.IsNotFound(err) {
		return unknown, nil
	}
	return unknown, c.sandbox.explain(c.engine, "stopping a container", err)
}
