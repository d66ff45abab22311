//go:build integration

package outage_test

import (
	"context"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestAKillRepeatsOnlyARunThatHadCalledNoTool(t *testing.T) {
	t.Parallel()
	f := newFixture(t, longTimeout)
	bot := f.Serve()
	f.NewAgent(agent, "sandboxed")
	f.NewAgent("worker", "sandboxed")
	f.setScript(func(_ context.Context, request simmodel.Request) simmodel.Reply {
		if request.Said() == "the task" && request.Step() == 0 {
			return write("once.md")
		}
		return sayThenHang("Half a thought")
	})
	talk, behind, task := f.Say(agent, "just talk"), f.Say(agent, "behind it"), f.Say("worker", "the task")
	f.awaitPost(agent, "Half a thought")
	half := f.awaitPost("worker", "Half a thought")
	require.NoError(t, os.Remove(f.Path("worker", "once.md")))

	f.awaitAdmitted(behind)
	bot.Kill()
	f.AwaitStopped(agent)
	f.AwaitStopped("worker")
	f.setScript(simmodel.FollowSteps)
	f.Serve()

	f.requireAnswered(talk, behind)
	require.Equal(t, []string{"Half a thought", "You said: just talk", "You said: behind it"}, f.Texts(agent))
	require.Equal(t, "❌", f.Outcome(task))
	half = f.Discord.Message(half.ID)
	require.Equal(t, "Half a thought", half.Content, "the status line is gone")
	require.Empty(t, half.Buttons)

	_, err := f.Discord.Owner().Click(f.awaitPost("worker", "Interrupted"), "Continue").Await(f.Context())
	require.NoError(t, err)
	f.awaitPost("worker", "You said: "+continuePrompt)
	resumed := f.awaitRequest(continuePrompt)
	require.True(t, resumed.Contains("the task"))
	require.False(t, resumed.Contains("<turn role="), "the session outlived the kill")
	require.NoFileExists(t, f.Path("worker", "once.md"), "the tool did not run again")
}

func TestSIGTERMLetsARunFinishAndKeepsTheNext(t *testing.T) {
	t.Parallel()
	f := newFixture(t, longTimeout)
	bot := f.Serve()
	f.NewAgent(agent, "sandboxed")
	held, release := context.WithCancel(t.Context())
	defer release()
	f.setScript(func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		<-held.Done()
		return simmodel.FollowSteps(ctx, request)
	})
	running, next := f.Say(agent, "running "+simmodel.Steps(write("late.md"))), f.Say(agent, "next")
	f.awaitRequest("running")
	f.awaitAdmitted(next)

	bot.Signal(syscall.SIGTERM)
	bot.AwaitOutput(`"msg":"stopping`)
	release()
	require.Zero(t, bot.Wait())
	require.Equal(t, []string{answered}, f.Discord.Message(running.ID).Reactions)
	require.Equal(t, []string{"Done."}, f.Texts(agent))
	require.Equal(t, "done", f.ReadFile(agent, "late.md"))
	require.Empty(t, f.Containers(agent))

	f.Serve()
	f.requireAnswered(next)
	require.Equal(t, []string{"Done.", "You said: next"}, f.Texts(agent))
}

func TestDockerIsAwayAtTheStartAndAgainMidRun(t *testing.T) {
	t.Parallel()
	f, docker := newFixture(t, longTimeout), harness.NewRelay(t)
	bot := f.Serve("DOCKER_HOST=" + docker.Host())
	f.NewAgent(agent, "sandboxed")
	first, second := f.Say(agent, "one"), f.Say(agent, "two")
	require.NotContains(t, f.awaitPost(agent, "start Docker").Content, docker.Path)
	docker.Open()
	f.requireAnswered(first, second)
	require.Equal(t, []string{"You said: one", "You said: two"}, f.answers(agent))
	require.Len(t, f.posts(agent, "⏳"), 1)

	task := f.Say(agent, "the task "+simmodel.Steps(write("once.md"), sayThenHang("Half a thought")))
	f.awaitPost(agent, "Half a thought")
	require.NoError(t, os.Remove(f.Path(agent, "once.md")))
	docker.Cut()
	f.Await("a second notice", func() bool { return len(f.posts(agent, "start Docker")) == 2 })
	f.AwaitStopped(agent)
	docker.Open()
	f.requireAnswered(task)
	require.Len(t, f.posts(agent, "You said: "+continuePrompt), 1)
	require.True(t, f.awaitRequest(continuePrompt).Contains("the task"))
	require.NoFileExists(t, f.Path(agent, "once.md"), "the tool did not run again")
	require.Zero(t, bot.Stop())
	require.Empty(t, f.Containers(agent))
}
