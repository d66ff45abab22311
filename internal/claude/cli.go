// Package claude is the claude CLI's protocol: its command line and environment (launch.go), its
// stream-json messages (protocol.go), and one turn in them (turn.go). It starts no process.
package claude

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
)

// warmUpAfter is how long a CLI waits for its message before it uses the time to warm up.
const warmUpAfter = 50 * time.Millisecond

// ErrExited means that the CLI's output ended early. Whoever started it can find out why.
var ErrExited = errors.New("the CLI's output ended")

const errDamagedState = orchestrator.Problem("The claude CLI's state file is damaged. " +
	"Delete `.disclaw/home/.claude/.claude.json` in the agent's workspace; no conversation is lost with it.")

// A Process is a started CLI.
type Process struct {
	Stdin  io.Writer
	Stdout io.Reader
	// Stop ends the CLI, and with it any blocked use of Stdin and Stdout.
	Stop func() error
}

// A CLI is our side of one process, which serves one message.
type CLI struct {
	process Process
	launch  Launch
	session string
	log     *slog.Logger
	tools   hostTools
	servers mcpServers
	web     *webCalls

	steering steering
	// unresumable says why the session cannot be continued, if it cannot.
	unresumable orchestrator.OutcomeKind
	ranTools    bool
	lastFailure atomic.Pointer[orchestrator.Outcome] // see ModelFailed
	fatal       chan orchestrator.Outcome

	events  chan event
	readErr error // may be read once events is closed
	input   chan command
	tasks   sync.WaitGroup
	close   func() error

	// ready is closed after the handshake, and closing by Close.
	ready, closing chan struct{}
	// used is set by Run or Close, and exited when the output ends.
	used, exited atomic.Bool
	// running is held throughout Run.
	running sync.Mutex
}

// New starts to talk to a process that was started from launch. Close stops it.
func New(process Process, launch Launch, session string, log *slog.Logger) *CLI {
	c := &CLI{
		process: process, launch: launch, session: session, log: log,
		tools: launch.Tools, servers: launch.servers(), web: &webCalls{public: launch.isPublic(), fetches: map[string]*fetch{}},
		events: make(chan event), input: make(chan command, 4*maxOpenCalls), fatal: make(chan orchestrator.Outcome, 1),
		ready: make(chan struct{}), closing: make(chan struct{}), steering: steering{pending: map[string]bool{}},
	}
	c.close = sync.OnceValue(c.shutDown)
	c.tasks.Go(c.read)
	c.tasks.Go(c.write)
	return c
}

// Initialize returns once the CLI is ready for a message. It may then wait for Run for any time.
func (c *CLI) Initialize(ctx context.Context) error {
	if err := c.handshake(ctx); err != nil {
		return err
	}
	close(c.ready)
	time.AfterFunc(warmUpAfter, c.warmUp)
	return nil
}

// Session is the id under which the CLI records its work.
func (c *CLI) Session() string { return c.session }

// Usable reports whether Run could still give an answer.
func (c *CLI) Usable() bool { return c.unresumable == "" && !c.exited.Load() && !c.used.Load() }

// Close may be repeated. It returns once the process has stopped and Run has returned.
func (c *CLI) Close() error { return c.close() }

// handshake installs the guard's hook.
func (c *CLI) handshake(ctx context.Context) error {
	hello := hostRequest{Subtype: "initialize", Hooks: json.RawMessage(guardHook), Trust: c.launch.folderTrust()}
	if len(c.tools) > 0 {
		hello.HostServers = []string{hostServer}
		hello.Manifests = map[string]mcpManifest{hostServer: {json.RawMessage(hostServerInfo), c.tools.list()}}
	}
	c.send(request(hello))
	for {
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for the CLI to start: %w", context.Cause(ctx))
		case e, open := <-c.events:
			switch {
			case !open:
				return c.endOfOutput()
			case e.Type == "control_response" && e.Response.Subtype == "success" && c.launch.Folder != "" && e.Response.RequestID != updateSettings:
				c.send(allowImports())
			case e.Type == "control_response" && e.Response.Subtype == "success":
				return nil
			case e.StartupFailure == "resume_target_not_found", e.Type == "result" && c.launch.ForkAt != "":
				c.unresumable = orchestrator.SessionLost
				return nil
			case e.ResumeFailed:
				c.log.Warn("the CLI cannot read the session", "error", OneLine(strings.Join(e.Errors, "; "), 500))
				c.unresumable = orchestrator.SessionRefused
				return nil
			case e.StartupFailure == "config_file_invalid":
				return errDamagedState
			case e.Type == "control_response", e.Type == "result":
				return fmt.Errorf("the CLI refused to start: %.200q %.200q %.500q", e.Response.Error, e.StartupFailure, strings.Join(e.Errors, "; "))
			}
		}
	}
}

// warmUp has a CLI that still waits measure its context. For that it builds most of a request, which
// makes the real one quicker. A summary needs no model, and leaves no trace in the session.
func (c *CLI) warmUp() {
	if !c.used.Load() {
		c.send(request(hostRequest{Subtype: "get_context_usage", Detail: "summary"}))
	}
}

func (c *CLI) shutDown() error {
	c.used.Store(true)
	c.steering.finish(true)
	close(c.closing)
	err := c.process.Stop()
	c.running.Lock()
	defer c.running.Unlock()
	c.tasks.Wait()
	return err
}

// send never blocks. Only a CLI that has stopped reading can fill the queue.
func (c *CLI) send(line command) {
	select {
	case c.input <- line:
	default:
	}
}

func (c *CLI) write() {
	encoder := json.NewEncoder(c.process.Stdin)
	for {
		select {
		case line := <-c.input:
			if encoder.Encode(line) != nil {
				return // The CLI has ended, which the reader reports.
			}
		case <-c.closing:
			return
		}
	}
}

func (c *CLI) read() {
	defer close(c.events)
	defer c.exited.Store(true)
	hasAnswered := false
	c.readErr = readEvents(c.process.Stdout, func(e event) bool {
		if !hasAnswered && e.notesLostTask() {
			return true
		}
		hasAnswered = hasAnswered || e.Type == "result"
		used := c.used.Load()
		if e.Request.Subtype == "mcp_message" && (e.Request.MCP.Method != "tools/call" || !used) {
			c.send(c.tools.answer(e))
			return true
		}
		idle := c.ready
		if used {
			idle = nil
		}
		select {
		case c.events <- e:
		case <-idle: // Nothing needs the events between the handshake and the message.
			if e.Type == "control_response" {
				c.log.Debug("the CLI has warmed up")
			}
		case <-c.closing:
			return false
		}
		return true
	})
}

func (c *CLI) endOfOutput() error {
	if errors.Is(c.readErr, errGarbage) {
		return c.readErr
	}
	return errors.Join(ErrExited, c.readErr)
}
