package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

const (
	// An item that has failed this often, which takes 8 seconds, makes way for the later ones.
	setAsideAfter = 6
	// maxSetAside bounds the requests of one channel during an outage.
	maxSetAside = 8
	// An item is given up once it has failed minProofs times while the chat took others, over at least giveUpAfter.
	minProofs, giveUpAfter = 3, 3 * time.Minute
	// A channel that has taken nothing for longOutage needs a person to look.
	longOutage = 15 * time.Minute

	errKeptFailing = Problem("The chat service kept failing it while it took others. Ask for it again, or look in the dashboard.")
)

// errNotYet makes a sender read the item again.
var errNotYet = errors.New("it is too early to send")

// A chatError came from the chat, and not from the store.
type chatError struct{ error }

func (e chatError) Unwrap() error { return e.error }

// An item is a post or a reaction that the chat does not show yet.
type item interface {
	id() int64
	// send also records a success. attempted is set if an earlier try may have had an effect.
	send(ctx context.Context, attempted bool) error
	// makeWay is called after each failure of an item that keeps failing. It reports whether later items may
	// now go first, and whether the chat took something in the item's place.
	makeWay(ctx context.Context) (mayBeSkipped, chatWorks bool)
	giveUp(ctx context.Context, refusal error) error
}

// A sender delivers the items of one kind, with a worker for each channel. An outage is waited out, however
// long. An item is given up only if the chat refuses it, or keeps failing it while it takes others.
type sender struct {
	keyedWorkers
	o    *Orchestrator
	name string
	// next returns a channel's first item apart from some, or store.ErrNotFound.
	next func(ctx context.Context, channelID string, skip []int64) (item, error)
	// failing holds the failures of each channel that has any. Only the channel's worker uses them.
	failing sync.Map
	// unsure holds the ids of the items that were attempted with no known result.
	unsure sync.Map
}

// failures are by the item's id, and 0 stands for reading the store.
type failures map[int64]*failure

type failure struct {
	err            error
	tries          int
	pauses         backoff.BackOff
	since, retryAt time.Time
	isSetAside     bool
	// chatWorked is set if the chat has taken another item since the last try. The failure after that is a proof that this one is at fault.
	chatWorked bool
	proofs     int
	firstProof time.Time
}

func (s *sender) start(ctx context.Context, o *Orchestrator, name string, next func(context.Context, string, []int64) (item, error)) {
	s.o, s.name, s.next = o, name, next
	s.open(func(channelID string) {
		failed := failures{}
		if kept, found := s.failing.LoadAndDelete(channelID); found {
			failed = kept.(failures)
		}
		for s.step(ctx, channelID, failed) {
			s.report(ctx, channelID, failed)
		}
		if s.report(ctx, channelID, failed); len(failed) > 0 {
			s.failing.Store(channelID, failed)
		}
	})
}

// step tries one item, and reports whether there may be more.
func (s *sender) step(ctx context.Context, channelID string, failed failures) bool {
	var skip []int64
	for id, f := range failed {
		if !f.isSetAside {
			retry.Sleep(ctx, time.Until(f.retryAt))
		} else if f.retryAt.After(time.Now()) {
			skip = append(skip, id)
		}
	}
	next, err := s.next(ctx, channelID, skip)
	switch {
	case ctx.Err() != nil:
		return false
	case errors.Is(err, store.ErrNotFound):
		maps.DeleteFunc(failed, func(id int64, _ *failure) bool { return !slices.Contains(skip, id) }) // they are no longer wanted
		return false
	case err != nil:
		s.noteFailure(channelID, failed, 0, err)
		return true
	}
	delete(failed, 0)
	_, attempted := s.unsure.Load(next.id())
	switch err = next.send(ctx, attempted); {
	case errors.Is(err, errNotYet):
		return true
	case err == nil:
		for _, other := range failed {
			other.chatWorked = other.isSetAside
		}
	case IsProblem(err):
		err = next.giveUp(context.WithoutCancel(ctx), err)
	}
	if err != nil && ctx.Err() == nil {
		err = s.findWayRound(ctx, channelID, failed, next, err)
	}
	if err == nil {
		delete(failed, next.id())
		s.unsure.Delete(next.id())
	} else {
		s.unsure.Store(next.id(), true)
	}
	return true
}

func (s *sender) noteFailure(channelID string, failed failures, id int64, err error) *failure {
	if failed[id] == nil {
		failed[id] = &failure{since: time.Now(), pauses: retry.Policy{}.BackOff()}
	}
	f := failed[id]
	pause := f.pauses.NextBackOff()
	f.err, f.tries, f.retryAt = err, f.tries+1, time.Now().Add(pause)
	s.o.log.Warn("cannot reach the chat, will try again", "channel", channelID, "in", pause, "error", err)
	return f
}

// findWayRound sets aside an item that keeps failing. It returns nil once it has given the item up.
func (s *sender) findWayRound(ctx context.Context, channelID string, failed failures, next item, err error) error {
	f := s.noteFailure(channelID, failed, next.id(), err)
	if f.tries < setAsideAfter || !is[chatError](err) {
		f.isSetAside = false
		return err
	}
	mayBeSkipped, chatWorks := next.makeWay(ctx)
	if chatWorks || f.chatWorked {
		if f.chatWorked, f.proofs = false, f.proofs+1; f.proofs == 1 {
			f.pauses.Reset() // an outage may have ended this moment
			f.firstProof, f.retryAt = time.Now(), time.Now().Add(f.pauses.NextBackOff())
		}
		if f.proofs >= minProofs && time.Since(f.firstProof) >= giveUpAfter {
			return next.giveUp(context.WithoutCancel(ctx), fmt.Errorf("%w: %w", errKeptFailing, err))
		}
	}
	if f.isSetAside = mayBeSkipped && (f.isSetAside || len(failed) <= maxSetAside); f.isSetAside {
		time.AfterFunc(time.Until(f.retryAt), func() { s.wake(channelID) })
	}
	return err
}

// report shows a channel's failures as stuck, or that it has none.
func (s *sender) report(ctx context.Context, channelID string, failed failures) {
	key := strings.ToLower(s.name) + ":" + channelID
	var worst *failure
	for _, f := range failed {
		if worst == nil || !f.isSetAside {
			worst = f
		}
	}
	if worst == nil {
		s.o.ClearStuck(key)
		return
	}
	stuck := Stuck{What: notice.New("%s in %s", s.name, notice.Channel(channelID)), ChannelID: channelID, After: stuckAfter}
	if agent, err := s.o.store.AgentAt(ctx, channelID); err == nil {
		stuck.Agent = agent.Name
	}
	switch {
	case !is[chatError](worst.err):
		s.o.ReportTry(key, stuck, worst.err)
		return
	case worst.isSetAside:
		stuck.Why, stuck.EndsByItself = notice.Markdown("The chat service keeps failing one of them. The later ones go first, and DisClaw tries it again."), true
		if worst.proofs >= minProofs {
			stuck.After = 0
		}
	default:
		stuck.Why = notice.Markdown("The chat service keeps failing them. They are kept, and sent when it works again. If this lasts, check its status page, the network and the log.")
		stuck.EndsByItself = time.Since(worst.since) < longOutage
	}
	s.o.SetStuck(key, stuck)
}
