//go:build integration

// Package operations_test watches the real binary as a monitoring system would.
package operations_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

type monitor struct {
	*harness.Fixture
	url, token string
}

func watch(f *harness.Fixture) monitor {
	link := f.Launch([]string{"dashboard"})
	require.Zero(f.T, link.Wait())
	token, err := os.ReadFile(filepath.Join(f.Dir, ".disclaw", "api-token"))
	require.NoError(f.T, err)
	return monitor{f, regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(link.Output()), strings.TrimSpace(string(token))}
}

func (m monitor) get(t require.TestingT, path, token string) (status int, body string) {
	request, err := http.NewRequestWithContext(m.T.Context(), http.MethodGet, m.url+path, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(data)
}

// await polls, as a monitor does.
func (m monitor) await(path, token string, wantStatus int, texts ...string) (body string) {
	m.T.Helper()
	require.EventuallyWithT(m.T, func(t *assert.CollectT) {
		var status int
		status, body = m.get(t, path, token)
		assert.Equal(t, wantStatus, status)
		for _, text := range texts {
			assert.Contains(t, body, text)
		}
	}, time.Minute, 50*time.Millisecond)
	return body
}

func TestHealthNamesWhatIsOutOfReach(t *testing.T) {
	t.Parallel()
	f, docker := harness.NewFixture(t, harness.Options{}), harness.NewRelay(t)
	health := func(wantCode int, want string) {
		t.Helper()
		check := f.Launch([]string{"health"})
		assert.Equal(t, wantCode, check.Wait())
		assert.Contains(t, check.Output(), want)
	}
	health(1, "not running")
	docker.Open()
	bot := f.Serve("DOCKER_HOST=" + docker.Host())
	m := watch(f)
	m.await("/healthz", "", http.StatusOK, `{"ok":true,"database":true,"discord":true,"docker":true}`)
	health(0, "Healthy")

	docker.Cut()
	end := f.Discord.Outage()
	m.await("/healthz", "", http.StatusServiceUnavailable, `"database":true,"discord":false,"docker":false`)
	health(1, "cannot reach Discord or Docker")
	docker.Open()
	end()
	m.await("/healthz", "", http.StatusOK)

	assert.NotContains(t, bot.Output(), m.token)
	bot.Kill()
	health(1, "not running")
	f.Serve().AwaitOutput("sandbox proved") // which sweeps up after the kill
	health(0, "Healthy")
}

func TestWhatIsStuckShowsEverywhereAndCausesNoRestart(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Script: func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if strings.Contains(r.Model, "opus") {
			return simmodel.UsageLimit("seven_day_opus", time.Now().Add(50*time.Hour))
		}
		return simmodel.FollowSteps(ctx, r)
	}})
	f.ExpectViolations = true // the withdrawn key
	health := func(wantCode int, want string, flags ...string) {
		t.Helper()
		check := f.Launch(append([]string{"health"}, flags...))
		assert.Equal(t, wantCode, check.Wait())
		assert.Contains(t, check.Output(), want)
		assert.NotContains(t, check.Output(), "Healthy")
	}
	command := func(name string, args simdiscord.Args) string {
		response, err := f.Discord.Owner().Command("scout", name, args).Await(f.Context())
		require.NoError(t, err)
		return response.Content
	}
	adminsHear := func(text string) {
		f.Await(text, func() bool { return strings.Contains(strings.Join(f.Texts("disclaw"), "\n"), text) })
	}
	f.SetVariables("ANTHROPIC_API_KEY=sk-test-withdrawn")
	f.Serve()
	f.NewAgent("scout", "sandboxed")
	command("agent-config", simdiscord.Args{"model": "opus"})
	m, asked := watch(f), f.Say("scout", "hello")
	adminsHear("**Stuck:** The queue. The model's service rejected the credential.")
	m.await("/healthz", "", http.StatusOK, `"stuck":1`)
	m.await("/metrics", m.token, http.StatusOK, "disclaw_stuck 1", "disclaw_stuck_waiting 0")
	health(0, "in `.env`")
	health(1, "in `.env`", "--strict")

	f.SetVariables("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN="+f.Key)
	adminsHear("**No longer stuck:** The queue.")
	adminsHear("**Waiting:** Messages for the `opus` model.")
	require.NotContains(t, m.await("/healthz", "", http.StatusOK, `"waiting":1`), "opus")
	m.await("/metrics", m.token, http.StatusOK, "disclaw_stuck 0", "disclaw_stuck_waiting 1", "disclaw_paused 0")
	health(0, "`opus` model's usage limit", "--strict")
	require.Equal(t, 1, strings.Count(command("status", nil), "`opus` model's usage limit"))

	command("agent-config", simdiscord.Args{"model": "sonnet"})
	require.Equal(t, "✅", f.Outcome(asked))
}

func TestMetricsFollowTheWork(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true})
	f.Serve()
	m := watch(f)
	f.NewAgent("notes", "sandboxed")
	m.await("/metrics", "", http.StatusUnauthorized)

	f.Ask("notes", simmodel.Steps(simmodel.Call("Write", harness.File{Path: "/etc/note", Content: "outside"})))
	hanging, waiting := f.Say("notes", simmodel.Steps(simmodel.Hang())), f.Say("notes", "next")
	_, err := f.Model.Await(f.Context(), func(simmodel.Request) bool { return len(f.Model.Requests()) == 3 })
	require.NoError(t, err)
	m.await("/metrics", m.token, http.StatusOK, "disclaw_messages_running 1\n", "disclaw_messages_queued 1\n", "disclaw_agents 1\n",
		`disclaw_actions_total{kind="tool",verdict="refused"} 1`, "disclaw_discord_connected 1\n", "disclaw_paused 0\n")

	f.Command("notes", "stop", nil)
	require.Equal(t, []string{"⏹️", "✅"}, []string{f.Outcome(hanging), f.Outcome(waiting)})
	body := m.await("/metrics", m.token, http.StatusOK, "disclaw_messages_running 0\n", "disclaw_posts_unsent 0\n", "disclaw_run_seconds_count 3\n",
		`disclaw_runs_total{agent="notes",outcome="answered"} 2`, `disclaw_runs_total{agent="notes",outcome="stopped"} 1`)
	assert.Regexp(t, `disclaw_tokens_total\{agent="notes",kind="output"\} [1-9]`, body)
	docs, err := os.ReadFile(filepath.Join(harness.Checkout(), "docs", "api.md"))
	require.NoError(t, err)
	series := regexp.MustCompile(`# TYPE (disclaw_\w+)`).FindAllStringSubmatch(body, -1)
	assert.Len(t, series, strings.Count(string(docs), "`disclaw_"))
	for _, match := range series {
		assert.True(t, strings.Contains(string(docs), "`"+match[1]+"`"), "docs/api.md lacks %s", match[1])
	}

	f.Discord.Owner().Click(f.Command(harness.Management, "delete-agent", simdiscord.Args{"name": "notes"}).Message, "Delete")
	f.Await("the channel to go, which is last", func() bool { _, exists := f.Discord.Channel("notes"); return !exists })
	assert.NotContains(t, m.await("/metrics", m.token, http.StatusOK, "disclaw_agents 0\n"), `agent="notes"`)
}

func TestAPortInUseIsNamedWithTheFix(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	bot := harness.NewFixture(t, harness.Options{Settings: "listen: " + taken.Addr().String()}).Launch([]string{"serve"})
	require.Equal(t, 1, bot.Wait())
	assert.Contains(t, bot.Output(), taken.Addr().String())
	assert.Contains(t, bot.Output(), "give `listen` in disclaw.yaml another address")
}
