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
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// exitGrace is how long a CLI that has closed its output gets to show why.
const exitGrace = 5 * time.Second

var errOutOfMemory = errors.New("the container ran out of memory")

// A process is a started CLI.
type process struct {
	stdin  io.Writer
	stdout io.Reader
	// wait says why the CLI ended, and never returns nil.
	wait func(context.Context) error
	// close ends the CLI, and with it any blocked use of stdin and stdout.
	close func() error
}

// A box is one CLI and its gateway.
type box struct {
	process  process
	gateway  *gateway.Gateway
	session  string
	location *time.Location
	log      *slog.Logger

	lost    bool // the session to resume does not exist
	events  chan event
	readErr error // may be read once events is closed
	outbox  chan command
	closing chan struct{}
	tasks   sync.WaitGroup
	close   func() error

	mu   sync.Mutex
	used bool
}

// attach starts to talk to the process, which the box owns from now on.
func (b *box) attach(p process) {
	b.process, b.events, b.closing = p, make(chan event), make(chan struct{})
	b.outbox = make(chan command, 4*maxOpenCalls)
	b.close = sync.OnceValue(b.shutDown)
	b.tasks.Go(b.read)
	b.tasks.Go(b.write)
}

// handshake installs the guard's hook, and returns once the CLI is ready for a message.
func (b *box) handshake(ctx context.Context) error {
	b.send(request("initialize", guardHook))
	for {
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for the CLI to start: %w", context.Cause(ctx))
		case e, open := <-b.events:
			switch {
			case !open:
				return b.causeOfDeath(ctx)
			case e.Type == "control_response" && e.Response.Subtype == "success":
				return nil
			case e.StartupFailure == "resume_target_not_found":
				b.lost = true
				return nil
			case e.StartupFailure == "config_file_invalid":
				return errDamagedState
			case e.Type == "control_response", e.Type == "result":
				return fmt.Errorf("the CLI refused to start: %.200q %.200q %.500q", e.Response.Error, e.StartupFailure, strings.Join(e.Errors, "; "))
			}
		}
	}
}

// Session implements orchestrator.Box.
func (b *box) Session() string { return b.session }

// Close implements orchestrator.Box.
func (b *box) Close() error { return b.close() }

func (b *box) shutDown() error {
	b.mu.Lock()
	b.used = true
	b.mu.Unlock()
	close(b.closing)
	b.gateway.Close()
	defer b.tasks.Wait()
	return b.process.close()
}

// send never blocks. Only a CLI that has stopped reading can fill the outbox.
func (b *box) send(c command) {
	select {
	case b.outbox <- c:
	default:
	}
}

func (b *box) write() {
	encoder := json.NewEncoder(b.process.stdin)
	for {
		select {
		case c := <-b.outbox:
			if encoder.Encode(c) != nil {
				return // The CLI has ended, which the reader reports.
			}
		case <-b.closing:
			return
		}
	}
}

func (b *box) read() {
	defer close(b.events)
	b.readErr = readEvents(b.process.stdout, func(e event) bool {
		select {
		case b.events <- e:
			return true
		case <-b.closing:
			return false
		}
	})
}

func (b *box) causeOfDeath(ctx context.Context) error {
	if errors.Is(b.readErr, errGarbage) {
		return b.readErr
	}
	ctx, cancel := context.WithTimeout(ctx, exitGrace)
	defer cancel()
	return errors.Join(b.process.wait(ctx), b.readErr)
}

func (b *box) died(ctx context.Context) orchestrator.Outcome {
	err := b.causeOfDeath(ctx)
	b.log.Warn("the CLI ended without a result", "error", err)
	if errors.Is(err, errOutOfMemory) {
		return orchestrator.Outcome{Kind: orchestrator.OutOfMemory}
	}
	return orchestrator.Outcome{Kind: orchestrator.Crashed}
}
