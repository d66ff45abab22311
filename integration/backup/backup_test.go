//go:build integration

// Package backup_test moves a working installation with the real binary.
package backup_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestARestoredInstallationOffersWhatWasOpenAndResumes(t *testing.T) {
	const agent = "scout"
	working, backedUp := make(chan struct{}), make(chan struct{})
	var once sync.Once
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Script: func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if r.Contains("was running") {
			once.Do(func() { close(working) })
			select {
			case <-backedUp:
			case <-ctx.Done():
			}
		}
		return simmodel.FollowSteps(ctx, r)
	}})
	run := func(args ...string) (int, string) {
		p := f.Launch(args)
		return p.Wait(), p.Output()
	}
	old := f.Serve()
	f.NewAgent(agent, "sandboxed")
	note := simmodel.Call("Write", harness.File{Path: "/workspace/notes.md", Content: "Friday"})
	f.Ask(agent, "the first message "+simmodel.Steps(note, simmodel.Say("Noted.")))

	f.Say(agent, "this was running")
	select {
	case <-working:
	case <-f.Context().Done():
		require.Fail(t, "the model was not asked")
	}
	queued := f.Say(agent, "this was queued")
	f.Await("the message to be queued", func() bool { return len(f.Discord.Message(queued.ID).Reactions) > 0 })
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	code, output := run("backup", file)
	require.Zero(t, code, output)
	require.Contains(t, output, "Backed up 1 agent")
	code, output = run("restore", file)
	require.Equal(t, 1, code)
	require.Contains(t, output, "another copy of DisClaw is running")
	close(backedUp)
	require.Equal(t, "✅", f.Outcome(queued))
	f.Ask(agent, "this came after")
	old.Stop()

	f.Move()
	code, output = run("restore", file)
	require.Zero(t, code, output)
	require.Equal(t, "Friday", f.ReadFile(agent, "notes.md"))
	asked, answers := len(f.Model.Requests()), f.Texts(agent)
	f.Serve()
	var offer simdiscord.Message
	f.Await("an offer of all three", func() bool {
		posts := f.Discord.BotMessages(agent)
		offer = posts[len(posts)-1]
		return len(offer.Buttons) > 0 && strings.Contains(offer.Content, "this came after")
	})
	require.Contains(t, offer.Content, "this was running")
	require.Contains(t, offer.Content, "this was queued")
	require.Len(t, f.Model.Requests(), asked, "nothing has run")
	require.Equal(t, answers, f.Texts(agent)[:len(f.Texts(agent))-1], "the offer is the one new post")

	f.Discord.Owner().Click(offer, "Run them")
	again := answers[len(answers)-3:]
	f.Await("the three answers, in order", func() bool {
		texts := f.Texts(agent)
		return slices.Equal(texts[len(texts)-3:], again)
	})
	require.Len(t, f.Model.Requests(), asked+3)
	for _, request := range f.Model.Requests()[asked:] {
		require.True(t, request.Contains("the first message"), "the model is reminded of the first message")
		require.False(t, request.Contains(`<turn role=`), "by its session, not by the fallback")
	}
}
