package delegate_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
)

// runOffered presses the button of the offer in a channel.
func (f *fixture) runOffered(channelID string) {
	var action string
	for _, post := range f.chat.Posts("") {
		if post.ChannelID == channelID && len(post.Buttons) > 0 && post.Buttons[0].Label == "Run them" {
			action = post.Buttons[0].Action
		}
	}
	_, err := f.Press(f.t.Context(), owner, action, nil)
	require.NoError(f.t, err)
	f.wait()
}

func TestAnAnswerFromBeforeARestoreIsOffered(t *testing.T) {
	withFixture(t, "a>b", func(t *testing.T, f *fixture) {
		f.scripts["a"] = passOn("b")
		f.restart(false)
		f.say(owner, "a")
		f.db = simcore.Restored(t, f.db)
		f.restart(true)
		require.Equal(t, []string{"go"}, f.told("a"))
		f.runOffered("a")
		require.Equal(t, []string{"go", "Answer to delegation 1:\n\ndone"}, f.told("a"))
		f.requireNoChains()
	})
}

func TestADelegationThatIsRunAfterARestoreIsAnsweredUnasked(t *testing.T) {
	withFixture(t, "a>b", func(t *testing.T, f *fixture) {
		f.scripts["a"], f.scripts["b"] = passOn("b"), hang
		f.say(owner, "a")
		f.db = simcore.Restored(t, f.db)
		f.stop()
		f.stop, f.scripts["b"] = func() {}, nil
		f.restart(true)
		require.Len(t, f.told("b"), 1)
		f.runOffered("b")
		require.Equal(t, []string{"go", "Answer to delegation 1:\n\ndone"}, f.told("a"))
		f.requireNoChains()
	})
}
