package simcore

import (
	"time"

	"github.com/dlclark/regexp2/v2"
)

// StartPatternClock starts the one clock of the patterns that colour code, and keeps it going. It is for
// TestMain: otherwise a test could start it within a bubble of synctest, which it would outlast.
func StartPatternClock() {
	pattern := regexp2.MustCompile(`(a|b)+`)
	pattern.MatchTimeout = time.Hour
	if _, err := pattern.FindStringMatch("a"); err != nil {
		panic(err)
	}
}
