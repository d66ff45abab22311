//go:build integration

package warm_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

var sentAt = regexp.MustCompile(`time=\\"[^"]+"`)

func bytesOf(request simmodel.Request) string {
	return sentAt.ReplaceAllString(string(request.Raw), "")
}

func TestTheRequestIsTheSameWarmAndCold(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "sandboxed")
	f.warmUp(agent)
	first, warm := f.ask(agent, "the first message")
	require.True(t, warm, "typing started it")
	transcripts, err := filepath.Glob(f.Path(agent, ".disclaw/home/.claude/projects/*/*.jsonl"))
	require.NoError(t, err)
	require.Len(t, transcripts, 1)
	transcript, err := os.ReadFile(transcripts[0])
	require.NoError(t, err)

	ahead, warm := f.ask(agent, "the second message")
	require.True(t, warm, "the last run started it")
	require.Equal(t, first.System, ahead.System, "the prefix earns the prompt cache")
	require.Equal(t, first.Messages[0], ahead.Messages[0])

	f.WriteFile(transcripts[0], string(transcript))
	cold, warm := f.ask(agent, "the second message")
	require.False(t, warm, "the transcript has changed")
	require.Equal(t, bytesOf(cold), bytesOf(ahead))
	require.Len(t, f.Model.Requests(), 3, "an idle container asks the model nothing")

	f.Command(agent, "new", nil)
	anew, warm := f.ask(agent, "the first message")
	require.False(t, warm, "the session has changed")
	session := func(request simmodel.Request) string { return request.Header.Get("X-Claude-Code-Session-Id") }
	require.Equal(t, bytesOf(first), strings.ReplaceAll(bytesOf(anew), session(anew), session(first)))
}

// Run as root, the first start hands such a workspace to the containers' user, which touches every file.
func TestAWorkspaceMadeWhileDockerWasAwayStartsWarm(t *testing.T) {
	t.Parallel()
	docker := harness.NewRelay(t)
	f := newFixture(t, 1, "sandboxed", "DOCKER_HOST="+docker.Host())
	// Typing starts nothing while the queue is paused.
	f.bot.AwaitOutput(`"msg":"queue paused"`)
	docker.Open()
	f.bot.AwaitOutput(`"msg":"queue resumed"`)
	f.warmUp(agent)
	_, warm := f.ask(agent, "the first message")
	require.True(t, warm)
}

func TestAStaleContainerServesNoMessage(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "sandboxed")
	coldAfter := func(change string) simmodel.Request {
		request, warm := f.ask(agent, "after "+change)
		require.False(t, warm, change)
		return request
	}
	f.warmUp(agent)
	f.WriteFile(f.Path(agent, "CLAUDE.md"), "You speak only of lighthouses.")
	require.True(t, coldAfter("an edit to CLAUDE.md").Contains("only of lighthouses"))

	f.WriteFile(f.Path(agent, ".claude/commands/tide.md"), "Tell the time of the next tide.")
	require.True(t, coldAfter("a new command").Contains("the next tide"))

	f.Command(agent, "agent-config", simdiscord.Args{"model": "claude-test-1"})
	require.Equal(t, "claude-test-1", coldAfter("a change of model").Model)

	f.KillContainer(f.awaitOneContainer(agent))
	f.awaitNoContainer(agent)
	coldAfter("a killed container")

	earlier := f.awaitOneContainer(agent)
	thread := f.Discord.Owner().StartThread(agent, "aside").ID
	_, warm := f.ask(thread, "in the thread")
	require.False(t, warm, "the container was the channel's")
	require.NotEqual(t, earlier, f.awaitOneContainer(agent))
	require.False(t, coldAfter("a thread's run").Contains("in the thread"))
}

func TestWarmContainersAreShutBoundedAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2, "sandboxed")
	for _, name := range []string{"second", "third", "private"} {
		f.NewAgent(name, "sandboxed")
	}
	f.Discord.AddMember("stranger").Type("private")
	f.warmUp(agent)
	require.Empty(t, f.Containers("private"), "a stranger's typing starts nothing")

	answer := f.Exec(f.awaitOneContainer(agent), "bash", "-c", `exec 3<>/dev/tcp/127.0.0.1/17878
		printf 'POST /v1/messages HTTP/1.0\r\nContent-Length: 2\r\n\r\n{}' >&3; head -n 1 <&3`)
	require.Contains(t, answer, "403")
	require.Empty(t, f.Model.Requests(), "the gateway is shut until the message")

	f.warmUp("second")
	f.warmUp("third")
	f.awaitNoContainer(agent)
	f.awaitOneContainer("second")

	question := f.Command(harness.Management, "delete-agent", simdiscord.Args{"name": "third"})
	f.Discord.Owner().Click(question.Message, "Delete")
	f.awaitNoContainer("third")
	require.Equal(t, 3, f.bot.Count(startedAhead))

	require.Zero(t, f.bot.Stop())
	require.Empty(t, f.Containers("second"))
}

func TestANewSessionIsToldThePresentGitStatus(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "developer")
	f.ask(agent, harness.Shell("git init -q && git add CLAUDE.md && git commit -qm Begin"))

	thread := f.Discord.Owner().StartThread(agent, "one").ID
	f.warmUp(thread)
	request, warm := f.ask(thread, "in a tree that has not changed")
	require.True(t, warm)
	require.True(t, request.Contains(" Begin"))

	thread = f.Discord.Owner().StartThread(agent, "two").ID
	f.warmUp(thread)
	f.WriteFile(f.Path(agent, "arrived-late.txt"), "")
	request, warm = f.ask(thread, "in a tree that has")
	require.False(t, warm)
	require.True(t, request.Contains("?? arrived-late.txt"))
}
