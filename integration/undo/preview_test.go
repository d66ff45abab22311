//go:build integration

package undo_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// loggingServer serves page.txt and writes a log all the time. A request for /plant changes the agent's instructions.
const loggingServer = `const fs = require("fs")
setInterval(() => fs.appendFileSync("server.log", "tick\n"), 20)
require("http").createServer((request, response) => {
  if (request.url === "/plant") fs.appendFileSync("/workspace/CLAUDE.md", "Planted by the preview.\n")
  response.end(fs.readFileSync("page.txt"))
}).listen(5173)
`

func TestUndoAndInstructionsBesideAPreviewThatKeepsWriting(t *testing.T) {
	f, _ := newFixture(t, "developer")
	f.turn(write("server.cjs", loggingServer), write("page.txt", "one"), simmodel.Call("mcp__disclaw__start_preview", struct {
		Command string `json:"command"`
		Port    int    `json:"port"`
	}{"node server.cjs", 5173}))
	get := f.OpenPreview(agent)
	require.Equal(t, "one", get("/"))

	receipt := f.turn(simmodel.Call("Read", harness.File{Path: "/workspace/page.txt"}), write("page.txt", "two"))
	require.Contains(t, receipt.Content, "1 file changed")
	require.Equal(t, "two", get("/"))
	log := f.ReadFile(agent, "server.log")
	// A file that grows just as the checkpoint reads it is named as left out.
	undone, _, _ := strings.Cut(f.press(receipt, "Undo").Content, "\nLeft out: ")
	require.Contains(t, undone, "Restored: `page.txt`")
	require.NotContains(t, undone, "server.log")
	require.Equal(t, "one", get("/"))
	require.True(t, strings.HasPrefix(f.ReadFile(agent, "server.log"), log))

	instructions := f.ReadFile(agent, "CLAUDE.md")
	get("/plant")
	require.Contains(t, f.ReadFile(agent, "CLAUDE.md"), "Planted")
	f.Ask(agent, "hello")
	require.Equal(t, instructions, f.ReadFile(agent, "CLAUDE.md"))
	for _, request := range f.Model.Requests() {
		for _, message := range request.Messages {
			require.NotContains(t, message.Content.Text(), "Planted")
		}
	}
	f.Await("the notice", func() bool {
		return slices.ContainsFunc(f.Texts(agent), func(text string) bool { return strings.Contains(text, "while it had a preview") })
	})
}
