//go:build integration

package outage_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestARejectedCredentialIsReplacedByAnotherKindWithoutARestart(t *testing.T) {
	t.Parallel()
	f := newFixture(t, longTimeout)
	f.ExpectViolations = true
	f.SetVariables("ANTHROPIC_API_KEY=sk-test-withdrawn")
	bot := f.Serve()
	f.NewAgent(agent, "sandboxed")
	queued := []simdiscord.Message{f.Say(agent, "one"), f.Say(agent, "two"), f.Say(agent, "three")}
	require.Regexp(t, "ANTHROPIC_API_KEY.*\\.env", f.awaitPost(agent, "rejected the credential").Content)

	f.SetVariables("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN="+f.Key)
	f.requireAnswered(queued...)
	require.Equal(t, []string{"You said: one", "You said: two", "You said: three"}, f.answers(agent))
	require.Len(t, f.posts(agent, "⏳"), 1)
	require.Len(t, f.Model.Requests(), 3)
	require.Contains(t, f.awaitRequest("three").Header.Get("Anthropic-Beta"), "oauth")
	require.Equal(t, 1, strings.Count(bot.Output(), "queue paused"), "the bad credential was not tried again")
	require.NotContains(t, bot.Output(), "sk-test-")
	require.Empty(t, f.Discord.Violations())
}

func TestAUsageLimitIsWaitedOutAcrossARestart(t *testing.T) {
	t.Parallel()
	f := newFixture(t, longTimeout+"max_concurrent_agents: 1")
	allWaiting, release := context.WithCancel(t.Context())
	defer release()
	lifts := sync.OnceValue(func() time.Time { return time.Now().Add(7 * time.Second).Truncate(time.Second) })
	f.setScript(func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		<-allWaiting.Done()
		if request.Step() == 0 && strings.HasPrefix(request.Said(), "the task") || time.Now().After(lifts()) {
			return simmodel.FollowSteps(ctx, request)
		}
		return simmodel.Fail(http.StatusTooManyRequests, "rate_limit_error", "used up", http.Header{
			"Anthropic-Ratelimit-Unified-Status": {"rejected"}, "Anthropic-Ratelimit-Unified-Reset": {fmt.Sprint(lifts().Unix())},
			"X-Should-Retry": {"false"},
		})
	})
	bot := f.Serve()
	f.NewAgent(agent, "sandboxed")
	f.NewAgent("other", "sandboxed")
	waiting := []simdiscord.Message{f.Say(agent, "the task "+simmodel.Steps(write("once.md")))}
	f.awaitRequest("the task")
	waiting = append(waiting, f.Say(agent, "two"), f.Say(agent, "three"), f.Say("other", "four"), f.Say("other", "five"))
	f.awaitAdmitted(waiting...)
	release()
	for _, channel := range []string{agent, "other"} {
		notice := f.awaitPost(channel, "usage limit")
		require.Contains(t, notice.Content, fmt.Sprint("<t:", lifts().Unix()))
	}
	require.NoError(t, os.Remove(f.Path(agent, "once.md")))

	require.Zero(t, bot.Stop())
	f.Serve()
	f.requireAnswered(waiting...)
	require.Regexp(t, "^You said: "+continuePrompt+`[^|]*\|You said: two\|You said: three$`, strings.Join(f.answers(agent), "|"))
	require.Equal(t, []string{"You said: four", "You said: five"}, f.answers("other"))
	require.Len(t, append(f.posts(agent, "⏳"), f.posts("other", "⏳")...), 2)
	require.NoFileExists(t, f.Path(agent, "once.md"), "the tool did not run again")
	require.True(t, f.awaitRequest(continuePrompt).Contains("the task"))
	require.Len(t, f.Model.Requests(), 2+5, "the tool call, the refusal, and one for each message")
}

func TestASpoiledSessionIsReplacedOnceAndSaysSo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, longTimeout)
	f.Serve()
	f.NewAgent(agent, "sandboxed")
	f.Ask(agent, "remember the lighthouse")

	// Only a session that began with the history gets past this, so no compacting helps the first.
	f.setScript(func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		if !request.Contains("<turn role=") || strings.Contains(request.Said(), "hopeless") {
			return simmodel.Fail(http.StatusRequestEntityTooLarge, "request_too_large", "Request exceeds the maximum size", nil)
		}
		return simmodel.FollowSteps(ctx, request)
	})
	require.Regexp(t, `(?s)started a new one.*too large.*You said: go on$`, f.Ask(agent, "go on"))
	require.Equal(t, "You said: and on", f.Ask(agent, "and on"))
	require.True(t, f.awaitRequest("and on").Contains("remember the lighthouse"), "the new session has the history")

	require.Equal(t, "❌", f.Outcome(f.Say(agent, "hopeless")))
	require.Len(t, f.posts(agent, "started a new one"), 2)
	require.Contains(t, f.Ask(agent, "still there?"), "You said: still there?")
}

func TestOneOfSixGoesSilentAndTheOthersGoOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "claude_timeout_seconds: 8\nmax_concurrent_agents: 2")
	f.Serve()
	f.NewAgent(agent, "sandboxed")
	silent := f.Say(agent, simmodel.Steps(simmodel.Hang()))
	var others []simdiscord.Message
	for i := range 5 {
		f.NewAgent(fmt.Sprint("other-", i), "sandboxed")
		others = append(others, f.Say(fmt.Sprint("other-", i), "hello"))
	}
	f.requireAnswered(others...)
	require.Equal(t, "❌", f.Outcome(silent))
	f.awaitPost(agent, "claude_timeout_seconds")
	f.AwaitStopped(agent)
}
