//go:build slow

package chaos

import (
	"slices"
	"testing"
)

func TestShortChaos(t *testing.T) {
	faults := slices.Concat(kills[3:7], []fault{storedThenCut, endedSession, outage, overload, deadContainer, dockerAway, changedOffline, continueKilled, continueLost, restored})
	plan{agents: 4, cap: 3, messages: 20, faults: faults, seed: 58774834}.execute(t)
}
