//go:build integration

// Package outage_test takes things away from the real binary: the model, Docker, its own life.
package outage_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const (
	agent          = "scout"
	longTimeout    = "claude_timeout_seconds: 600\n"
	continuePrompt = "Continue where you left off"
	answered       = "✅"
)

// A fixture is a Fixture whose model can be made to misbehave.
type fixture struct {
	*harness.Fixture

	script atomic.Pointer[simmodel.Script]
}

func newFixture(t *testing.T, settings string) *fixture {
	f := &fixture{}
	f.setScript(simmodel.FollowSteps)
	f.Fixture = harness.NewFixture(t, harness.Options{
		NoRateLimits: true, Settings: "user_messages_per_minute: 0\nwarm_containers: 0\n" + settings,
		Script: func(ctx context.Context, request simmodel.Request) simmodel.Reply {
			return (*f.script.Load())(ctx, request)
		},
	})
	return f
}

func (f *fixture) setScript(script simmodel.Script) { f.script.Store(&script) }

// posts lists the bot's posts in a channel that hold text.
func (f *fixture) posts(channel, text string) []simdiscord.Message {
	return slices.DeleteFunc(f.Discord.BotMessages(channel), func(post simdiscord.Message) bool { return !strings.Contains(post.Content, text) })
}

// awaitPost waits for a post that holds text.
func (f *fixture) awaitPost(channel, text string) simdiscord.Message {
	f.T.Helper()
	var posts []simdiscord.Message
	f.Await(text, func() bool {
		posts = f.posts(channel, text)
		return len(posts) > 0
	})
	return posts[0]
}

// answers lists what the bot wrote in a channel, apart from notices of a pause.
func (f *fixture) answers(channel string) []string {
	return slices.DeleteFunc(f.Texts(channel), func(text string) bool { return strings.HasPrefix(text, "⏳") })
}

func (f *fixture) awaitAdmitted(messages ...simdiscord.Message) {
	f.T.Helper()
	for _, message := range messages {
		f.Await("a reaction", func() bool { return len(f.Discord.Message(message.ID).Reactions) > 0 })
	}
}

func (f *fixture) requireAnswered(messages ...simdiscord.Message) {
	f.T.Helper()
	for _, message := range messages {
		require.Equal(f.T, answered, f.Outcome(message), message.Content)
	}
}

// awaitRequest waits until the model has been asked something that holds text.
func (f *fixture) awaitRequest(text string) simmodel.Request {
	f.T.Helper()
	request, err := f.Model.Await(f.Context(), func(request simmodel.Request) bool { return strings.Contains(request.Said(), text) })
	require.NoError(f.T, err)
	return request
}

func write(name string) simmodel.Reply {
	return simmodel.Call("Write", harness.File{Path: "/workspace/" + name, Content: "done"})
}

// sayThenHang streams some words and never goes on.
func sayThenHang(words string) simmodel.Reply { return simmodel.Say(words).ThenHang() }
