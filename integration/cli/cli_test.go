//go:build integration

package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

func TestAnAgentWorksBeforeDiscordDoesAndThenMovesIn(t *testing.T) {
	f := newFixture(t, "user_messages_per_minute: 1\ndaily_budget: {runs: 5}")
	f.StayFarFromMidnight()
	source := filepath.Join(t.TempDir(), "code")
	f.WriteFile(filepath.Join(source, "CLAUDE.md"), "Prices are in florins.")
	f.WriteFile(filepath.Join(source, "docs/notes.md"), "old")
	f.run("agent", "new", "shop", "--profile", "sandboxed", "--from", source)

	endOutage := f.Discord.Outage()
	f.Launch([]string{"serve"}).AwaitOutput("listening")
	const path = "/workspace/code/docs/notes.md"
	write := simmodel.Call("Write", harness.File{Path: path, Content: "new"})
	edit := simmodel.Steps(simmodel.Call("Read", harness.File{Path: path}), simmodel.Together(simmodel.Say("It is old."), write), simmodel.Say("Edited."))
	require.Equal(t, "Edited.\n", f.run("ask", "shop", "the first message", edit))
	require.Equal(t, "new", f.ReadFile("shop", "code/docs/notes.md"), "the container's user owns the copy")
	require.True(t, f.modelLastSaw("Prices are in florins."))
	require.True(t, f.agent("shop").ChannelPending)

	endOutage()
	require.Eventually(t, func() bool { return f.agent("shop").ChannelID != "" }, time.Minute, 200*time.Millisecond)
	f.Ask("shop", "from the channel")
	require.True(t, f.modelLastSaw("the first message"))
	require.False(t, f.modelLastSaw("<turn role="), "by its session, not by the fallback")

	diff := strings.Repeat("+ a line of a diff for @everyone\n", 1000) + "the end"
	require.Equal(t, "You said: Review:\n\n"+diff+"\n", f.start(diff, "ask", "shop", "Review:", "-").ends(0))
	require.True(t, f.modelLastSaw("from the channel"))
	f.awaitText("shop", "From the **operator**, the start of 33016 characters:\n> Review:")
	f.awaitText("shop", "The whole answer")

	shown := f.onTerminal("", "ask", "shop", "--new", simmodel.Steps(simmodel.Say("a \x1b]0;title\a b")))
	require.Contains(t, shown, `a \u001b]0;title\u0007 b`)
	require.False(t, f.modelLastSaw("from the channel"))

	failure := simmodel.Steps(simmodel.Fail(http.StatusBadRequest, "invalid_request_error", "no such model", nil))
	failed := decoded[api.Message](t, f.start("", "ask", "shop", "--new", "--json", failure).ends(2))
	require.Equal(t, store.Failed, failed.State)
	require.Contains(t, failed.Cause, "no such model")

	refused := f.start("", "ask", "shop", "one too many")
	require.Empty(t, refused.ends(3))
	require.Regexp(t, "budget of shop is used up: 5 of 5 runs. It resets [-0-9]+ 00:00 [^<*]+`/agent-config` in Discord", refused.said)
}

func TestAskWaitsThroughAQueueAQuestionAndARestartAndCancels(t *testing.T) {
	f := newFixture(t, "")
	bot := f.Serve()
	require.Contains(t, f.run("agent", "new", "scout", "--profile", "sandboxed"), "Write in #scout")

	hanging := f.start("", "ask", "scout", simmodel.Steps(simmodel.Say("Thinking.").ThenHang()))
	f.awaitText("scout", "Thinking.")
	late := f.start("", "ask", "scout", "--json", "--timeout", "1s", "never to run")
	doomed := f.start("", "ask", "scout", "never to run")
	require.Equal(t, store.Cancelled, decoded[api.Message](t, late.ends(124)).State)
	f.awaitText("scout", "cancelled a message that was waiting")
	doomed.awaitNote("It is behind 1 earlier message")

	schedule := simmodel.Call("mcp__disclaw__add_schedule", struct {
		When   string `json:"when"`
		Prompt string `json:"prompt"`
	}{"every 1h", "Look around."})
	patient := f.start("", "ask", "scout", simmodel.Steps(schedule, simmodel.Say("Scheduled.")))
	patient.awaitNote("It is behind 2 earlier messages")

	bot.Kill()
	patient.awaitNote("DisClaw does not answer")
	for _, interrupted := range []*command{doomed, hanging} {
		require.NoError(t, interrupted.Process.Signal(os.Interrupt))
		require.Empty(t, interrupted.ends(130))
		require.Contains(t, interrupted.said, "the message is cancelled")
	}
	f.Serve()
	patient.awaitNote("an admin must answer in Discord or the dashboard")
	var question simdiscord.Message
	f.Await("the question", func() bool {
		return slices.ContainsFunc(f.Discord.BotMessages("scout"), func(post simdiscord.Message) bool {
			question = post
			return strings.Contains(post.Content, "Add this schedule?")
		})
	})
	require.NotEmpty(t, question.Pinged, "the admins, in the operator's place")
	f.Discord.Owner().Click(question, "Schedule it")
	require.Equal(t, "Scheduled.\n", patient.ends(0))
	require.False(t, f.modelLastSaw("never to run"))

	stopped := f.start("", "ask", "scout", "--all", simmodel.Steps(simmodel.Say("Pondering.").ThenHang()))
	f.awaitText("scout", "Pondering.")
	running := f.start("", "ask", "scout", simmodel.Steps(simmodel.Say("Musing.").ThenHang()))
	f.Command("scout", "stop", nil)
	require.Equal(t, "Pondering.\n", stopped.ends(4))
	f.awaitText("scout", "Musing.")
	require.NoError(t, running.Process.Signal(os.Interrupt))
	require.Empty(t, running.ends(130))
	f.awaitText("scout", "Stopped by operator.")
}

