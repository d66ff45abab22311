// Package simulation searches for ways to lose a message. It runs the real orchestrator, store and features
// in many short worlds, with a fake engine, chat and clock. A seed decides what people do in a world
// (people_test.go), what its agents do (agent_test.go) and what fails (faults_test.go). rules_test.go has the promises,
// and tasks_test.go what an agent's several trees add to them.
package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/profiles"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first world's seed; each further world has the next")
	minWorlds = flag.Uint64("worlds", 2, "how many worlds to run at least")
	messages  = flag.Int("messages", 0, "how many messages to send at least, with a tenth as many faults")
	history   = flag.Int("history", 40, "how many lines of a failed world's history to print; 0 prints all, with the log")
	failures  = flag.Int("failures", 3, "how many worlds may fail before the search ends")
)

// A tally counts things by name.
type tally map[string]int

func (t tally) add(more tally) {
	for name, count := range more {
		t[name] += count
	}
}

func (t tally) sum() (sum int) {
	for _, count := range t {
		sum += count
	}
	return sum
}

func (t tally) String() string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		items = append(items, fmt.Sprint(t[name], " ", name))
	}
	return fmt.Sprintf("%d (%s)", t.sum(), strings.Join(items, ", "))
}

// totals are the counts of one world, or of all.
type totals struct{ messages, actions, faults, runs, spares, outcomes, violations tally }

func newTotals() totals { return totals{tally{}, tally{}, tally{}, tally{}, tally{}, tally{}, tally{}} }

// A search hands out seeds until enough messages have been sent, or enough worlds have failed.
type search struct {
	mu     sync.Mutex
	worlds uint64
	total  totals
}

// next adds the counts of a world that is over, and returns the next seed.
func (s *search) next(last totals) (seed uint64, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total.messages.add(last.messages)
	s.total.actions.add(last.actions)
	s.total.faults.add(last.faults)
	s.total.runs.add(last.runs)
	s.total.spares.add(last.spares)
	s.total.outcomes.add(last.outcomes)
	s.total.violations.add(last.violations)
	isEnough := s.worlds >= *minWorlds && s.total.messages.sum() >= *messages && s.total.faults.sum() >= *messages/10
	if isEnough || s.total.violations.sum() >= *failures {
		return 0, false
	}
	s.worlds++
	return *firstSeed + s.worlds - 1, true
}

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // little memory is live, so the default would collect all the time
	database, err := os.ReadFile(simcore.Database(t))
	require.NoError(t, err)
	builtin, err := profiles.Builtin()
	require.NoError(t, err)

	s := search{total: newTotals()}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var counts totals
			for seed, more := s.next(counts); more; seed, more = s.next(counts) {
				counts = newTotals()
				// The fake clock stands still while a goroutine spins or waits for a mutex, so only the real one can tell.
				hung := time.AfterFunc(2*time.Minute, func() {
					debug.SetTraceback("all")
					panic(fmt.Sprint("a world hangs; its seed is ", seed))
				})
				var report string
				synctest.Test(t, func(t *testing.T) { report = newWorld(t, seed, database, builtin, counts).play() })
				if hung.Stop(); report != "" {
					t.Errorf("seed %d (repeat it with `make simulate SEED=%[1]d MESSAGES=0`)\n%s", seed, report)
				}
			}
		})
	}
	workers.Wait()
	t.Logf("%d worlds from seed %d\nmessages: %s\nother actions: %s\nfaults: %s\nruns: %s\nspares: %s\noutcomes: %s\nviolations: %s",
		s.worlds, *firstSeed, s.total.messages, s.total.actions, s.total.faults, s.total.runs, s.total.spares, s.total.outcomes, s.total.violations)
}
