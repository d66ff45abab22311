//go:build integration

// Package delegate_test has real agents give each other tasks, through a simulated Discord.
package delegate_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const delegateTool = "mcp__disclaw__delegate"

type order struct {
	Agent string   `json:"agent"`
	Task  string   `json:"task"`
	Files []string `json:"files,omitempty"`
}

func start(t *testing.T, script simmodel.Script, agents ...string) (*harness.World, *harness.Process) {
	t.Parallel()
	w := harness.NewWorld(t, harness.Options{Script: script, NoRateLimits: true, Settings: "max_concurrent_agents: 1"})
	program := w.Serve()
	w.AwaitSession(1)
	for _, agent := range agents {
		w.NewAgent(agent, "sandboxed")
	}
	return w, program
}

func link(w *harness.World, from, to string) string {
	return w.Command(from, "agent-config", simdiscord.Args{"link": to}).Content
}

func count(w *harness.World, channel, text string) int {
	return strings.Count(strings.Join(w.Texts(channel), "\n"), text)
}

func TestAFileGoesToTheWriterAndTheAnswerComesBackAcrossACrash(t *testing.T) {
	savedAs := regexp.MustCompile(`/workspace/\.disclaw-inbox/\w+-notes\.md`)
	var crashed atomic.Bool
	writing, begin := context.WithCancel(t.Context())
	defer begin()
	w, program := start(t, func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		switch {
		case !strings.HasPrefix(r.Said(), "Task "):
			return simmodel.Obey(ctx, r)
		case !crashed.Load():
			begin()
			return simmodel.Hang()
		case r.Step() == 0:
			return simmodel.Call("Read", harness.File{Path: string(savedAs.Find(r.Raw))})
		}
		return simmodel.EchoResults()
	}, "researcher", "writer")
	require.Contains(t, link(w, "researcher", "researcher"), "cannot be linked to itself")
	require.Contains(t, link(w, "researcher", "writer"), "Gives tasks to: writer\n")
	require.Contains(t, w.Command("writer", "agent-config", nil).Content, "Gives tasks to: nobody\n")
	w.WriteFile(w.Path("researcher", "notes.md"), "The launch is on Friday.")

	hand := simmodel.Call(delegateTool, order{"writer", "Write this up.", []string{"notes.md"}})
	require.Equal(t, "Asked.", w.Ask("researcher", "the first message "+simmodel.Orders(hand, simmodel.Say("Asked."))))
	w.Await("the task to show", func() bool { return count(w, "writer", "Write this up.") > 0 })
	select {
	case <-writing.Done():
	case <-w.Context().Done():
		require.Fail(t, "the writer did not begin")
	}
	program.Kill()
	crashed.Store(true)
	w.Serve()

	w.Await("the answer to come back", func() bool { return count(w, "researcher", "The launch is on Friday.") > 0 })
	require.Contains(t, w.Texts("writer"), "📨 Task 1 from **researcher**, for owner, with `notes.md`:\n> Write this up.")
	require.Equal(t, 1, count(w, "writer", "Write this up."))
	require.Equal(t, 1, count(w, "researcher", "**writer** has answered task 1."))
	requests := w.Model.Requests()
	written, last := requests[len(requests)-2], requests[len(requests)-1]
	require.Contains(t, written.Prompt(), `<agent_message from="researcher" for="owner" channel="writer"`)
	require.NotContains(t, written.Tools(), delegateTool, "a link goes one way")
	require.Contains(t, last.Prompt(), `<agent_message from="writer" for="owner" channel="researcher"`)
	require.True(t, last.Contains("the first message"), "the answer comes to the session that asked")
}

func TestTwoAgentsThatDelegateToEachOtherForEverStop(t *testing.T) {
	w, _ := start(t, func(_ context.Context, r simmodel.Request) simmodel.Reply {
		switch {
		case r.Step() > 0:
			return simmodel.EchoResults()
		case strings.Contains(r.Prompt(), `channel="ping"`):
			return simmodel.Call(delegateTool, order{Agent: "pong", Task: "Your turn."})
		}
		return simmodel.Call(delegateTool, order{Agent: "ping", Task: "Your turn."})
	}, "ping", "pong")
	link(w, "ping", "pong")
	link(w, "pong", "ping")

	w.Say("ping", "Go on for ever.")
	w.Await("the first agent's last word", func() bool {
		texts := w.Texts("ping")
		at := slices.Index(texts, "📬 **pong** has answered task 1.")
		return at >= 0 && strings.Contains(strings.Join(texts[at:], "\n"), "No more tasks can be given")
	})
	require.Equal(t, 1, count(w, "ping", "may be a loop"))
	require.Equal(t, 3, count(w, "ping", "Your turn.")+count(w, "pong", "Your turn."))
	require.Len(t, w.Model.Requests(), 2*7, "the message, three tasks and three answers")
}
