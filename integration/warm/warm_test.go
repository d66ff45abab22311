//go:build integration

package warm_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// rehearsal lets an idle CLI do what it does in advance, which shows nowhere.
const rehearsal = 300 * time.Millisecond

var sentAt = regexp.MustCompile(`time=\\"[^"]+"`)

func bytesOf(request simmodel.Request) string {
	return sentAt.ReplaceAllString(string(request.Raw), "")
}

func TestTheRequestIsTheSameWarmAndCold(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, "sandboxed")
	r.warmUp(agent)
	first, warm := r.ask(agent, "the first message")
	require.True(t, warm, "typing started it")
	transcripts, err := filepath.Glob(r.Path(agent, ".disclaw/home/.claude/projects/*/*.jsonl"))
	require.NoError(t, err)
	require.Len(t, transcripts, 1)
	transcript, err := os.ReadFile(transcripts[0])
	require.NoError(t, err)

	time.Sleep(rehearsal)
	ahead, warm := r.ask(agent, "the second message")
	require.True(t, warm, "the last run started it")
	require.Equal(t, first.System, ahead.System, "the prefix earns the prompt cache")
	require.Equal(t, first.Messages[0], ahead.Messages[0])

	r.WriteFile(transcripts[0], string(transcript))
	cold, warm := r.ask(agent, "the second message")
	require.False(t, warm, "the transcript has changed")
	require.Equal(t, bytesOf(cold), bytesOf(ahead))
	require.Len(t, r.Model.Requests(), 3, "an idle container asks the model nothing")

	r.Command(agent, "new", nil)
	anew, warm := r.ask(agent, "the first message")
	require.False(t, warm, "the session has changed")
	session := func(request simmodel.Request) string { return request.Header.Get("X-Claude-Code-Session-Id") }
	require.Equal(t, bytesOf(first), strings.ReplaceAll(bytesOf(anew), session(anew), session(first)))
}

// Run as root, the first start hands such a workspace to the containers' user, which touches every file.
func TestAWorkspaceMadeWhileDockerWasAwayStartsWarm(t *testing.T) {
	t.Parallel()
	docker := harness.NewRelay(t)
	r := newRig(t, 1, "sandboxed", "DOCKER_HOST="+docker.Host())
	docker.Open()
	r.warmUp(agent)
	_, warm := r.ask(agent, "the first message")
	require.True(t, warm)
}

func TestAStaleContainerServesNoMessage(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, "sandboxed")
	coldAfter := func(change string) simmodel.Request {
		request, warm := r.ask(agent, "after "+change)
		require.False(t, warm, change)
		return request
	}
	r.warmUp(agent)
	r.WriteFile(r.Path(agent, "CLAUDE.md"), "You speak only of lighthouses.")
	require.True(t, coldAfter("an edit to CLAUDE.md").Contains("only of lighthouses"))

	r.WriteFile(r.Path(agent, ".claude/commands/tide.md"), "Tell the time of the next tide.")
	require.True(t, coldAfter("a new command").Contains("the next tide"))

	r.Command(agent, "agent-config", simdiscord.Args{"model": "claude-test-1"})
	require.Equal(t, "claude-test-1", coldAfter("a change of model").Model)

	harness.Docker(t, "kill", r.only(agent))
	r.awaitNone(agent)
	coldAfter("a killed container")

	earlier := r.only(agent)
	thread := r.Discord.Owner().StartThread(agent, "aside").ID
	_, warm := r.ask(thread, "in the thread")
	require.False(t, warm, "the container was the channel's")
	require.NotEqual(t, earlier, r.only(agent))
	require.False(t, coldAfter("a thread's run").Contains("in the thread"))
}

func TestWarmContainersAreShutBoundedAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2, "sandboxed")
	for _, name := range []string{"second", "third", "private"} {
		r.NewAgent(name, "sandboxed")
	}
	r.Discord.AddMember("stranger").Type("private")
	r.warmUp(agent)
	require.Empty(t, r.Containers("private"), "a stranger's typing starts nothing")

	answer := harness.Docker(t, "exec", r.only(agent), "bash", "-c", `exec 3<>/dev/tcp/127.0.0.1/17878
		printf 'POST /v1/messages HTTP/1.0\r\nContent-Length: 2\r\n\r\n{}' >&3; head -n 1 <&3`)
	require.Contains(t, answer, "403")
	require.Empty(t, r.Model.Requests(), "the gateway is shut until the message")

	r.warmUp("second")
	r.warmUp("third")
	r.awaitNone(agent)
	r.only("second")

	question := r.Command(harness.Management, "delete-agent", simdiscord.Args{"name": "third"})
	r.Discord.Owner().Click(question.Message, "Delete")
	r.awaitNone("third")
	require.Equal(t, 3, r.logged(startedAhead))

	require.Zero(t, r.bot.Stop())
	require.Empty(t, r.Containers("second"))
}

func TestANewSessionIsToldThePresentGitStatus(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, "developer")
	r.ask(agent, harness.Shell("git init -q && git add CLAUDE.md && git commit -qm Begin"))

	thread := r.Discord.Owner().StartThread(agent, "one").ID
	r.warmUp(thread)
	time.Sleep(rehearsal)
	request, warm := r.ask(thread, "in a tree that has not changed")
	require.True(t, warm)
	require.True(t, request.Contains(" Begin"))

	thread = r.Discord.Owner().StartThread(agent, "two").ID
	r.warmUp(thread)
	r.WriteFile(r.Path(agent, "arrived-late.txt"), "")
	request, warm = r.ask(thread, "in a tree that has")
	require.False(t, warm)
	require.True(t, request.Contains("?? arrived-late.txt"))
}
