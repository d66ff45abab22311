// Package simulation searches for ways to lose a message. It runs the real orchestrator, store and features
// in many short worlds, with a fake engine, chat and clock. A seed decides what people do in a world
// (people_test.go), what its agents do (agent_test.go) and what fails (faults_test.go). rules_test.go has the promises.
package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/profiles"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first world's seed; each further world has the next")
	messages  = flag.Int("messages", 150, "how many messages to send at least")
	history   = flag.Int("history", 40, "how many lines of a failed world's history to print; 0 prints all, with the log")
	failures  = flag.Int("failures", 3, "how many worlds may fail before the search ends")
)

// A tally counts things by name.
type tally map[string]int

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

// totals are those of all worlds.
type totals struct{ messages, actions, faults, outcomes, violations tally }

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // little memory is live, so the default would collect all the time
	database, err := os.ReadFile(simcore.Database(t))
	require.NoError(t, err)
	builtin, err := profiles.Builtin()
	require.NoError(t, err)

	total, seed, failed := &totals{tally{}, tally{}, tally{}, tally{}, tally{}}, *firstSeed, 0
	for ; total.messages.sum() < *messages && failed < *failures; seed++ {
		// The fake clock stands still while a goroutine spins or waits for a mutex, so only the real one can tell.
		hung := time.AfterFunc(2*time.Minute, func() {
			debug.SetTraceback("all")
			panic(fmt.Sprint("a world hangs; its seed is ", seed))
		})
		var report string
		synctest.Test(t, func(t *testing.T) { report = newWorld(t, seed, database, builtin, total).play() })
		hung.Stop()
		if report != "" {
			failed++
			t.Errorf("seed %d (repeat it with `make simulate SEED=%[1]d MESSAGES=1`)\n%s", seed, report)
		}
	}
	t.Logf("%d worlds from seed %d\nmessages: %s\nother actions: %s\nfaults: %s\noutcomes: %s\nviolations: %s",
		seed-*firstSeed, *firstSeed, total.messages, total.actions, total.faults, total.outcomes, total.violations)
}