func TestChannelsFollowOnceThroughCrashesAndRefusals(t *testing.T) {
	f := newFixture(t, "")
	bot := f.Serve()
	for _, name := range []string{"reborn", "evicted"} {
		f.run("agent", "new", name)
	}
	earlier := f.channelsNamed("reborn")
	f.Discord.DeleteChannel("evicted")
	f.awaitText(harness.Management, "The channel of **evicted** was deleted")

	// Discord makes each of these channels, and the bot dies before it hears so.
	for _, name := range []string{"stray", "kept"} {
		lift := f.Discord.Fail(simdiscord.Fault{Method: "POST", Path: "/channels", Contains: name, Kind: simdiscord.StoreThenStall})
		making := f.start("", "agent", "new", name)
		f.Await("the channel", func() bool { return len(f.channelsNamed(name)) == 1 })
		bot.Kill()
		making.ends(1)
		lift()
		if name == "stray" {
			require.Contains(t, f.onTerminal("\n", "agent", "delete", name), "nothing was deleted")
			require.Contains(t, f.onTerminal("y\n", "agent", "delete", name), "Deleted stray")
			bot = f.Serve()
		}
	}
	astray := f.Launch([]string{"agent", "delete", "kept", "--yes"}, "DISCLAW_WORKSPACES="+t.TempDir())
	require.Equal(t, 1, astray.Wait())
	require.Contains(t, astray.Output(), "the bot last kept its workspaces in "+f.Workspaces)
	kept := f.channelsNamed("kept")
	require.Contains(t, f.run("agent", "delete", "reborn", "--yes"), "when the bot is next connected")
	f.run("agent", "new", "reborn", "--private")
	f.run("agent", "new", "unwanted")
	f.Discord.Fail(simdiscord.Fault{Method: "POST", Path: "/channels", Contains: "unwanted", Status: http.StatusForbidden, Code: 50013})

	// Commands that come while the bot starts never keep it from its database.
	f.Launch([]string{"serve"})
	require.Eventually(t, func() bool { return !f.agent("unwanted").ChannelPending }, time.Minute, time.Millisecond)
	f.awaitText(harness.Management, "I could not make the channel of the new agent **unwanted**")
	require.Equal(t, kept, f.channelsNamed("kept"))
	require.Equal(t, kept[0], f.agent("kept").ChannelID)
	require.Equal(t, []string{f.agent("reborn").ChannelID}, f.channelsNamed("reborn"))
	require.NotEqual(t, earlier, f.channelsNamed("reborn"))
	require.Empty(t, slices.Concat(f.channelsNamed("stray"), f.channelsNamed("evicted"), f.channelsNamed("unwanted")))

	require.JSONEq(t, `{"name": "kept", "channel": "deleted"}`, f.run("agent", "delete", "kept", "--yes", "--json"))
	require.Empty(t, f.channelsNamed("kept"))

	// The refusal comes back while the client is still sending.
	huge := filepath.Join(t.TempDir(), "huge")
	f.WriteFile(huge, "")
	require.NoError(t, os.Truncate(huge, 3<<30))
	refused := f.start("", "agent", "new", "huge", "--profile", "sandboxed", "--from", filepath.Dir(huge))
	refused.ends(1)
	require.Contains(t, refused.said, "The project is larger than")
	require.NoDirExists(t, f.Path("huge", ""))
}
