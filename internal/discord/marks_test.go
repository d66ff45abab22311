package discord

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/store"
)

func TestMarkChangesOnlyTheDifference(t *testing.T) {
	w := newWorld(t, simdiscord.Options{})
	bot, message, shown := w.newBot(), w.Owner().Say("general", "hello"), store.Unmarked
	for _, step := range []struct {
		mark     store.Mark
		shows    []string
		requests int
	}{
		{store.MarkSeen, []string{"👀"}, 1},
		{store.MarkWaiting, []string{"👀", "⏳"}, 1},
		{store.MarkSeen, []string{"👀"}, 2},
		{store.MarkWaiting, []string{"👀", "⏳"}, 1},
		{store.MarkStopped, []string{"⏹️"}, 4},
		{store.MarkThrottled, []string{"🛑"}, 2},
		{store.MarkTooLong, []string{"⚠️"}, 2},
		{store.MarkFailed, []string{"❌"}, 2},
		{store.MarkDone, []string{"✅"}, 2},
	} {
		before := len(w.Requests())
		require.NoError(t, bot.Mark(t.Context(), message.ChannelID, message.ID, shown, step.mark))
		require.Equal(t, step.shows, w.Message(message.ID).Reactions)
		require.Len(t, w.Requests()[before:], step.requests, step.mark)
		shown = step.mark
	}
}

func TestUnsureMarkEndsWithOnlyWhatIsWanted(t *testing.T) {
	d := newDesk(t)
	for unrecorded := range reactions {
		for wanted, emojis := range reactions {
			message := d.Owner().Say("desk", "hello")
			require.NoError(t, d.bot.Mark(t.Context(), d.place, message.ID, store.Unmarked, unrecorded))
			require.NoError(t, d.bot.Mark(t.Context(), d.place, message.ID, store.MarkWaiting, wanted))
			require.ElementsMatch(t, emojis, d.Message(message.ID).Reactions, "%s to %s", unrecorded, wanted)
		}
	}
}
