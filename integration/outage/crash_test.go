//go:build integration

package outage_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestAKillRepeatsOnlyARunThatHadCalledNoTool(t *testing.T) {
	t.Parallel()
	r := newRig(t, patient)
	bot := r.Serve()
	r.NewAgent(agent, "sandboxed")
	r.NewAgent("worker", "sandboxed")
	r.play(func(_ context.Context, request simmodel.Request) simmodel.Reply {
		if request.Said() == "the task" && request.Step() == 0 {
			return write("once.md")
		}
		return halfway("Half a thought")
	})
	talk, behind, task := r.Say(agent, "just talk"), r.Say(agent, "behind it"), r.Say("worker", "the task")
	r.shown(agent, "Half a thought")
	half := r.shown("worker", "Half a thought")
	require.NoError(t, os.Remove(r.Path("worker", "once.md")))

	r.awaitAdmitted(behind)
	bot.Kill()
	r.awaitStill(agent)
	r.awaitStill("worker")
	r.play(simmodel.Obey)
	r.Serve()

	r.requireAnswered(talk, behind)
	require.Equal(t, []string{"You said: just talk", "You said: behind it"}, r.Texts(agent))
	require.Equal(t, "❌", r.Outcome(task))
	half = r.Discord.Message(half.ID)
	require.Equal(t, "Half a thought", half.Content, "the status line is gone")
	require.Empty(t, half.Buttons)

	_, err := r.Discord.Owner().Click(r.shown("worker", "Interrupted"), "Continue").Await(r.Context())
	require.NoError(t, err)
	r.shown("worker", "You said: "+carryOn)
	resumed := r.heard(carryOn)
	require.True(t, resumed.Contains("the task"))
	require.False(t, resumed.Contains("<turn role="), "the session outlived the kill")
	require.NoFileExists(t, r.Path("worker", "once.md"), "the tool did not run again")
}

func TestSIGTERMLetsARunFinishAndKeepsTheNext(t *testing.T) {
	t.Parallel()
	r := newRig(t, patient)
	bot := r.Serve()
	r.NewAgent(agent, "sandboxed")
	held, release := context.WithCancel(t.Context())
	defer release()
	r.play(func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		<-held.Done()
		return simmodel.Obey(ctx, request)
	})
	running, next := r.Say(agent, "running "+simmodel.Orders(write("late.md"))), r.Say(agent, "next")
	r.heard("running")
	r.awaitAdmitted(next)

	defer time.AfterFunc(time.Second, release).Stop() // while Stop waits
	require.Zero(t, bot.Stop())
	require.Equal(t, []string{answered}, r.Discord.Message(running.ID).Reactions)
	require.Equal(t, []string{"Done."}, r.Texts(agent))
	require.Equal(t, "done", r.ReadFile(agent, "late.md"))
	require.Empty(t, r.Containers(agent))

	r.Serve()
	r.requireAnswered(next)
	require.Equal(t, []string{"Done.", "You said: next"}, r.Texts(agent))
}

func TestDockerIsAwayAtTheStartAndAgainMidRun(t *testing.T) {
	t.Parallel()
	r, docker := newRig(t, patient), harness.NewRelay(t)
	bot := r.Serve("DOCKER_HOST=" + docker.Host())
	r.NewAgent(agent, "sandboxed")
	first, second := r.Say(agent, "one"), r.Say(agent, "two")
	require.NotContains(t, r.shown(agent, "start Docker").Content, docker.Path)
	docker.Open()
	r.requireAnswered(first, second)
	require.Equal(t, []string{"You said: one", "You said: two"}, r.answers(agent))
	require.Len(t, r.posts(agent, "⏳"), 1)

	task := r.Say(agent, "the task "+simmodel.Orders(write("once.md"), halfway("Half a thought")))
	r.shown(agent, "Half a thought")
	require.NoError(t, os.Remove(r.Path(agent, "once.md")))
	docker.Cut()
	r.Await("a second notice", func() bool { return len(r.posts(agent, "start Docker")) == 2 })
	r.awaitStill(agent)
	docker.Open()
	r.requireAnswered(task)
	require.Len(t, r.posts(agent, "You said: "+carryOn), 1)
	require.True(t, r.heard(carryOn).Contains("the task"))
	require.NoFileExists(t, r.Path(agent, "once.md"), "the tool did not run again")
	require.Zero(t, bot.Stop())
	require.Empty(t, r.Containers(agent))
}
