package orchestrator

import (
	"context"
	"errors"
	"net"

	"github.com/disclaw/disclaw/store"
)

// A Server is a command that listens on a port, in a box of its own that outlasts a turn.
type Server interface {
	// Dial connects to the port. The connection has CloseWrite. While the box has its most
	// connections open, Dial waits for one to close, until ctx ends.
	Dial(ctx context.Context) (net.Conn, error)
	// Output is the end of what the command has written, and of DisClaw's notes on refused hosts.
	// It is untrusted text, and is still there after the end.
	Output() string
	// Wait returns once the box has stopped: nil after Close, and otherwise an error that wraps a ServerError.
	Wait() error
	// Close may be repeated. It returns once nothing in the box is running or calling the ServerHost.
	Close() error
}

// A ServerHost is the only way back from a Server. Nobody can be asked, so its methods never wait for a person.
type ServerHost interface {
	// Decide judges a connection to a host that the profile does not list.
	Decide(ctx context.Context, action Action) Verdict
	// Record tells of an action that the box's gateway judged by itself.
	Record(action Action, verdict Verdict)
}

// A ServerError means that a server's command did not come to listen, or has ended by itself.
type ServerError struct {
	// Cause is in DisClaw's own words, such as "The command exited with code 1."
	Cause string
	// Output is the Server's last. It is untrusted text.
	Output string
}

func (e *ServerError) Error() string { return e.Cause }

// Serve starts a server in the folder where a tree's turns start. It needs no lock and takes no slot.
// It waits while PauseServers holds the tree, and that also closes the server.
func (o *Orchestrator) Serve(ctx context.Context, agent store.Agent, tree store.Tree, command string, port int) (Server, error) {
	profile, err := o.profileNamed(agent.Profile)
	if err != nil {
		return nil, err
	}
	if !profile.HasShell() {
		return nil, Problem("This agent's profile has no shell, so it cannot run a server.")
	}
	task, err := o.store.TaskOf(ctx, tree)
	if err != nil {
		return nil, err
	}
	plan := o.plan(agent, profile, TurnOptions{Folder: task.Folder()})
	if err := o.adjust(ctx, agent, &plan); err != nil {
		return nil, err
	}
	return o.trackServer(ctx, agent, profile, tree, func(ctx context.Context) (Server, error) {
		defer o.makeRoomFor(&plan)()
		return o.opts.Engine.Serve(ctx, plan, command, port, o.newServerHost(agent))
	})
}

// A Dial connects to a server.
type Dial = func(ctx context.Context) (net.Conn, error)

// A Forwarder is a Box that can pass one port of its localhost on to a server outside it.
type Forwarder interface {
	// Forward replaces what was forwarded before. Port 0 forwards nothing.
	Forward(ctx context.Context, port int, dial Dial) error
}

// ErrPortTaken is Forward's error when a program in the turn's box listens on the port.
var ErrPortTaken = errors.New("a program in the turn's container has the port")

// Forward makes localhost:port in the run's box lead to dial, in place of any earlier port, until the
// box ends. Port 0 frees the port. It is for BeforePrompt, and for hooks and tools that the run's box calls.
func (r *Run) Forward(ctx context.Context, port int, dial Dial) error {
	if box, ok := r.box.(Forwarder); ok {
		return box.Forward(ctx, port, dial)
	}
	return errors.ErrUnsupported
}
