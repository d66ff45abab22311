package simulation

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	eventsPerWorld = 120
	// Nearly every delay is a few ticks, so that things often happen at the same instant, and race.
	tick = 250 * time.Millisecond
)

// A world is one installation with its people, from its first start until all is answered.
//
// All of the simulation's code runs under mu. It lets go of that only in outside, to call DisClaw or to sleep.
type world struct {
	t        *testing.T
	total    totals
	profiles *profiles.Set
	home     string
	settings
	// events draws what people do and what fails. luck draws all that depends on the order of goroutines.
	events, luck *rand.Rand
	began        time.Time

	mu sync.Mutex
	// process is nil while DisClaw is down.
	process *process
	// since and until hold when each fault began and is lifted.
	since, until map[fault]time.Time
	// troubledUntil is the end of the latest fault of the disk or the store.
	troubledUntil time.Time
	// calmFrom is when nothing that holds up every agent is left, and workedAt when an agent last made progress.
	calmFrom, workedAt time.Time
	// opusCalmFrom is the end of the latest limit on that model.
	opusCalmFrom time.Time
	// The guest may be out from the moment in which that is asked for, and is revoked once DisClaw has agreed.
	guestIsOut, guestWasOut, guestIsRevoked bool
	backup                                  *backup
	// lastSchedule is when the last schedule is due.
	lastSchedule time.Time
	restores     int

	agents   []*agent
	channels map[string]*channel
	sessions map[string]*session
	// messages are in the order of their sending, and byName has each under its name.
	messages []*message
	byName   map[string]*message
	// delegations are by the number that DisClaw gave them.
	delegations map[string]*message
	serial      int
	// trees are by the id of the agent's channel or the task's thread.
	trees map[string]*tree
	// serving holds the message whose prompt was the last to be made, by boxKey.
	serving map[string]*message
	// fullAt is when all slots were last seen to be taken.
	fullAt time.Time

	lines      []line
	violations []violation
}

// settings differ from world to world. A limit of 0 is none.
type settings struct {
	slots, perMinute, dailyRuns, dailyTokens int
	warm                                     poolSize
	streaming                                bool
	grace                                    time.Duration
}

// An agent is what the simulation knows of one. Its fields of store.Agent are as they were when it was made.
type agent struct {
	store.Agent
	// isDeleted is set once an admin has asked for that, and isGone once DisClaw may be without it for any reason.
	isDeleted, isGone, mayUseOpus bool
	// tokens is what it has used.
	tokens int
	// inbox is all that people have done in its channel and threads, of which DisClaw has taken the first read.
	inbox []delivery
	read  int
	// taskThreads are those that people know of.
	taskThreads []*channel
	// undoneAt is when /undo was last used on one of its trees, which locks that.
	undoneAt time.Time
}

// A message is what the simulation knows of one. Its name is in its text, and so in its prompt.
type message struct {
	name, sourceID string
	origin         store.Origin
	agent          *agent
	channel        *channel
	author         orchestrator.Person
	sentAt         time.Time
	// parent is the message that this one grew from.
	parent *message
	script []step

	// edits counts its author's changes.
	edits     int
	hasFile   bool
	isDeleted bool
	// owed is what DisClaw has accepted for the agent to hear: the text, its file and every addition.
	owed []string
	// pressed is how its source id will begin, if it stands for a press of a button.
	pressed string
	// isFollowUp is set if DisClaw sent it in its author's name, to have a merge's conflicts resolved.
	isFollowUp bool
	// isTaken is set if DisClaw has agreed to a command or a delegation.
	isTaken bool
	// position is its place in the order in which DisClaw took messages, or 0.
	position int
	// mayStop is set when somebody asks for its end, and isStopped when DisClaw has agreed.
	mayStop, isStopped bool
	// mayFail is set when it meets a fault that is a reason to give up.
	mayFail bool
	// isRestored is set if a restore has made DisClaw forget what became of it, and isOffered until someone has it run.
	isRestored, isOffered bool
	// isHeldBack is set if it was sent while a restored DisClaw had yet to start, and so was offered.
	isHeldBack bool
	// isAnswer is set if an agent got it as the answer to a question.
	isAnswer bool
	// wasCharged is set once the budgets have let it run.
	wasCharged  bool
	stopButtons []string
	// passedAt holds when each other agent got a slot that this message could have had.
	passedAt  map[*agent]time.Time
	runs      []*run
	reaction  store.Reaction
	reactedAt time.Time
}

