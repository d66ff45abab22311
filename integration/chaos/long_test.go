//go:build chaos

package chaos

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLongChaos(t *testing.T) {
	faults := slices.Concat(
		slices.Repeat(kills, 7), slices.Repeat(otherFaults, 3), slices.Repeat(personEvents, 4), slices.Repeat(engineRestarts, 3),
		pauseEvents, []fault{usageLimit, deadContainer, deadContainer},
	)
	plan{agents: 10, cap: 4, messages: 2000, faults: faults, seed: rand.Uint64N(1e9), engine: useOwnEngine(t)}.execute(t)
}
