//go:build integration

package live_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

var planFile = regexp.MustCompile(`/workspace/\.disclaw/home/\.claude/plans/[\w-]+\.md`)

func TestAPlanChangesNothingUntilItIsApprovedAfterACrash(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "developer", "")
	require.Contains(t, f.Command("disclaw", "agent-config", simdiscord.Args{"agent": agent, "model": "opsu"}).Content, "Did you mean opus?")
	f.Command(agent, "model", simdiscord.Args{"name": "haiku"})
	write := func(path, text string) simmodel.Reply {
		return simmodel.Call("Write", input{"file_path": path, "content": text})
	}
	f.replies.Store("explore", simmodel.Call("Bash", input{"command": "touch /workspace/by-sub-agent"}))
	f.Command(agent, "plan", simdiscord.Args{"text": simmodel.Steps(
		write("/workspace/early", "x"),
		simmodel.Call("Bash", input{"command": "ls /workspace"}),
		simmodel.Call("Agent", input{"description": "Explore", "prompt": "explore", "subagent_type": "general-purpose", "run_in_background": false}),
		simmodel.Say("Which login?"),
	)})
	f.awaitPost(agent, `Which login\?\n-# .*Refused: Write: early; Bash: touch /workspace/by-sub-agent$`)
	asking := f.awaitPost(agent, "Plan mode")
	request := f.awaitRequest("/plans/")

	plan := "First step.\n\n" + strings.Repeat("A step in between, at some length.\n\n", 60) + "Last step."
	f.Say(agent, simmodel.Steps(write(planFile.FindString(string(request.Raw)), plan), simmodel.Call("ExitPlanMode", input{}), simmodel.Say("Ready.")))
	f.awaitPost(agent, `Last step\.\n\nReady\.\n-# `)
	require.Equal(t, 60, strings.Count(strings.Join(f.Texts(agent), "\n"), "A step in between"))
	var waiting simdiscord.Message
	f.Await("the buttons to move", func() bool {
		posts := f.Discord.BotMessages(agent)
		waiting = posts[len(posts)-1]
		return len(waiting.Buttons) == 3 && len(f.Discord.Message(asking.ID).Buttons) == 0
	})
	f.eventually("the container to go", func() bool { return len(f.Containers(agent)) == 0 })

	f.bot.Kill()
	f.bot = f.Serve()
	require.Contains(t, f.Command(agent, "status", nil).Content, "a plan waits")
	f.replies.Store("I approve your plan. Plan mode is over: carry the plan out now.", write("/workspace/done", "x"))
	f.click(waiting, "Approve")
	f.awaitFile("done")
	approved := f.awaitRequest("I approve your plan")
	require.Contains(t, string(approved.Raw), "Last step.", "the session has the plan")
	require.Contains(t, approved.Model, "haiku")
	for _, name := range []string{"early", "by-sub-agent"} {
		_, err := os.Stat(f.Path(agent, name))
		require.ErrorIs(t, err, os.ErrNotExist)
	}
}
