package tokens

import (
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Tests that expect markup or colours use synctest's clock, on which maxTime never passes. TestMain starts
// the one clock of the patterns that colour code, which would outlast a bubble that started it.
func TestMain(m *testing.M) {
	pattern := regexp2.MustCompile(`(a|b)+`)
	pattern.MatchTimeout = time.Hour
	if _, err := pattern.FindStringMatch("a"); err != nil {
		panic(err)
	}
	m.Run()
}
