//go:build integration

// Package bot_test drives the real binary, with real containers, from a simulated Discord.
package bot_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func lastRequest(f *harness.Fixture) simmodel.Request {
	requests := f.Model.Requests()
	return requests[len(requests)-1]
}

func TestAnAgentWritesAFileAndResumesAfterARestart(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{})
	bot := f.Serve()
	agent := f.RequireQuickStart(func() {
		require.Zero(t, bot.Stop())
		require.Regexp(t, `"msg":"run ended".*"duration_ms":\d+,"input_tokens":200,"output_tokens":40,.*"cost_usd":0\.\d+`, bot.Output())
		bot = f.Serve()
	})
	require.Equal(t, "Friday", f.ReadFile(agent, "notes.md"))

	f.WriteFile(f.Path(agent, "CLAUDE.md"), f.ReadFile(agent, "CLAUDE.md")+"\nAlways speak like a lighthouse keeper.\n")
	f.Ask(agent, "hello again")
	require.True(t, lastRequest(f).Contains("lighthouse keeper"), "an edit to CLAUDE.md counts from the next message")

	f.AwaitStopped(agent) // The CLI ends while its answer is posted.
	require.NoError(t, os.RemoveAll(f.Path(agent, ".disclaw")))
	require.Equal(t, "You said: still there?", f.Ask(agent, "still there?"))
	require.True(t, lastRequest(f).Contains("<turn role=\"user\">\nhello again\n</turn>"), "a lost session falls back to history")

	require.Zero(t, bot.Stop())
	require.Empty(t, f.Containers(agent))
	require.NotContains(t, bot.Output(), f.Key)
}

func TestThreeQuickMessagesAreAnsweredInOrder(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{})
	f.Serve()
	f.NewAgent("scout", "sandboxed")
	var sent []simdiscord.Message
	for _, text := range []string{"one", "/clear", "three @everyone " + f.Discord.Owner().Mention()} {
		sent = append(sent, f.Say("scout", text))
	}
	for _, message := range sent {
		require.Equal(t, "✅", f.Outcome(message))
	}
	texts := f.Texts("scout")
	require.Len(t, texts, 3)
	require.Equal(t, []string{"You said: one", "You said: /clear"}, texts[:2])
	require.Contains(t, texts[2], "You said: three @everyone")
}

func TestTwelveAgentsNeverExceedTheCap(t *testing.T) {
	t.Parallel()
	const agents, limit = 12, 3
	var (
		mu           sync.Mutex
		atWork, peak int
		full         = make(chan struct{})
		fill         = sync.OnceFunc(func() { close(full) })
		release      = make(chan struct{})
	)
	count := func(change int) {
		mu.Lock()
		defer mu.Unlock()
		atWork += change
		if peak = max(peak, atWork); atWork == limit {
			fill()
		}
	}
	f := harness.NewFixture(t, harness.Options{
		NoRateLimits: true,
		Settings:     fmt.Sprintf("max_concurrent_agents: %d\nuser_messages_per_minute: 0\nwarm_containers: 0", limit),
		Script: func(ctx context.Context, r simmodel.Request) simmodel.Reply {
			count(+1)
			defer count(-1)
			select {
			case <-release:
			case <-ctx.Done():
			}
			return simmodel.FollowSteps(ctx, r)
		},
	})
	f.Serve()
	name := func(i int) string { return fmt.Sprint("agent-", i) }
	var sent []simdiscord.Message
	for i := range agents {
		f.NewAgent(name(i), "sandboxed")
	}
	for i := range agents {
		sent = append(sent, f.Say(name(i), name(i)))
	}

	// With every message admitted and the first runs held, count what Docker has.
	f.Await("all to be seen", func() bool { return len(f.Discord.Message(sent[agents-1].ID).Reactions) > 0 })
	select {
	case <-full:
	case <-f.Context().Done():
		t.Fatal("the cap was never reached")
	}
	containers := 0
	for i := range agents {
		containers += len(f.Containers(name(i)))
	}
	require.Equal(t, limit, containers)

	close(release)
	for i, message := range sent {
		require.Equal(t, "✅", f.Outcome(message))
		require.Equal(t, []string{"You said: " + name(i)}, f.Texts(name(i)))
	}
	mu.Lock()
	defer mu.Unlock()
	require.Equal(t, limit, peak)
}
