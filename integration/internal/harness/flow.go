package harness

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// File is the input of the CLI's Read and Write tools.
type File struct {
	Path    string `json:"file_path"`
	Content string `json:"content,omitempty"`
}

// FirstSteps does what the README promises, however DisClaw was deployed: a new agent writes a file,
// and continues its session after a restart. It returns the agent's name.
func (w *World) FirstSteps(restart func()) string {
	w.T.Helper()
	const agent = "sandboxed-1"
	w.AwaitSession(1)
	response := w.Command(Management, "new-agent", simdiscord.Args{"profile": "sandboxed"})
	channel, made := w.Discord.Channel(agent)
	require.True(w.T, made, response.Content)
	require.Contains(w.T, response.Content, "<#"+channel.ID+">")

	write := simmodel.Call("Write", File{Path: "/workspace/notes.md", Content: "Friday"})
	require.Equal(w.T, "Noted.", w.Ask(agent, "the first message "+simmodel.Orders(write, simmodel.Say("Noted."))))

	restart()
	w.AwaitSession(2)
	read := simmodel.Call("Read", File{Path: "/workspace/notes.md"})
	require.Contains(w.T, w.Ask(agent, simmodel.Orders(read, simmodel.EchoResults())), "Friday")
	requests := w.Model.Requests()
	last := requests[len(requests)-1]
	require.True(w.T, last.Contains("the first message"), "the model is reminded of the first message")
	require.False(w.T, last.Contains(`<turn role=`), "by its session, not by the fallback")
	require.Len(w.T, w.Discord.BotMessages(Management), 2, "one greeting and the command's reply")
	return agent
}

// RequireTour checks what `disclaw demo` printed.
func RequireTour(t testing.TB, output string) {
	t.Helper()
	for _, text := range []string{"Scripted: Discord", "notes.md holds: The launch is on Friday.", "You said: “Please note down", "Every way out was shut"} {
		require.Contains(t, output, text)
	}
	require.GreaterOrEqual(t, strings.Count(output, "🔒"), 4)
}
