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
	r := newRig(t, patient)
	r.ExpectViolations = true
	r.SetVariables("ANTHROPIC_API_KEY=sk-test-withdrawn")
	bot := r.Serve()
	r.NewAgent(agent, "sandboxed")
	queued := []simdiscord.Message{r.Say(agent, "one"), r.Say(agent, "two"), r.Say(agent, "three")}
	require.Regexp(t, "ANTHROPIC_API_KEY.*\\.env", r.shown(agent, "rejected the credential").Content)

	r.SetVariables("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN="+r.Key)
	r.requireAnswered(queued...)
	require.Equal(t, []string{"You said: one", "You said: two", "You said: three"}, r.answers(agent))
	require.Len(t, r.posts(agent, "⏳"), 1)
	require.Len(t, r.Model.Requests(), 3)
	require.Contains(t, r.heard("three").Header.Get("Anthropic-Beta"), "oauth")
	require.Equal(t, 1, strings.Count(bot.Output(), "queue paused"), "the bad credential was not tried again")
	require.NotContains(t, bot.Output(), "sk-test-")
	require.Empty(t, r.Discord.Violations())
}

func TestAUsageLimitIsWaitedOutAcrossARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t, patient+"max_concurrent_agents: 1")
	allWaiting, release := context.WithCancel(t.Context())
	defer release()
	lifts := sync.OnceValue(func() time.Time { return time.Now().Add(7 * time.Second).Truncate(time.Second) })
	r.play(func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		<-allWaiting.Done()
		if request.Step() == 0 && strings.HasPrefix(request.Said(), "the task") || time.Now().After(lifts()) {
			return simmodel.Obey(ctx, request)
		}
		return simmodel.Fail(http.StatusTooManyRequests, "rate_limit_error", "used up", http.Header{
			"Anthropic-Ratelimit-Unified-Status": {"rejected"}, "Anthropic-Ratelimit-Unified-Reset": {fmt.Sprint(lifts().Unix())},
			"X-Should-Retry": {"false"},
		})
	})
	bot := r.Serve()
	r.NewAgent(agent, "sandboxed")
	r.NewAgent("other", "sandboxed")
	waiting := []simdiscord.Message{r.Say(agent, "the task "+simmodel.Orders(write("once.md")))}
	r.heard("the task")
	waiting = append(waiting, r.Say(agent, "two"), r.Say(agent, "three"), r.Say("other", "four"), r.Say("other", "five"))
	r.awaitAdmitted(waiting...)
	release()
	for _, channel := range []string{agent, "other"} {
		notice := r.shown(channel, "usage limit")
		require.Contains(t, notice.Content, fmt.Sprint("<t:", lifts().Unix()))
	}
	require.NoError(t, os.Remove(r.Path(agent, "once.md")))

	require.Zero(t, bot.Stop())
	r.Serve()
	r.requireAnswered(waiting...)
	require.Regexp(t, "^You said: "+carryOn+`[^|]*\|You said: two\|You said: three$`, strings.Join(r.answers(agent), "|"))
	require.Equal(t, []string{"You said: four", "You said: five"}, r.answers("other"))
	require.Len(t, append(r.posts(agent, "⏳"), r.posts("other", "⏳")...), 2)
	require.NoFileExists(t, r.Path(agent, "once.md"), "the tool did not run again")
	require.True(t, r.heard(carryOn).Contains("the task"))
	require.Len(t, r.Model.Requests(), 2+5, "the tool call, the refusal, and one for each message")
}

func TestASpoiledSessionIsReplacedOnceAndSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t, patient)
	r.Serve()
	r.NewAgent(agent, "sandboxed")
	r.Ask(agent, "remember the lighthouse")

	// Only a session that began with the history gets past this, so no compacting helps the first.
	r.play(func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		if !request.Contains("<turn role=") || strings.Contains(request.Said(), "hopeless") {
			return simmodel.Fail(http.StatusRequestEntityTooLarge, "request_too_large", "Request exceeds the maximum size", nil)
		}
		return simmodel.Obey(ctx, request)
	})
	require.Regexp(t, `(?s)started a new one.*too large.*You said: go on$`, r.Ask(agent, "go on"))
	require.Equal(t, "You said: and on", r.Ask(agent, "and on"))
	require.True(t, r.heard("and on").Contains("remember the lighthouse"), "the new session has the history")

	require.Equal(t, "❌", r.Outcome(r.Say(agent, "hopeless")))
	require.Len(t, r.posts(agent, "started a new one"), 2)
	require.Contains(t, r.Ask(agent, "still there?"), "You said: still there?")
}

func TestOneOfSixGoesSilentAndTheOthersGoOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, "claude_timeout_seconds: 8\nmax_concurrent_agents: 2")
	r.Serve()
	r.NewAgent(agent, "sandboxed")
	silent := r.Say(agent, simmodel.Orders(simmodel.Hang()))
	var others []simdiscord.Message
	for i := range 5 {
		r.NewAgent(fmt.Sprint("other-", i), "sandboxed")
		others = append(others, r.Say(fmt.Sprint("other-", i), "hello"))
	}
	r.requireAnswered(others...)
	require.Equal(t, "❌", r.Outcome(silent))
	r.shown(agent, "claude_timeout_seconds")
	r.awaitStill(agent)
}
