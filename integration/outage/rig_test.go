//go:build integration

// Package outage_test takes things away from the real binary: the model, Docker, its own life.
package outage_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const (
	agent    = "scout"
	patient  = "claude_timeout_seconds: 600\n"
	carryOn  = "Continue where you left off"
	answered = "✅"
)

// A rig is a World whose model can be made to misbehave.
type rig struct {
	*harness.World

	script atomic.Pointer[simmodel.Script]
}

func newRig(t *testing.T, settings string) *rig {
	r := &rig{}
	r.play(simmodel.Obey)
	r.World = harness.NewWorld(t, harness.Options{
		NoRateLimits: true, Settings: "user_messages_per_minute: 0\nwarm_containers: 0\n" + settings,
		Script: func(ctx context.Context, request simmodel.Request) simmodel.Reply {
			return (*r.script.Load())(ctx, request)
		},
	})
	return r
}

func (r *rig) play(script simmodel.Script) { r.script.Store(&script) }

// posts lists the bot's posts in a channel that hold text.
func (r *rig) posts(channel, text string) []simdiscord.Message {
	return slices.DeleteFunc(r.Discord.BotMessages(channel), func(post simdiscord.Message) bool { return !strings.Contains(post.Content, text) })
}

// shown waits for a post that holds text.
func (r *rig) shown(channel, text string) simdiscord.Message {
	r.T.Helper()
	var posts []simdiscord.Message
	r.Await(text, func() bool {
		posts = r.posts(channel, text)
		return len(posts) > 0
	})
	return posts[0]
}

// answers lists what the bot wrote in a channel, apart from notices of a pause.
func (r *rig) answers(channel string) []string {
	return slices.DeleteFunc(r.Texts(channel), func(text string) bool { return strings.HasPrefix(text, "⏳") })
}

func (r *rig) awaitAdmitted(messages ...simdiscord.Message) {
	r.T.Helper()
	for _, message := range messages {
		r.Await("a reaction", func() bool { return len(r.Discord.Message(message.ID).Reactions) > 0 })
	}
}

func (r *rig) requireAnswered(messages ...simdiscord.Message) {
	r.T.Helper()
	for _, message := range messages {
		require.Equal(r.T, answered, r.Outcome(message), message.Content)
	}
}

// heard waits until the model has been asked something that holds text.
func (r *rig) heard(text string) simmodel.Request {
	r.T.Helper()
	request, err := r.Model.Await(r.Context(), func(request simmodel.Request) bool { return strings.Contains(request.Said(), text) })
	require.NoError(r.T, err)
	return request
}

// awaitStill waits until no container of the agent's is running. Docker is polled, as it tells the World nothing.
func (r *rig) awaitStill(agent string) {
	r.T.Helper()
	ctx := r.Context()
	for harness.Docker(r.T, "ps", "--quiet", "--filter", "volume="+r.Path(agent, "")) != "" {
		require.NoError(r.T, ctx.Err(), "a container of %s keeps running", agent)
		time.Sleep(100 * time.Millisecond)
	}
}

func write(name string) simmodel.Reply {
	return simmodel.Call("Write", harness.File{Path: "/workspace/" + name, Content: "done"})
}

// halfway streams some words and never goes on.
func halfway(words string) simmodel.Reply { return simmodel.Say(words).ThenHang() }
