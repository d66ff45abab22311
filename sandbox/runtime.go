// Package sandbox runs one command in a locked container: no network, one folder, and one pipe
// that carries its stdio and its connections to a gateway.
//
// A Runtime makes the containers. Each runtime is a package below this one, as docker is, and
// internal/app chooses among them.
package sandbox

import (
	"context"
	"errors"
	"io"

	"github.com/disclaw/disclaw/images"
)

// A Runtime starts containers. Its errors wrap ErrUnavailable if a later try can succeed.
type Runtime interface {
	// Start applies every lock of the Spec to an Instance, and passes that to Launch. The context
	// bounds the start only. The caller must close the container.
	Start(ctx context.Context, spec Spec) (*Container, error)
	// Sweep removes this installation's containers, except those that are in use, and what a killed
	// process has left of other containers and their folders.
	Sweep(ctx context.Context) error
	// Ping returns nil if containers can be started now.
	Ping(ctx context.Context) error
	// Root returns the folder of workspaces as this process sees it, once containers can use it.
	Root(ctx context.Context) (string, error)
}

// An Instance is one container in its Runtime's terms. Launch calls each method once, in this order.
type Instance interface {
	// Create makes the container, and connects to its guest's stdio. copyOutput runs until the
	// output ends or stdin is closed.
	Create(ctx context.Context) (stdin io.WriteCloser, copyOutput func(stdout, stderr io.Writer) error, err error)
	// Start starts the guest.
	Start(ctx context.Context) error
	// Stop returns once nothing runs in the container, with its Code and OutOfMemory, and in Err
	// what ended it from outside. It follows the closing of stdin, at which the guest exits by itself.
	Stop() (Exit, error)
}

// An Owner is an Instance whose user may have to be given the workspace.
type Owner interface {
	// Own precedes the launch in a spare. The marker will show whether the folder is usable.
	Own(workspace string)
}

// A Hider is an Instance that may keep the command from the guest's pipe and memory.
type Hider interface {
	// HidesGuest reports whether it does. Then the guest's word is proof that nothing runs.
	HidesGuest() bool
}

// A Terminator is an Instance whose runtime may send SIGTERM, which the guest passes on to the command.
type Terminator interface {
	// WhyTerminated follows Stop if the command ended by that signal. It returns nil if the runtime sent none.
	WhyTerminated() error
}

// Images provides the images that a Runtime starts.
type Images interface {
	// Image returns a name for Spec.Image. progress may be nil; it gets a short line for each slow step.
	Image(ctx context.Context, recipe images.Recipe, progress func(step string)) (string, error)
}

// An Error has a Text that is fit for chat. The errors that wrap it add detail, such as host paths,
// that is for the log only.
type Error struct {
	Text string
	Kind error // a more general error that this one also matches, or nil
}

func (e *Error) Error() string { return e.Text }

func (e *Error) Unwrap() error { return e.Kind }

var (
	ErrUnavailable = errors.New("the runtime cannot be reached")
	// ErrNoRoom is the Kind of an Error that says why this one container cannot start yet. Others may.
	ErrNoRoom = errors.New("the container has to wait")
	// ErrTakenAway is the Kind of an Error in Exit.Err that says why the runtime ended or lost a container.
	ErrTakenAway = errors.New("the container was taken away")

	ErrMount       error = &Error{Text: "a container cannot use the workspaces folder: put workspaces_root where Docker can share it and its owner can write, or under Compose set DISCLAW_WORKSPACES to a volume"}
	ErrNoCommand   error = &Error{Text: "the agent's image has no such command: check claude_command in disclaw.yaml and CLAUDE_PATH"}
	ErrNoWorkspace error = &Error{Text: "the agent's workspace folder is missing or is a link: put the real folder back under workspaces_root"}
)