func (m *message) text() string { return fmt.Sprintf("%s.%d", m.name, m.edits) }
func (m *message) file() string { return m.name + ".txt" }

func (m *message) root() *message {
	if m.parent == nil {
		return m
	}
	return m.parent.root()
}

func newWorld(t *testing.T, seed uint64, database []byte, builtin *profiles.Set, total totals) *world {
	events := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		t: t, total: total, profiles: builtin, home: memoryDir(t), events: events, luck: rand.New(rand.NewPCG(seed, 1)), began: time.Now(),
		since: map[fault]time.Time{}, until: map[fault]time.Time{}, channels: map[string]*channel{}, sessions: map[string]*session{},
		byName: map[string]*message{}, delegations: map[string]*message{}, trees: map[string]*tree{}, serving: map[string]*message{},
		settings: settings{
			slots: oneOf(events, 1, 2, 2, 4), warm: oneOf(events, poolSizes...), streaming: oneOf(events, true, true, false),
			perMinute: oneOf(events, 0, 0, 4, 10), dailyRuns: oneOf(events, 0, 0, 0, 15), dailyTokens: oneOf(events, 0, 0, 0, 0, 4000),
			grace: oneOf(events, time.Second, 10*time.Second),
		},
	}
	require.NoError(t, os.WriteFile(w.database(), database, 0o600))
	return w
}

// memoryDir is in memory where the system has such a folder, since every commit is synced.
func memoryDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "disclaw-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (w *world) database() string { return filepath.Join(w.home, "disclaw.db") }

// play returns a report if a promise was broken.
func (w *world) play() string {
	defer w.lock()()
	worlds.Store(w.database(), w)
	defer worlds.Delete(w.database())
	w.note("%+v", w.settings)
	w.setUp()
	for i := 0; i < eventsPerWorld && len(w.violations) == 0; i++ {
		if w.events.IntN(8) == 0 {
			w.do(faults, w.total.faults)
		} else {
			w.do(actions, w.total.actions)
		}
		w.pass(ticks(w.events, 0, 0, 0, 1, 1, 2, 4, 8, 16, 40))
	}
	if len(w.violations) == 0 {
		w.settle()
	}
	if len(w.violations) == 0 {
		w.checkEnd()
	}
	w.shutDown()
	for _, m := range w.messages {
		if m.origin == store.FromChat || m.isTaken || m.wasCharged {
			w.total.messages["from "+cmp.Or(string(m.origin), "chat")]++
		}
	}
	return w.report()
}

// An event is an action or a fault. It reports whether there was anything to do it to.
type event struct {
	name   string
	weight int
	happen func(*world, *rand.Rand) bool
}

// do gives the event a source of its own, so that however much it draws, the next event is the same.
func (w *world) do(events []event, counts tally) {
	var sum int
	for _, e := range events {
		sum += e.weight
	}
	at, dice := w.events.IntN(sum), rand.New(rand.NewPCG(w.events.Uint64(), 0))
	for _, e := range events {
		if at -= e.weight; at < 0 {
			if e.happen(w, dice) && e.name != "" {
				counts[e.name]++
			}
			return
		}
	}
}

// pass lets time go by, in which a supervisor starts DisClaw again.
func (w *world) pass(d time.Duration) {
	if d == 0 {
		return
	}
	w.outside(func() { time.Sleep(d) })
	if w.process != nil && w.process.hasExited {
		w.process = nil
	}
	if w.process == nil {
		w.start()
	}
	w.checkWaiting()
	w.checkProgress()
}

// rest returns when nothing more can happen at this instant.
func (w *world) rest() { w.outside(synctest.Wait) }

