package web

import (
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// TestMain starts the one clock of the patterns that colour code, and keeps it going. Otherwise
// a test could start it within a bubble of synctest, which it would outlast.
func TestMain(m *testing.M) {
	pattern := regexp2.MustCompile(`(a|b)+`)
	pattern.MatchTimeout = time.Hour
	if _, err := pattern.FindStringMatch("a"); err != nil {
		panic(err)
	}
	m.Run()
}
