package orchestrator

import (
	"errors"

	"github.com/disclaw/disclaw/internal/notice"
)

// A Problem is an error written for a person: the cause and the next step, with no path, trace or
// secret. It is a notice with fixed words, so that it can be a constant. Wrap it to keep details for the log:
//
//	fmt.Errorf("%w: %w", Problem("The disk is full. Free some space."), err)
type Problem string

func (p Problem) Error() string { return string(p) }

// Notice returns the words for the person.
func (p Problem) Notice() notice.Notice { return notice.Markdown(string(p)) }

type explained interface {
	error
	Notice() notice.Notice
}

// IsProblem reports whether err wraps a Problem or a notice.
func IsProblem(err error) bool { return is[explained](err) }

// Explain returns what a person may be told about err.
func Explain(err error) notice.Notice {
	if problem, ok := errors.AsType[explained](err); ok {
		return problem.Notice()
	}
	return notice.Markdown("Something went wrong on DisClaw's side. Try again; if it keeps happening, the log has the cause.")
}

// replace returns err, or with if err wraps old.
func replace(err, old, with error) error {
	if errors.Is(err, old) {
		return with
	}
	return err
}

// except returns err unless it is the harmless one.
func except(err, harmless error) error { return replace(err, harmless, nil) }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
