package budget

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAThrottleIsBoundedAndAFloodDoesNotResetIt(t *testing.T) {
	limiter, now := &throttle{perMinute: 1}, time.Now()
	for i := range maxRemembered + 10 {
		admitted, _ := limiter.admit(strconv.Itoa(i), "member", now)
		require.Equal(t, i == 0, admitted)
	}
	for i := range maxRemembered + 10 {
		limiter.admit("other-"+strconv.Itoa(i), strconv.Itoa(i), now)
	}
	require.Len(t, limiter.seen, maxRemembered+1)
}
