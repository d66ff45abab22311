package orchestrator

import (
	"errors"
	"fmt"
)

// A Problem is an error written for the person in the chat: the cause and the next step, with
// no path, trace or secret. Wrap it to keep details for the log:
//
//	fmt.Errorf("%w: %w", Problem("The disk is full. Free some space."), err)
type Problem string

func (p Problem) Error() string { return string(p) }

// Problemf formats a Problem.
func Problemf(format string, args ...any) Problem { return Problem(fmt.Sprintf(format, args...)) }

// IsProblem reports whether err wraps a Problem.
func IsProblem(err error) bool {
	_, ok := errors.AsType[Problem](err)
	return ok
}

// Explain returns what chat may be told about err.
func Explain(err error) string {
	if problem, ok := errors.AsType[Problem](err); ok {
		return string(problem)
	}
	return "Something went wrong on DisClaw's side. Try again; if it keeps happening, the log has the cause."
}