// settle lifts all faults, and answers what is asked until nothing is left to do.
func (w *world) settle() {
	const limit = 3 * time.Hour
	w.note("all faults are lifted")
	clear(w.until)
	w.calmFrom = maxTime(w.calmFrom, time.Now())
	if w.process != nil {
		w.process.fuse = 0
	}
	for began, quiet := time.Now(), 0; quiet < 2 && len(w.violations) == 0; {
		if time.Since(began) > limit {
			w.violate("outcome", nil, "work is left %s after the last fault: %+v", limit, w.backlog())
			w.checkEnd()
		}
		w.pass(max(10*time.Second, time.Since(began)/4).Truncate(tick))
		w.rest()
		if quiet++; w.pressAll("Run them", "Allow once", "Yes") || !w.isIdle() {
			quiet = 0
		}
	}
}

func (w *world) isIdle() bool {
	p := w.up()
	if p == nil || time.Now().Before(w.lastSchedule) || slices.ContainsFunc(w.agents, func(a *agent) bool { return !a.isGone && a.read < len(a.inbox) }) {
		return false
	}
	return w.backlog() == store.Backlog{} && p.calls == 0
}

func (w *world) backlog() store.Backlog {
	db := w.process.db
	backlog, err := ask(w, func() (store.Backlog, error) { return db.Backlog(context.Background()) })
	require.NoError(w.t, err)
	return backlog
}

func (w *world) lock() (unlock func()) {
	w.mu.Lock()
	return w.mu.Unlock
}

func (w *world) outside(work func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	work()
}

// ask is outside for work with results.
func ask[T any](w *world, work func() (T, error)) (result T, err error) {
	w.outside(func() { result, err = work() })
	return result, err
}

// sleep reports whether all of d passed before ctx ended.
func (w *world) sleep(ctx context.Context, d time.Duration) bool {
	w.outside(func() {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	})
	return ctx.Err() == nil
}

func (w *world) next() int {
	w.serial++
	return w.serial
}

func (w *world) newName(prefix string) string { return fmt.Sprint(prefix, w.next()) }

func oneOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func ticks(dice *rand.Rand, counts ...time.Duration) time.Duration {
	return oneOf(dice, counts...) * tick
}

// pick returns one of the latest few items that fit, or nil.
func pick[T any](dice *rand.Rand, items []*T, latest int, fits func(*T) bool) *T {
	var found []*T
	for i := len(items) - 1; i >= 0 && len(found) < latest; i-- {
		if fits(items[i]) {
			found = append(found, items[i])
		}
	}
	if len(found) == 0 {
		return nil
	}
	return oneOf(dice, found...)
}

// A line of history is worded only if it is printed.
type line struct {
	at     time.Duration
	format string
	args   []any
}

func (w *world) note(format string, args ...any) {
	w.lines = append(w.lines, line{time.Since(w.began), format, args})
}

// A violation is a broken promise. lines is how long the history was then.
type violation struct {
	text  string
	about *message
	lines int
}

func (w *world) violate(rule string, about *message, format string, args ...any) {
	if len(w.violations) == 0 {
		w.total.violations[rule]++
	}
	w.violations = append(w.violations, violation{rule + ": " + fmt.Sprintf(format, args...), about, len(w.lines)})
}

// report gives the first violation, and the history that bears on it: the lines about its message, and those about no message.
func (w *world) report() string {
	if len(w.violations) == 0 {
		return ""
	}
	first, lines := w.violations[0], []string{}
	anyName := regexp.MustCompile(`\b[mtw]\d+\b|#`)
	for _, l := range w.lines[:first.lines] {
		text := fmt.Sprintf(l.format, l.args...)
		names := anyName.FindAllString(text, -1)
		if *history == 0 || first.about == nil || len(names) == 0 || slices.Contains(names, first.about.name) {
			lines = append(lines, fmt.Sprintf("%8.2fs %s", l.at.Seconds(), text))
		}
	}
	if *history > 0 {
		lines = lines[max(0, len(lines)-*history):]
	}
	return first.text + "\n" + strings.Join(lines, "\n")
}
