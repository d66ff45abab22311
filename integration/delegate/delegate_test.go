//go:build integration

// Package delegate_test has real agents delegate to each other, through a simulated Discord.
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

type delegationInput struct {
	Agent  string   `json:"agent"`
	Prompt string   `json:"task"`
	Files  []string `json:"files,omitempty"`
}

func start(t *testing.T, script simmodel.Script, agents ...string) (*harness.Fixture, *harness.Process) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Script: script, NoRateLimits: true, Settings: "max_concurrent_agents: 1"})
	program := f.Serve()
	f.AwaitSession(1)
	for _, agent := range agents {
		f.NewAgent(agent, "sandboxed")
	}
	return f, program
}

func link(f *harness.Fixture, from, to string) string {
	return f.Command(from, "agent-config", simdiscord.Args{"link": to}).Content
}

func count(f *harness.Fixture, channel, text string) int {
	return strings.Count(strings.Join(f.Texts(channel), "\n"), text)
}

func TestAFileGoesToTheWriterAndTheAnswerComesBackAcrossACrash(t *testing.T) {
	savedAs := regexp.MustCompile(`/workspace/\.disclaw-inbox/\w+-notes\.md`)
	var crashed atomic.Bool
	writing, begin := context.WithCancel(t.Context())
	defer begin()
	f, program := start(t, func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		switch {
		case !strings.HasPrefix(r.Said(), "Delegation "):
			return simmodel.FollowSteps(ctx, r)
		case !crashed.Load():
			begin()
			return simmodel.Hang()
		case r.Step() == 0:
			return simmodel.Call("Read", harness.File{Path: string(savedAs.Find(r.Raw))})
		}
		return simmodel.EchoResults()
	}, "researcher", "writer")
	require.Contains(t, link(f, "researcher", "researcher"), "cannot be linked to itself")
	require.Contains(t, link(f, "researcher", "writer"), "Delegates to: writer\n")
	require.Contains(t, f.Command("writer", "agent-config", nil).Content, "Delegates to: nobody\n")
	f.WriteFile(f.Path("researcher", "notes.md"), "The launch is on Friday.")

	hand := simmodel.Call(delegateTool, delegationInput{"writer", "Write this up.", []string{"notes.md"}})
	require.Equal(t, "Asked.", f.Ask("researcher", "the first message "+simmodel.Steps(hand, simmodel.Say("Asked."))))
	f.Await("the delegation to show", func() bool { return count(f, "writer", "Write this up.") > 0 })
	select {
	case <-writing.Done():
	case <-f.Context().Done():
		require.Fail(t, "the writer did not begin")
	}
	program.Kill()
	crashed.Store(true)
	f.Serve()

	f.Await("the answer to come back", func() bool { return count(f, "researcher", "The launch is on Friday.") > 0 })
	require.Contains(t, f.Texts("writer"), "📨 Delegation 1 from **researcher**, for owner, with `notes.md`:\n> Write this up.")
	require.Equal(t, 1, count(f, "writer", "Write this up."))
	require.Equal(t, 1, count(f, "researcher", "**writer** has answered delegation 1."))
	requests := f.Model.Requests()
	written, last := requests[len(requests)-2], requests[len(requests)-1]
	require.Contains(t, written.Prompt(), `<agent_message from="researcher" for="owner" channel="writer"`)
	require.NotContains(t, written.Tools(), delegateTool, "a link goes one way")
	require.Contains(t, last.Prompt(), `<agent_message from="writer" for="owner" channel="researcher"`)
	require.True(t, last.Contains("the first message"), "the answer comes to the session that asked")
}

func TestTwoAgentsThatDelegateToEachOtherForEverStop(t *testing.T) {
	f, _ := start(t, func(_ context.Context, r simmodel.Request) simmodel.Reply {
		switch {
		case r.Step() > 0:
			return simmodel.EchoResults()
		case strings.Contains(r.Prompt(), `channel="ping"`):
			return simmodel.Call(delegateTool, delegationInput{Agent: "pong", Prompt: "Your turn."})
		}
		return simmodel.Call(delegateTool, delegationInput{Agent: "ping", Prompt: "Your turn."})
	}, "ping", "pong")
	link(f, "ping", "pong")
	link(f, "pong", "ping")

	f.Say("ping", "Go on for ever.")
	f.Await("the first agent's last word", func() bool {
		texts := f.Texts("ping")
		at := slices.Index(texts, "📬 **pong** has answered delegation 1.")
		return at >= 0 && strings.Contains(strings.Join(texts[at:], "\n"), "No more delegations can be given")
	})
	require.Equal(t, 1, count(f, "ping", "may be a loop"))
	require.Equal(t, 3, count(f, "ping", "Your turn.")+count(f, "pong", "Your turn."))
	require.Len(t, f.Model.Requests(), 2*7, "the message, three delegations and three answers")
}
