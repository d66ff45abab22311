package box

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

const (
	listenPoll = 50 * time.Millisecond
	// maxCommandBytes is well under the kernel's limit for one argument.
	maxCommandBytes = 64 << 10
)

// A server implements orchestrator.Server.
type server struct {
	container *sandbox.Container
	port      int
	output    *serverOutput
	closed    atomic.Bool
	// ended is done once the box has stopped and failure is set.
	ended   context.Context
	failure error
}

// Serve implements orchestrator.Engine.
func (e *Engine) Serve(ctx context.Context, plan orchestrator.Plan, command string, port int, host orchestrator.ServerHost) (orchestrator.Server, error) {
	switch {
	case port < 1 || port > math.MaxUint16 || port == wire.GatewayPort:
		return nil, orchestrator.Problem(fmt.Sprintf("The port must be from 1 to 65535, and not %d, which is DisClaw's own.", wire.GatewayPort))
	case len(command) > maxCommandBytes || strings.ContainsRune(command, 0):
		return nil, orchestrator.Problem(fmt.Sprintf("The command must be text of at most %d KB. Put a longer one in a script.", maxCommandBytes>>10))
	}
	image, err := e.image(ctx, plan, func(string) {})
	if err != nil {
		return nil, err
	}
	s, l := &server{port: port, output: newServerOutput()}, e.launch(plan)
	if len(l.Variables) > 0 {
		s.output.note("A preview gets none of the variables that the operator gave this agent, since they are secrets.")
	}
	gate := gateway.New(gateway.Policy{
		ForServer: true, Model: e.model, Egress: e.options.Egress, Mode: plan.Profile.Network.Mode, Hosts: plan.Profile.Network.Hosts,
	})
	gate.Open(s.reportTo(host))
	// Stdin stays open, since many a development server exits at its end.
	s.container, err = e.options.Runtime.Start(ctx, sandbox.Spec{
		Agent: plan.Agent, Folder: plan.Folder, Image: image, Env: l.ServerEnvironment(), Gateway: gate,
		Command: withGit(plan, nil, []string{"sh", "-c", `exec bash -c "$1" 2>&1`, "sh", command}, lfsSettings),
		Seccomp: plan.Profile.Seccomp, Shell: true, Limits: sandbox.Limits(plan.Profile.Limits),
		TunnelNames: l.HasNetwork(), AwaitBackground: true, Progress: plan.Progress,
	})
	if err != nil {
		gate.Close()
		return nil, explain(err)
	}
	var end context.CancelFunc
	s.ended, end = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer end()
		defer gate.Close()
		s.supervise()
	}()
	if err := s.awaitPort(ctx, e.options.ListenLimit); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for _, note := range limitNotes(s.container.LimitsHit(ctx)) {
		s.output.note(note)
	}
	return s, nil
}

func (s *server) reportTo(host orchestrator.ServerHost) gateway.Run {
	actionOf := func(traffic gateway.Action) orchestrator.Action {
		kind, verb := orchestrator.Request, "Request "
		if traffic.Kind == gateway.Host {
			kind, verb = orchestrator.ReachHost, "Connect to "
		}
		return orchestrator.Action{Kind: kind, Name: traffic.Target, Summary: claude.OneLine(verb+traffic.Target, claude.MaxSummaryBytes)}
	}
	explainRefusal := func(traffic gateway.Action, verdict orchestrator.Verdict) {
		if verdict.Refused {
			s.output.note("Refused " + claude.OneLine(traffic.Target, claude.MaxSummaryBytes) + ": " + strings.TrimSuffix(verdict.Reason, ".") + ".")
		}
	}
	return gateway.Run{
		Ask: func(ctx context.Context, traffic gateway.Action) (bool, string) {
			verdict := host.Decide(ctx, actionOf(traffic))
			explainRefusal(traffic, verdict)
			return !verdict.Refused, verdict.Reason
		},
		Judged: func(traffic gateway.Action, allowed bool, reason string) {
			verdict := orchestrator.Verdict{Refused: !allowed, Reason: reason}
			host.Record(actionOf(traffic), verdict)
			explainRefusal(traffic, verdict)
		},
	}
}

// supervise returns once the container has stopped.
func (s *server) supervise() {
	s.output.drain(s.container.Stdout())
	exit := s.container.Wait()
	if s.closed.Load() {
		return
	}
	var cause string
	switch {
	case exit.Err != nil:
		cause = "The container was stopped from outside."
	case exit.Code == 0:
		cause = "The command ended, and left nothing running."
	default:
		cause = fmt.Sprintf("The command exited with code %d.", exit.Code)
	}
	s.failure = errors.Join(s.failed(context.Background(), cause), exit.Err)
}

// failed adds to a cause the limits that the box has run into.
func (s *server) failed(ctx context.Context, cause string) error {
	cause = strings.Join(append([]string{cause}, limitNotes(s.container.LimitsHit(ctx))...), " ")
	return &orchestrator.ServerError{Cause: cause, Output: s.Output()}
}

// awaitPort gives up early on a command that listens elsewhere and has fallen silent.
func (s *server) awaitPort(ctx context.Context, limit time.Duration) error {
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(s.ended, cancel)()
	var others []string
	var askedAt time.Time
	for {
		if conn, err := s.Dial(waiting); err == nil {
			return conn.Close()
		}
		if time.Since(askedAt) > time.Second {
			if ports, err := s.otherPorts(waiting); err == nil {
				others, askedAt = ports, time.Now()
			}
		}
		if len(others) > 0 && s.output.silence() > limit/4 || !retry.Sleep(waiting, listenPoll) {
			break
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case s.ended.Err() != nil:
		return s.failure
	case len(others) > 0:
		return s.failed(ctx, fmt.Sprintf("The command listens on port %s, and not on %d.", strings.Join(others, " and "), s.port))
	}
	return s.failed(ctx, fmt.Sprintf("Nothing listened on port %d of localhost within %.0f seconds.", s.port, limit.Seconds()))
}

func (s *server) otherPorts(ctx context.Context) (others []string, err error) {
	ports, err := s.container.ListeningPorts(ctx)
	if slices.ContainsFunc(ports, func(port uint16) bool { return int(port) == s.port }) {
		return nil, nil // It has just begun to.
	}
	for _, port := range ports {
		others = append(others, strconv.Itoa(int(port)))
	}
	return others, err
}

func (s *server) Dial(ctx context.Context) (net.Conn, error) { return s.container.Dial(ctx, s.port) }

func (s *server) Output() string { return s.output.String() }

func (s *server) Wait() error {
	<-s.ended.Done()
	return s.failure
}

func (s *server) Close() error {
	s.closed.Store(true)
	err := s.container.Close()
	<-s.ended.Done()
	return err
}
