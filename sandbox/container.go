package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/images/wire"
)

const (
	queryTimeout   = 2 * time.Second
	exitTerminated = 128 + 15
)

// A Container is one running command.
type Container struct {
	pipe    *pipe
	closed  atomic.Bool
	done    chan struct{}
	exit    Exit  // set before done is closed
	stopErr error // likewise
}

// Exit is how a command ended.
type Exit struct {
	Code        int    // 128 plus the number of a fatal signal; -1 if it is not known
	OutOfMemory bool   // some process, not always the command itself, was killed at the memory limit
	Stderr      string // the last few kilobytes
	Err         error  // the pipe broke, the guest broke the protocol, or the runtime ended it; Close is no such error
}

// Launch is for a Runtime. It returns once the guest has found its marker in workspace and started
// the command. After an error the instance has been stopped, if it was created.
func Launch(ctx context.Context, spec Spec, workspace string, instance Instance, log *slog.Logger) (*Container, error) {
	return start(ctx, spec, workspace, instance, nil, log)
}

func start(ctx context.Context, spec Spec, workspace string, instance Instance, pod *wire.PodLocks, log *slog.Logger) (*Container, error) {
	if spec.BeforeStart != nil {
		spec.BeforeStart()
	}
	marker, err := createMarker(workspace)
	if err != nil {
		return nil, err
	}
	defer os.Remove(marker)
	stdin, copyOutput, err := instance.Create(ctx)
	if err != nil {
		return nil, err
	}
	c := &Container{done: make(chan struct{})}
	if c.pipe, err = openPipe(stdin, copyOutput); err != nil {
		return nil, err
	}
	c.pipe.serve(spec.Gateway, log)

	// The launch is sent ahead of the start, so the guest need not wait for the runtime's reply to us.
	launched := make(chan error, 1)
	launch := wire.Launch{
		Marker: filepath.Base(marker), Folder: spec.Folder, Command: spec.Command, Env: spec.Env,
		TunnelNames: spec.TunnelNames, AwaitBackground: spec.AwaitBackground, Pod: pod,
	}
	go c.supervise(instance, launch, launched, log)
	if err = instance.Start(ctx); err == nil {
		if pod != nil {
			go c.pipe.watch(time.Tick(wire.Heartbeat))
		}
		select {
		case err = <-launched:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err == nil {
		return c, nil
	}
	if closing := c.Close(); errors.Is(closing, ErrUnavailable) {
		return nil, closing
	}
	if stderr := c.Wait().Stderr; stderr != "" {
		return nil, fmt.Errorf("%w: %s", err, stderr)
	}
	return nil, err
}

// supervise runs from the launch until the runtime confirms the stop, whatever the guest says.
func (c *Container) supervise(instance Instance, launch wire.Launch, launched chan<- error, log *slog.Logger) {
	defer close(c.done)
	var code int
	err := c.pipe.launch(launch, log)
	launched <- err
	if err == nil {
		code, err = c.pipe.awaitExit()
	}
	wasClosed := c.closed.Load()
	c.pipe.close()
	c.exit, c.stopErr = instance.Stop()
	c.exit.Stderr = c.pipe.wait()
	c.pipe.noteLimits(wire.LimitsHit{Memory: c.exit.OutOfMemory})
	switch {
	case err == nil:
		c.exit.Code, c.exit.Err = code, nil
		if terminator, ok := instance.(Terminator); ok && code == exitTerminated {
			c.exit.Err = terminator.WhyTerminated()
		}
	case wasClosed:
		c.exit.Err = nil
	case c.stopErr != nil:
		c.exit.Err = fmt.Errorf("%w: %w", err, c.stopErr)
	default:
		c.exit.Err = errors.Join(c.exit.Err, err)
	}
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
// returned. An error means that the runtime could not confirm the stop. It may be called again.
func (c *Container) Close() error {
	c.closed.Store(true)
	c.pipe.close()
	<-c.done
	return c.stopErr
}

// LimitsHit says which limits a container has run into since it started.
type LimitsHit = wire.LimitsHit

// LimitsHit asks the guest, and waits two seconds at most. Without an answer, as after the
// container's end, it returns what is known already. An agent can influence the answer, so it is
// fit for telling people and not for policy.
func (c *Container) LimitsHit(ctx context.Context) LimitsHit {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	select {
	case <-c.pipe.limitQuery.DoChan("", c.refreshLimits):
	case <-ctx.Done():
	}
	return LimitsHit{Memory: c.pipe.hitMemory.Load(), Processes: c.pipe.hitProcesses.Load()}
}

func (c *Container) refreshLimits() (any, error) {
	err := c.pipe.queryLimits()
	if c.pipe.ctx.Err() != nil { // The container is ending, and the runtime has yet to tell about its memory.
		<-c.done
	}
	return nil, err
}

// LeftRunning returns the command lines of what the command has started in sessions of their own
// and is still running. Like LimitsHit, it waits two seconds at most and is not fit for policy.
func (c *Container) LeftRunning() ([]string, error) {
	stream, err := wire.Open(c.pipe.session, wire.LeftRunningStream)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	var lines []string
	if err = stream.SetReadDeadline(time.Now().Add(queryTimeout)); err == nil {
		err = wire.Receive(stream, &lines)
	}
	return lines[:min(len(lines), wire.MaxLeftRunning)], err
}
