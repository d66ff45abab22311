package delegate_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStopInAnotherThreadLeavesADelegationAlone(t *testing.T) {
	for _, stopped := range []string{"a", "b", "c"} {
		t.Run(stopped, func(t *testing.T) {
			withFixture(t, "a>b b>c", func(t *testing.T, f *fixture) {
				f.scripts["a"], f.scripts["b"], f.scripts["c"] = passOn("b"), passOn("c"), hang
				f.say(owner, "a")
				_, err := f.StopIn(t.Context(), member, f.agents[stopped], "thread")
				require.ErrorContains(t, err, "Nothing is running here")
				f.wait()
				require.NotContains(t, f.channel("a"), "Stopped")

				_, err = f.StopIn(t.Context(), member, f.agents[stopped], stopped)
				require.NoError(t, err)
				f.wait()
				require.Contains(t, f.channel("a"), "no answer will come back. Stopped by member.")
				f.requireNoChains()
			})
		})
	}
}
