//go:build integration

// Package live_test watches, steers and stops real runs from a simulated Discord with its rate limits on.
package live_test

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const agent = "scout"

type input = map[string]any

// A fixture is a bot with one agent, whose model follows the steps in a prompt unless the test has set a reply for it.
type fixture struct {
	*harness.Fixture
	bot   *harness.Process
	owner *simdiscord.Person
	// replies holds a simmodel.Reply for each prompt that gets it at its first step.
	replies sync.Map
}

func newFixture(t *testing.T, profile, settings string) *fixture {
	t.Helper()
	f := &fixture{}
	f.Fixture = harness.NewFixture(t, harness.Options{
		Settings: "user_messages_per_minute: 0\nclaude_timeout_seconds: 600\n" + settings,
		Script: func(ctx context.Context, request simmodel.Request) simmodel.Reply {
			if reply, cued := f.replies.Load(request.Said()); cued && request.Step() == 0 {
				return reply.(simmodel.Reply)
			}
			return simmodel.FollowSteps(ctx, request)
		},
	})
	f.bot, f.owner = f.Serve(), f.Discord.Owner()
	f.NewAgent(agent, profile)
	return f
}

// holdReply gives a prompt a reply that stands still after a first piece of so many characters, until release.
func (f *fixture) holdReply(prompt string, reply simmodel.Reply, piece int) (release func()) {
	released := make(chan struct{})
	f.replies.Store(prompt, reply.InChunks(piece, func(ctx context.Context, at int) {
		if at > 0 {
			select {
			case <-released:
			case <-ctx.Done():
			}
		}
	}))
	release = sync.OnceFunc(func() { close(released) })
	f.T.Cleanup(release)
	return release
}

// hold sends a prompt whose reply is held, and returns once the model has it.
func (f *fixture) hold(channel, prompt string, reply simmodel.Reply, piece int) (message simdiscord.Message, release func()) {
	f.T.Helper()
	release, message = f.holdReply(prompt, reply, piece), f.Say(channel, prompt)
	f.awaitRequest(prompt)
	return message, release
}

// awaitRequest waits for the first request in which the model can read text.
func (f *fixture) awaitRequest(text string) simmodel.Request {
	f.T.Helper()
	request, err := f.Model.Await(f.Context(), func(request simmodel.Request) bool { return mentions(request, text) })
	require.NoError(f.T, err, "waiting for the model to hear %q", text)
	return request
}

func (f *fixture) everRequested(text string) bool {
	return slices.ContainsFunc(f.Model.Requests(), func(request simmodel.Request) bool { return mentions(request, text) })
}

// mentions leaves out the system prompt, which is long enough to hold any short text by chance.
func mentions(request simmodel.Request, text string) bool {
	request.System = nil
	return request.Contains(text)
}

// awaitPost waits for a post of the bot's that matches pattern, backslashes aside.
func (f *fixture) awaitPost(channel, pattern string) (post simdiscord.Message) {
	f.T.Helper()
	wanted := regexp.MustCompile(pattern)
	f.Await("a post like "+pattern, func() bool {
		for _, post = range f.Discord.BotMessages(channel) {
			if wanted.MatchString(strings.ReplaceAll(post.Content, `\`, "")) {
				return true
			}
		}
		return false
	})
	return post
}

// after lists the bot's posts that follow a message.
func (f *fixture) after(message simdiscord.Message) []simdiscord.Message {
	return slices.DeleteFunc(f.Discord.BotMessages(message.ChannelID), func(post simdiscord.Message) bool {
		return post.ID < message.ID || post.Ephemeral
	})
}

// answer requires that a message is answered, and returns the text of each post that follows it.
func (f *fixture) answer(message simdiscord.Message) (texts []string) {
	f.T.Helper()
	require.Equal(f.T, "✅", f.Outcome(message), f.Texts(message.ChannelID))
	for _, post := range f.after(message) {
		if text, _ := harness.Split(post.Content); text != "" {
			texts = append(texts, text)
		}
		require.Empty(f.T, post.Buttons, post.Content)
	}
	return texts
}

func (f *fixture) awaitReaction(message simdiscord.Message, mark string) {
	f.T.Helper()
	f.Await(mark, func() bool { return slices.Contains(f.Discord.Message(message.ID).Reactions, mark) })
}

func (f *fixture) click(post simdiscord.Message, label string) simdiscord.Response {
	f.T.Helper()
	response, err := f.owner.Click(post, label).Await(f.Context())
	require.NoError(f.T, err)
	return response
}

// awaitRuns waits until so many runs have ended, whatever Discord has been told.
func (f *fixture) awaitRuns(count int) {
	f.T.Helper()
	f.bot.AwaitCount(`"msg":"run ended"`, count)
}

func (f *fixture) awaitFile(name string) {
	f.T.Helper()
	f.eventually(name, func() bool {
		_, err := os.Stat(f.Path(agent, name))
		return err == nil
	})
}

// eventually waits for something that announces itself to neither stand-in.
func (f *fixture) eventually(what string, done func() bool) {
	f.T.Helper()
	require.Eventually(f.T, done, 5*time.Minute, 20*time.Millisecond, "waiting for %s", what)
}
