//go:build integration

package doctor_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const liveChannel = "disclaw-live-check"

func launchLive(f *harness.Fixture) *harness.Process { return f.Launch([]string{"doctor", "--live"}) }

// isLive tells the live check's request from the credential's check, which comes from no channel.
func isLive(r simmodel.Request) bool { return strings.Contains(string(r.Raw), liveChannel) }

// whenLive gives the live check's request a script of its own.
func whenLive(script simmodel.Script) simmodel.Script {
	return func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if isLive(r) {
			return script(ctx, r)
		}
		return simmodel.FollowSteps(ctx, r)
	}
}

func assertNoTrace(f *harness.Fixture) {
	f.T.Helper()
	_, exists := f.Discord.Channel(liveChannel)
	assert.False(f.T, exists, "the channel is left")
	for _, folder := range []string{f.Workspaces, filepath.Join(f.Dir, ".disclaw")} {
		left, err := filepath.Glob(filepath.Join(folder, ".disclaw-*"))
		require.NoError(f.T, err)
		assert.Empty(f.T, left)
	}
	assert.NotContains(f.T, harness.Docker(f.T, "ps", "--all", "--no-trunc", "--format", "{{.Mounts}}"), filepath.Join(f.Workspaces, ".disclaw-"))
}

func TestLiveWorksBeforeTheFirstStart(t *testing.T) {
	t.Parallel()
	var f *harness.Fixture
	f = harness.NewFixture(t, harness.Options{Script: whenLive(func(context.Context, simmodel.Request) simmodel.Reply {
		assert.False(t, f.Discord.AddMember("someone").CanSee(liveChannel))
		return simmodel.Say("OK")
	})})
	before := f.Discord.Channels()
	assertSays(t, conclusion(f, launchLive(f), 0), "Discord delivered", "the model answered", "the answer was posted", "no channel or data is left", "All is well.")
	assert.Len(t, f.Model.Requests(), 2)
	assert.Equal(t, before, f.Discord.Channels())
	assertNoTrace(f)
	_, err := os.Stat(filepath.Join(f.Dir, ".disclaw"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestLiveLeavesAWorkingBotAlone(t *testing.T) {
	t.Parallel()
	const settings = "max_concurrent_agents: 1\nclaude_timeout_seconds: 600" // The run waits while the doctor may build images.
	release := make(chan struct{})
	f := harness.NewFixture(t, harness.Options{Settings: settings, Script: func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if r.Said() == "slow" {
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
		return simmodel.FollowSteps(ctx, r)
	}})
	bot := f.Serve()
	f.NewAgent("busy", "sandboxed")
	running, queued := f.Say("busy", "slow"), f.Say("busy", "next")
	_, err := f.Model.Await(f.Context(), func(r simmodel.Request) bool { return r.Said() == "slow" })
	require.NoError(t, err)
	office := f.Texts(harness.Management)

	assertSays(t, conclusion(f, launchLive(f), 0), "the answer was posted")
	assertNoTrace(f)
	close(release)
	assert.Equal(t, "✅✅", f.Outcome(running)+f.Outcome(queued))
	assert.Equal(t, []string{"You said: slow", "You said: next"}, f.Texts("busy"))
	assert.Equal(t, office, f.Texts(harness.Management))
	assert.NotContains(t, bot.Output(), liveChannel)
	assert.NotContains(t, bot.Output(), `"level":"ERROR"`)
}

func TestLiveClearsUpAfterAnInterruptionAndAfterAKill(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 8)
	f := harness.NewFixture(t, harness.Options{Script: whenLive(func(ctx context.Context, _ simmodel.Request) simmodel.Reply {
		asked <- struct{}{}
		<-ctx.Done()
		return simmodel.Say("too late")
	})})
	f.Discord.AddChannel("disclaw-live-check-notes")
	waiting := func() *harness.Process {
		doctor := launchLive(f)
		select {
		case <-asked:
		case <-f.Context().Done():
			require.Fail(t, "the model was not asked")
		}
		return doctor
	}

	waiting().Kill()
	_, exists := f.Discord.Channel(liveChannel)
	require.True(t, exists)

	doctor := waiting()
	assert.Contains(t, doctor.Output(), "that an earlier run left")
	assertSays(t, conclusion(f, launchLive(f), 1), "another `disclaw doctor --live` is running")
	assert.NotZero(t, doctor.Stop())
	assertNoTrace(f)
	_, exists = f.Discord.Channel("disclaw-live-check-notes")
	assert.True(t, exists)
}

func TestLiveNamesTheStepThatFailed(t *testing.T) {
	t.Parallel()
	refuse := func(method, path, contains string, code int) simdiscord.Fault {
		return simdiscord.Fault{Method: method, Path: path, Contains: contains, Times: simdiscord.Always, Status: http.StatusForbidden, Code: code}
	}
	for name, c := range map[string]struct {
		fault simdiscord.Fault
		model simmodel.Reply
		says  []string
	}{
		"the channel's creation is not answered": {
			fault: simdiscord.Fault{Method: "POST", Path: "/channels", Kind: simdiscord.StoreThenCut},
			says:  []string{"cannot make a channel", "Check the network"},
		},
		"the model refuses": {
			fault: refuse("none", "", "", 0), model: simmodel.Fail(400, "invalid_request_error", "Your credit balance is too low", nil),
			says: []string{"the message got no answer", "run out of credit"},
		},
		"AutoMod blocks the answer": {
			fault: refuse("POST", "/messages", "Fine.", 200000), model: simmodel.Say("Fine."),
			says: []string{"did not take the post", "AutoMod blocked"},
		},
		"the bot may not react": {
			fault: refuse("PUT", "/@me", "", 50013), model: simmodel.Say("Fine."),
			says: []string{"does not show ✅", "Add Reactions"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := harness.NewFixture(t, harness.Options{Script: whenLive(func(context.Context, simmodel.Request) simmodel.Reply { return c.model })})
			f.ExpectViolations = true
			f.Discord.Fail(c.fault)
			assertSays(t, conclusion(f, launchLive(f), 1), append(c.says, "failed checks: 1")...)
			assertNoTrace(f)
		})
	}
}
