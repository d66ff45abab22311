//go:build integration

package live_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// numbered returns lines of 25 characters that all differ, so that a lost or doubled one shows.
func numbered(count int) string {
	var lines []string
	for i := range count {
		lines = append(lines, fmt.Sprintf("fmt.Println(%03d, \"é世界🙂\")", i))
	}
	return strings.Join(lines, "\n")
}

// revisions lists all that a post has ever shown.
func revisions(post simdiscord.Message) []string {
	all := []string{post.Original}
	for _, edit := range post.Edits {
		all = append(all, edit.Content)
	}
	return all
}

func TestAnAnswerStreamsRollsOverAndEndsAsOneCopy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "sandboxed", "")
	quoted := fmt.Sprintf("For @everyone, <@&%s> and %s:", f.Discord.AddRole("team"), f.owner.Mention())
	code := numbered(200)
	// The model writes much faster than a post may be edited, and for long enough to show it.
	f.replies.Store("write", simmodel.Say(quoted+"\n```go\n"+code+"\n```").InChunks(25, func(_ context.Context, piece int) {
		switch { // The test's own wait reports one of these that fails.
		case piece < 60:
			harness.Pause(60 * time.Millisecond)
		case piece == 60:
			_ = f.Discord.Await(f.Context(), func() bool {
				posts := f.Discord.BotMessages(agent)
				return len(posts) > 0 && len(posts[0].Edits) > 0
			})
		case piece == 120:
			_ = f.Discord.Await(f.Context(), func() bool { return len(f.Discord.BotMessages(agent)) > 1 })
		}
	}))
	message := f.Say(agent, "write")
	texts := f.answer(message)
	require.Len(t, texts, 3)
	require.Equal(t, quoted+"\n```go\n"+code+"\n```", strings.ReplaceAll(strings.Join(texts, "\n"), "```\n```go\n", ""))

	posts := f.after(message)
	require.GreaterOrEqual(t, len(posts[0].Edits), 2)
	require.Regexp(t, `\n-# Working · \d+s$`, posts[1].Original, "the status line moves on with the text")
	for i, post := range posts {
		for _, content := range revisions(post) {
			require.Zero(t, strings.Count(content, "```")%2, content)
		}
		for at := 1; at < len(post.Edits); at++ {
			require.GreaterOrEqual(t, post.Edits[at].At.Sub(post.Edits[at-1].At), 1200*time.Millisecond)
		}
		if _, smallPrint := harness.Split(post.Content); i < len(posts)-1 {
			require.Empty(t, smallPrint)
		} else {
			require.Regexp(t, `^(\d+m )?\d+s · 120 tokens · (under|about) \$0\.\d\d$`, smallPrint)
		}
	}
	require.Zero(t, f.Discord.Statuses()[http.StatusTooManyRequests], "the bot keeps within the limits that it is told")

	// Past 8,000 characters the posts stand still, and the file has it all.
	long := numbered(400)
	message, release := f.hold(agent, "task two", simmodel.Say(long), 2500)
	f.Await("the start of the answer", func() bool { return len(f.after(message)) == 2 })
	release()
	texts = f.answer(message)
	require.True(t, strings.HasPrefix(long, strings.Join(texts[:len(texts)-1], "\n")))
	require.NotContains(t, strings.Join(texts, "\n"), "(399,")
	require.Equal(t, long, string(f.awaitPost(agent, "is in the file").Files[0].Data))
}

