package watch_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
)

const offerText = "I held back 1 message: about files that a preview may have changed"

// answerOffer presses a button of the open offer: 0 runs it, and 1 skips it.
func (f *fixture) answerOffer(button int) {
	offers := f.chat.Posts(offerText)
	require.Len(f.t, offers, 1)
	_, err := f.Press(f.t.Context(), owner, offers[0].Buttons[button].Action, nil)
	require.NoError(f.t, err)
}

func TestEveryChangeBesideAPreviewIsOfferedAndNoneFires(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("edited", "old.log", "gone")
		f.watch("**", ">by-firing")
		simcore.Pass(time.Minute)
		f.write("just-before")
		server := simcore.StartServer(t, f.Orchestrator, f.agent)
		require.Equal(t, []string{`added "just-before"`}, f.fired(time.Minute))

		f.write("edited")
		f.remove("gone")
		require.NoError(t, os.Rename(f.path("old.log"), f.path("old.log.1")))
		require.Empty(t, f.fired(time.Minute))
		f.answerOffer(0)
		require.Equal(t, []string{`changed (perhaps by a preview) "edited", deleted (perhaps by a preview) "gone", ` +
			`deleted (perhaps by a preview) "old.log", added (perhaps by a preview) "old.log.1"`}, f.fired(soon))

		f.write("last")
		require.Empty(t, f.fired(time.Minute))
		require.Empty(t, f.chat.Posts(offerText), "so soon after the first")
		require.NoError(t, server.Close())
		require.Empty(t, f.fired(soon))
		f.answerOffer(0)
		require.Equal(t, []string{`added (perhaps by a preview) "last"`}, f.fired(soon))

		f.write("edited")
		require.Equal(t, []string{`changed "edited"`}, f.fired(soon))
	})
}

func TestBesideAPreviewAnOlderFileFiresEvenIfThePreviewThenWritesIt(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("data.csv")
		f.watch("*.csv", "look")
		simcore.StartServer(t, f.Orchestrator, f.agent)
		require.NoError(t, os.Chtimes(f.path("data.csv"), time.Time{}, time.Now().Add(-time.Hour)))
		simcore.Pass(1500 * time.Millisecond)
		f.write("data.csv")
		require.Equal(t, []string{`changed "data.csv"`}, f.fired(soon))
	})
}

func TestAPreviewThatKeepsWritingRaisesFewOffers(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.watch("*.log", "look")
		simcore.StartServer(t, f.Orchestrator, f.agent)
		for range 60 {
			f.write("app.log")
			require.Empty(t, f.fired(time.Minute))
			if len(f.chat.Posts(offerText)) > 0 {
				f.answerOffer(1)
			}
		}
		require.Equal(t, 3, f.row().Firings, "at once, and after 10 and 30 minutes")
		for range 12 {
			f.write("app.log")
			simcore.Pass(10 * time.Minute)
		}
		require.Equal(t, 4, f.row().Firings, "none follows an open one")
	})
}

func TestChangesAroundACrashBesideAPreviewAreOffered(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("app.log", "gone")
		f.watch("*", "look")
		server := simcore.StartServer(t, f.Orchestrator, f.agent)
		defer server.Close() // Until then, its end is not recorded.
		simcore.Pass(time.Minute)
		f.stop()
		f.write("app.log")
		f.remove("gone")
		f.restart()
		require.Empty(t, f.fired(time.Minute))
		f.answerOffer(0)
		require.Equal(t, []string{`changed (perhaps by a preview) "app.log", deleted (perhaps by a preview) "gone"`}, f.fired(soon))

		f.stop()
		f.write("app.log")
		f.restart()
		require.Equal(t, []string{`changed "app.log"`}, f.fired(soon))
	})
}
