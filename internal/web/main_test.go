package web

import (
	"testing"

	"github.com/disclaw/disclaw/internal/sim/simcore"
)

func TestMain(m *testing.M) {
	simcore.StartPatternClock()
	m.Run()
}
