package box

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
)

var (
	errOutOfMemory    = errors.New("the container ran out of memory")
	errNoProcesses    = errors.New("the container reached its limit of processes")
	errKilled         = errors.New("the CLI or its container was killed")
	errSameCredential = errors.New("the model's service has rejected this credential")

	errPackages = notice.New("The agent's image had to be built again, and its Debian packages could not be installed. "+
		"Try again, or change its packages with %s; the log has the cause.", notice.ConfigureAgent)
)

const (
	errNoStart = orchestrator.Problem("The claude CLI did not start. " +
		"Check claude_command in disclaw.yaml and CLAUDE_PATH; the log has the cause.")
	errNoMemory = orchestrator.Problem("The claude CLI ran out of memory as it started. " +
		"Raise the memory limit of the agent's profile.")
	errFewProcesses = orchestrator.Problem("The claude CLI reached the limit of processes as it started. " +
		"Raise that limit in the agent's profile.")
	errKilledEarly = orchestrator.Problem("The agent's container was killed as it started. " +
		"Send the message again; if this keeps happening, look for what stops containers on DisClaw's machine.")
)

// explain gives the sandbox's errors the meaning that the orchestrator knows.
func explain(err error) error {
	if errors.Is(err, sandbox.ErrUnavailable) {
		err = fmt.Errorf("%w: %w", orchestrator.ErrEngineUnavailable, err)
	}
	if known, ok := errors.AsType[*sandbox.Error](err); ok {
		return fmt.Errorf("%w: %w", orchestrator.Problem(sentence(known)), err)
	}
	return err
}

func sentence(known *sandbox.Error) string {
	return strings.ToUpper(known.Text[:1]) + known.Text[1:] + "."
}

// ofKind finds the sandbox's own words for an error of one kind.
func ofKind(err, kind error) (*sandbox.Error, bool) {
	known, ok := errors.AsType[*sandbox.Error](err)
	return known, ok && errors.Is(known, kind)
}

// roomDelay is short, since a start has waited by itself before it gives up.
const roomDelay = 10 * time.Second

// waitFor sends one message back to its queue with the reason. That pauses nobody else, and is not an attempt.
func waitFor(reason *sandbox.Error) error {
	return orchestrator.Delay{Until: time.Now().Add(roomDelay), Reason: notice.New("%s I will keep trying.", notice.Text(sentence(reason)))}
}

// Explain returns what a person may be told about an error of the sandbox.
func Explain(err error) notice.Notice { return orchestrator.Explain(explain(err)) }

// explainStart marks a failure of no known cause as worth a try with another container.
func explainStart(err error) error {
	// The pod that tries an agent's own image can be taken away, before the message has gone anywhere.
	for _, kind := range []error{sandbox.ErrNoRoom, sandbox.ErrTakenAway} {
		if reason, ok := ofKind(err, kind); ok {
			return waitFor(reason)
		}
	}
	if err = explain(err); orchestrator.IsProblem(err) {
		return err
	}
	return fmt.Errorf("%w: %w", orchestrator.ErrBadStart, err)
}

func explainHandshake(err error) error {
	if reason, ok := ofKind(err, sandbox.ErrTakenAway); ok {
		return waitFor(reason)
	}
	switch {
	case orchestrator.IsProblem(err):
		return err
	case errors.Is(err, sandbox.ErrUnavailable):
		return explain(err)
	case errors.Is(err, errOutOfMemory):
		return fmt.Errorf("%w: %w", errNoMemory, err)
	case errors.Is(err, errNoProcesses):
		return fmt.Errorf("%w: %w", errFewProcesses, err)
	case errors.Is(err, errKilled):
		return fmt.Errorf("%w: %w: %w", errKilledEarly, orchestrator.ErrBadStart, err)
	default:
		return fmt.Errorf("%w: %w: %w", errNoStart, orchestrator.ErrBadStart, err)
	}
}

// outcomeOfExit returns an error only when the runtime is down, so that the message waits for it.
func outcomeOfExit(outcome orchestrator.Outcome, cause error) (orchestrator.Outcome, error) {
	switch {
	case errors.Is(cause, sandbox.ErrUnavailable):
		return outcome, explain(cause)
	case errors.Is(cause, errOutOfMemory):
		outcome.Kind = orchestrator.OutOfMemory
	case errors.Is(cause, errNoProcesses):
		outcome.Kind, outcome.Text = orchestrator.Crashed, "It started more processes than its profile allows."
	default:
		outcome.Kind = orchestrator.Crashed
		if reason, ok := ofKind(cause, sandbox.ErrTakenAway); ok {
			outcome.Text = sentence(reason)
		}
	}
	return outcome, nil
}
