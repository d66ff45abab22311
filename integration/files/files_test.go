//go:build integration

// Package files_test sends files to and from a real agent, through a simulated Discord.
package files_test

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const agent = "scout"

func start(t *testing.T, script simmodel.Script) *harness.Fixture {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Script: script})
	f.Serve()
	f.AwaitSession(1)
	f.NewAgent(agent, "sandboxed")
	return f
}

func lastRequest(f *harness.Fixture) simmodel.Request {
	requests := f.Model.Requests()
	return requests[len(requests)-1]
}

// inboxPath finds the one attachment with this name.
func inboxPath(f *harness.Fixture, name string) string {
	f.T.Helper()
	found, _ := filepath.Glob(f.Path(agent, ".disclaw-inbox/*-"+name))
	require.Len(f.T, found, 1)
	return ".disclaw-inbox/" + filepath.Base(found[0])
}

func TestFilesIn(t *testing.T) {
	held, release := context.WithCancel(t.Context())
	defer release()
	f := start(t, func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if r.Said() == "take your time" {
			<-held.Done()
		}
		return simmodel.FollowSteps(ctx, r)
	})

	var chart bytes.Buffer
	require.NoError(t, png.Encode(&chart, image.NewGray(image.Rect(0, 0, 9408, 600))))
	original := f.Say("general", "the chart from Friday", simdiscord.WithFiles(simdiscord.File{Name: "chart.png", Data: chart.Bytes()}))
	slow := f.Say(agent, "take your time")
	forward := f.Say(agent, "", simdiscord.Forward(original))
	f.Await("the forward to be stored", func() bool { return len(f.Discord.Message(forward.ID).Reactions) > 0 })
	f.Discord.Advance(25 * time.Hour) // its link expires while it waits
	release()
	require.Equal(t, "✅✅", f.Outcome(slow)+f.Outcome(forward))
	request := lastRequest(f)
	require.True(t, request.Contains("<discord_forwarded>\nthe chart from Friday"), "the model gets the forward's text")
	require.True(t, request.Contains(`saved_as="/workspace/`+inboxPath(f, "chart.png")), "and where its file lies")
	require.Len(t, request.Images(), 1)
	seen, err := png.DecodeConfig(bytes.NewReader(request.Images()[0].Data))
	require.NoError(t, err)
	require.Equal(t, image.Pt(1568, 100), image.Pt(seen.Width, seen.Height))
	require.Equal(t, chart.String(), f.ReadFile(agent, inboxPath(f, "chart.png")))

	paste := strings.Repeat("Grüße aus der Ablage 世界\n", 10_000) + "the last line"
	f.Discord.Fail(simdiscord.Fault{Path: "lost.pdf", Status: http.StatusNotFound, Times: simdiscord.Always})
	answer := f.Ask(agent, "read this", simdiscord.WithFiles(
		simdiscord.File{Name: "message.txt", Data: []byte(paste)},
		simdiscord.File{Name: "lost.pdf", Data: []byte("a")},
		simdiscord.File{Name: "big.zip", Data: make([]byte, 11<<20)},
	))
	request = lastRequest(f)
	require.True(t, request.Contains(paste), "the model gets all of the paste")
	require.True(t, f.ReadFile(agent, inboxPath(f, "message.txt")) == paste, "and so does the inbox")
	require.Contains(t, answer, "You said: read this")
	for _, notice := range []string{"`lost.pdf`, because it could not be downloaded", "`big.zip`, because it is larger than 10 MB"} {
		require.Contains(t, answer, "Left out: "+notice)
		require.True(t, request.Contains("<discord_left_out>\n"+notice), notice)
	}
}

func TestFilesOutAndCommands(t *testing.T) {
	f := start(t, nil)
	send := func(path, caption string) simmodel.Reply {
		return simmodel.Call("mcp__disclaw__send_file", map[string]string{"path": path, "caption": caption})
	}
	f.WriteFile(f.Path(agent, "big.zip"), strings.Repeat("x", 11<<20))
	f.Ask(agent, simmodel.Steps(
		simmodel.Call("Write", harness.File{Path: "/workspace/out/report.md", Content: "Friday"}),
		send("/workspace/out/report.md", "The report"), send("big.zip", "The archive"), send("/etc/hosts", "Unseen"),
	))
	require.Equal(t, []string{
		"The report", "The archive\n⚠️ `big.zip` was not sent, because it is larger than 10 MB. Split or compress it.", "Done.",
	}, f.Texts(agent))
	posts := f.Discord.BotMessages(agent)
	report := posts[slices.IndexFunc(posts, func(post simdiscord.Message) bool { return post.Content == "The report" })].Files
	require.Len(t, report, 1)
	require.Equal(t, "report.md: Friday", report[0].Name+": "+string(report[0].Data))
	for _, result := range []string{"Sent as report.md", "The chat was told so", "outside the workspace"} {
		require.True(t, lastRequest(f).Contains(result), result)
	}

	offer, err := f.Discord.Owner().Autocomplete(agent, "file", "path", simdiscord.Args{"path": "rep"}).Await(f.Context())
	require.NoError(t, err)
	require.Len(t, offer.Choices, 1)
	fetched := f.Command(agent, "file", simdiscord.Args{"path": offer.Choices[0].Value})
	require.Len(t, fetched.Files, 1, fetched.Content)
	require.Equal(t, "Friday", string(fetched.Files[0].Data))

	// The CLI has a /status and a /reset of its own.
	f.WriteFile(f.Path(agent, ".claude/commands/release/notes.md"), "Write release notes for $ARGUMENTS.")
	f.WriteFile(f.Path(agent, ".claude/skills/greet/SKILL.md"), "---\nname: other\ndescription: Greets\n---\nGreet $ARGUMENTS warmly.")
	for name, expansion := range map[string]string{
		"release:notes": "Write release notes for version 2.", "greet": "Greet version 2 warmly.",
		"status": "Report where your work stands.", "reset": "Put the current task aside.",
	} {
		require.Contains(t, f.Command(agent, "run", simdiscord.Args{"name": name, "arguments": "version 2"}).Content, "Sent to")
		f.Ask(agent, "behind "+name)
		require.True(t, lastRequest(f).Contains(expansion), "/run %s reaches the model", name)
	}
}
