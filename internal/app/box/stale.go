package box

import (
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/internal/workspace"
)

// A fingerprint is everything that a box was started from.
type fingerprint struct {
	launch claude.Launch
	date   string
	files  workspace.Stamp
}

func (b *box) Stale() bool { return !b.Usable() || b.outdated == nil || b.outdated() }

// watch returns a function that reports whether a box would now start from anything else than l
// and the files as they are. It must be called before the CLI starts.
func (e *Engine) watch(l claude.Launch) (outdated func() bool) {
	then, firstErr := e.fingerprint(l)
	return func() bool {
		now, err := e.fingerprint(e.launch(l.Plan))
		if err = errors.Join(firstErr, err); err != nil {
			e.options.Log.Debug("cannot tell whether a container is up to date", "agent", l.Agent, "error", err)
		}
		return err != nil || !reflect.DeepEqual(then, now)
	}
}

func (e *Engine) fingerprint(l claude.Launch) (fingerprint, error) {
	if e.options.Workspaces == nil {
		return fingerprint{}, errors.New("the engine cannot see the workspaces")
	}
	files, err := e.options.Workspaces.Stamp(l.Agent, func(s *workspace.Stamper) { claude.StampLoaded(s, l.Plan) })
	l.Progress = nil // A function never compares as equal.
	l.Routes = slices.Clone(l.Routes)
	for i := range l.Routes {
		l.Routes[i].Secret = nil // It is asked anew for every request, and functions cannot be compared.
	}
	return fingerprint{l, time.Now().In(l.Location).Format("2006-01-02 -0700"), files}, err
}
