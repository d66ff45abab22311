package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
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

// A Container is one running command, or a spare that waits for one.
type Container struct {
	spec      Spec // as it was started
	workspace string
	instance  Instance
	pod       *wire.PodLocks

	pipe     *pipe
	launches chan launch // takes one
	launched chan error  // gives one, even if the pipe ends first
	isSpare  atomic.Bool
	isAlone  atomic.Bool
	closed   atomic.Bool
	done     chan struct{}
	exit     Exit  // set before done is closed
	stopErr  error // likewise
}

// A launch is what a container gets along with its command.
type launch struct {
	request wire.Launch
	gateway http.Handler
}

// Exit is how a command ended.
type Exit struct {
	Code        int    // 128 plus the number of a fatal signal; -1 if it is not known
	OutOfMemory bool   // some process, not always the command itself, was killed at the memory limit
	Stderr      string // the last few kilobytes
	Err         error  // the pipe broke, the guest broke the protocol, or the runtime ended it; Close is no such error
}

// Launch is for a Runtime. It returns once the guest has found its marker in workspace and started
// the command, or for a spare once the instance has started. After an error the instance has been
// stopped, if it was created.
func Launch(ctx context.Context, spec Spec, workspace string, instance Instance, log *slog.Logger) (*Container, error) {
	return start(ctx, spec, workspace, instance, nil, log)
}

func start(ctx context.Context, spec Spec, workspace string, instance Instance, pod *wire.PodLocks, log *slog.Logger) (*Container, error) {
	stdin, copyOutput, err := instance.Create(ctx)
	if err != nil {
		return nil, err
	}
	c := &Container{
		spec: spec, workspace: workspace, instance: instance, pod: pod,
		launches: make(chan launch, 1), launched: make(chan error, 1), done: make(chan struct{}),
	}
	c.isSpare.Store(spec.Spare)
	if c.pipe, err = openPipe(stdin, copyOutput); err != nil {
		return nil, err
	}
	go c.supervise(log)
	if pod != nil {
		go c.pipe.watch(time.Tick(wire.Heartbeat))
	}

	// The launch is prepared and sent during the start, so the guest need not wait for the runtime's reply to us.
	started := make(chan error, 1)
	go func() { started <- instance.Start(ctx) }()
	if spec.Spare {
		err = <-started
	} else {
		err = c.launch(ctx, spec, func() error { return <-started })
	}
	if err != nil {
		return nil, c.abandon(err)
	}
	return c, nil
}

// launch has the guest start a command. awaitStart returns once the runtime has started the guest.
func (c *Container) launch(ctx context.Context, spec Spec, awaitStart func() error) error {
	if spec.BeforeStart != nil {
		spec.BeforeStart()
	}
	marker, err := createMarker(c.workspace)
	if err != nil {
		_ = awaitStart() // A stop that overtook the start would leave the container running.
		return err
	}
	defer os.Remove(marker)
	c.isAlone.Store(spec.Alone)
	c.launches <- launch{gateway: spec.Gateway, request: wire.Launch{
		Marker: filepath.Base(marker), Folder: spec.Folder, Command: spec.Command, Env: spec.Env,
		TunnelNames: spec.TunnelNames, AwaitBackground: spec.AwaitBackground, Pod: c.pod,
	}}
	if err := awaitStart(); err != nil {
		return err
	}
	select {
	case err := <-c.launched:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// abandon stops a container whose start has failed, and adds what that shows to the cause.
func (c *Container) abandon(cause error) error {
	if closing := c.Close(); errors.Is(closing, ErrUnavailable) {
		return closing
	}
	if stderr := c.Wait().Stderr; stderr != "" {
		return fmt.Errorf("%w: %s", cause, stderr)
	}
	return cause
}

// supervise runs until the runtime confirms the stop, whatever the guest says.
func (c *Container) supervise(log *slog.Logger) {
	defer close(c.done)
	var code int
	var err error
	select {
	case l := <-c.launches:
		c.pipe.serve(l.gateway, log)
		err = c.pipe.launch(l.request, log)
	case <-c.pipe.ctx.Done():
		err = c.pipe.broken(io.EOF)
	}
	c.launched <- err
	if err == nil {
		code, err = c.pipe.awaitExit()
	}
	wasClosed := c.closed.Load()
	c.pipe.close()
	c.exit, c.stopErr = c.instance.Stop()
	c.exit.Stderr = c.pipe.wait()
	c.pipe.noteLimits(wire.LimitsHit{Memory: c.exit.OutOfMemory})
	switch {
	case err == nil:
		c.exit.Code, c.exit.Err = code, nil
		if terminator, ok := c.instance.(Terminator); ok && code == exitTerminated {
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

// Done is closed when Wait would return.
func (c *Container) Done() <-chan struct{} { return c.done }

// Close kills the container, and returns once only the guest can run code in it and every gateway handler
// has returned. An error means that this could not be confirmed. It may be called again.
func (c *Container) Close() error {
	c.closed.Store(true)
	confirmed := c.kill(killTimeout)
	c.pipe.close()
	if confirmed {
		c.pipe.wait()
		return nil
	}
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
