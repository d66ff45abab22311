package tokens

import (
	"testing"

	"github.com/disclaw/disclaw/internal/sim/simcore"
)

// Tests that expect markup or colours use synctest's clock, on which maxTime never passes.
func TestMain(m *testing.M) {
	simcore.StartPatternClock()
	m.Run()
}