func TestAwkwardAnswersArriveWhole(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "sandboxed", "")
	answer := func(steps ...simmodel.Reply) []string { return f.answer(f.Say(agent, simmodel.Steps(steps...))) }

	const untouched = "```\n| a | b |\n|---|---|\n| 1 | 2 |\n```\n\nRun ls | wc -l | cat to count."
	texts := answer(simmodel.Say("| Name | Size | Kind |\n|---|---|---|\n| go.mod | 1 | text |\n| a | 12345 | binary |\n\nAnd:\n\n" + untouched))
	require.Regexp(t, "^```\\w*\nName .*\n.*\ngo.mod .*\na .*binary *\n```\n", texts[0])
	lines := strings.Split(texts[0], "\n")
	require.Equal(t, strings.Index(lines[1], "Kind"), strings.Index(lines[4], "binary"), texts[0])
	require.True(t, strings.HasSuffix(texts[0], untouched), texts[0])

	toTheLimit := strings.Repeat("é", 1900) + "\n" + strings.Repeat("ü", 2000)
	tagged := "\n```" + strings.Repeat("ß", 1990) + "\n" + strings.Repeat("ø\n", 50) + "```"
	texts = answer(simmodel.Say(toTheLimit + tagged))
	for letter, count := range map[string]int{"é": 1900, "ü": 2000, "ß": 1990, "ø": 50} {
		require.Equal(t, count, strings.Count(strings.Join(texts, ""), letter), letter)
	}
	for _, text := range texts {
		require.Zero(t, strings.Count(text, "```")%2, text)
	}

	silence := simmodel.Say("")
	look := simmodel.Together(simmodel.Say("Let me look."), simmodel.Call("Glob", input{"pattern": "*"}))
	require.Equal(t, []string{"Let me look."}, answer(look, silence, silence))
	require.Equal(t, []string{"*The agent finished without a reply.*"}, answer(silence, silence))
}

func TestTheFinalTextOutlastsDiscordsFaults(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "sandboxed", "")
	edits := func() int { return strings.Count(strings.Join(f.Discord.Requests(), "\n"), "PATCH /channels/") }

	// The run ends while a preview is in flight, and then the last edit fails once.
	message, release := f.hold(agent, "task one", simmodel.Say("A preview, and then the rest."), 10)
	f.awaitPost(agent, "A preview,")
	lift := f.Discord.Fail(simdiscord.Fault{Method: http.MethodPatch, Contains: "Working", Kind: simdiscord.Stall})
	f.Discord.Fail(simdiscord.Fault{Method: http.MethodPatch, Contains: "tokens", Status: http.StatusInternalServerError})
	earlier := edits()
	f.Await("an edit to stall", func() bool { return edits() > earlier })
	release()
	f.awaitRuns(1)
	lift()
	require.Equal(t, []string{"A preview, and then the rest."}, f.answer(message))
	require.Equal(t, 1, f.Discord.Statuses()[http.StatusInternalServerError])

	// Discord is down as a run ends. Once it is back, it stores a part and drops the response.
	text := numbered(180)
	message, release = f.hold(agent, "task two", simmodel.Say(text), 100)
	f.awaitPost(agent, `\(002,`)
	endOutage := f.Discord.Outage()
	release()
	f.awaitRuns(2)
	f.Discord.Fail(simdiscord.Fault{Method: http.MethodPost, Path: "/messages", Kind: simdiscord.StoreThenCut})
	endOutage()
	require.Equal(t, text, strings.Join(f.answer(message), "\n"))
	require.Len(t, f.Model.Requests(), 2)
}

func TestWithoutStreamingAnAnswerIsPostedOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "sandboxed", "streaming: false")
	code := "```go\n" + numbered(200) + "\n```"
	message := f.Say(agent, simmodel.Steps(
		simmodel.Together(simmodel.Say("Let me look."), simmodel.Call("Glob", input{"pattern": "*"})), simmodel.Say(code)))
	require.Equal(t, "Let me look.\n\n"+code, strings.ReplaceAll(strings.Join(f.answer(message), "\n"), "```\n```go\n", ""))
	posts := f.after(message)
	require.Len(t, posts, 3)
	for _, post := range posts {
		require.Empty(t, post.Edits)
	}
	require.Regexp(t, `\n-# (\d+m )?\d+s · 1 tool · 240 tokens`, posts[2].Content)

	message, _ = f.hold(agent, "task two", simmodel.Say("Half of it, and no more."), 11)
	f.Command(agent, "stop", nil)
	require.Equal(t, "⏹️", f.Outcome(message), "with no button, the command still stops a run")
}
