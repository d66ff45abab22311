package watch_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
)

func TestAPreviewsWritesFireNothing(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("app.log", "old.log", "cache")
		f.watch("**", ">by-firing")
		simcore.Pass(time.Minute)
		f.write("just-before")
		server := simcore.StartServer(t, f.Orchestrator, f.agent)
		require.Equal(t, []string{`added "just-before"`}, f.fired(time.Minute))

		f.write("app.log")
		f.remove("cache")
		require.NoError(t, os.Rename(f.path("old.log"), f.path("old.log.1")))
		require.Empty(t, f.fired(time.Minute))
		f.write("app.log")
		require.NoError(t, server.Close())
		require.Empty(t, f.fired(time.Minute))
		require.Empty(t, f.chat.Posts("I held back"))

		f.write("app.log")
		require.Equal(t, []string{`changed "app.log"`}, f.fired(soon))
	})
}

func TestBesideAPreviewAnOlderFileFiresAndANewOneIsOffered(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.watch("inbox/*", "look")
		simcore.StartServer(t, f.Orchestrator, f.agent)
		f.write("inbox/moved.csv")
		require.NoError(t, os.Chtimes(f.path("inbox/moved.csv"), time.Time{}, time.Now().Add(-time.Hour)))
		require.Equal(t, []string{`added "inbox/moved.csv"`}, f.fired(soon))

		for _, name := range []string{"inbox/a", "inbox/b", "inbox/c"} {
			f.write(name)
			require.Empty(t, f.fired(time.Minute))
		}
		offers := f.chat.Posts("I held back 1 message: about files that a preview may have made")
		require.Len(t, offers, 1)
		_, err := f.Press(t.Context(), owner, offers[0].Buttons[0].Action, nil)
		require.NoError(t, err)
		require.Equal(t, []string{`added (perhaps by a preview) "inbox/a"`}, f.fired(soon))
		require.Len(t, f.chat.Posts("I held back"), 1, "for the other two")
	})
}

func TestAPreviewsLastWritesFireNothingAfterACrash(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("app.log")
		f.watch("*", "look")
		server := simcore.StartServer(t, f.Orchestrator, f.agent)
		simcore.Pass(10 * time.Minute)
		f.write("app.log")
		row := f.row()
		require.NoError(t, server.Close())
		f.stop()
		require.NoError(t, f.db.SaveWatch(t.Context(), row))
		f.restart()
		require.Empty(t, f.fired(time.Minute))
	})
}
