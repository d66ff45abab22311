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

// A rig is a bot with one agent, whose model obeys orders unless a test has given it a cue.
type rig struct {
	*harness.World
	bot   *harness.Process
	owner *simdiscord.Person
	// cues holds a simmodel.Reply for each prompt that gets it at its first step.
	cues sync.Map
}

func newRig(t *testing.T, profile, settings string) *rig {
	t.Helper()
	r := &rig{}
	r.World = harness.NewWorld(t, harness.Options{
		Settings: "user_messages_per_minute: 0\nclaude_timeout_seconds: 600\n" + settings,
		Script: func(ctx context.Context, request simmodel.Request) simmodel.Reply {
			if reply, cued := r.cues.Load(request.Said()); cued && request.Step() == 0 {
				return reply.(simmodel.Reply)
			}
			return simmodel.Obey(ctx, request)
		},
	})
	r.bot, r.owner = r.Serve(), r.Discord.Owner()
	r.NewAgent(agent, profile)
	return r
}

// cueHeld gives a prompt a reply that stands still after a first piece of so many characters, until release.
func (r *rig) cueHeld(prompt string, reply simmodel.Reply, piece int) (release func()) {
	released := make(chan struct{})
	r.cues.Store(prompt, reply.InChunks(piece, func(ctx context.Context, at int) {
		if at > 0 {
			select {
			case <-released:
			case <-ctx.Done():
			}
		}
	}))
	release = sync.OnceFunc(func() { close(released) })
	r.T.Cleanup(release)
	return release
}

// hold sends a prompt whose reply is held, and returns once the model has it.
func (r *rig) hold(channel, prompt string, reply simmodel.Reply, piece int) (message simdiscord.Message, release func()) {
	r.T.Helper()
	release, message = r.cueHeld(prompt, reply, piece), r.Say(channel, prompt)
	r.heard(prompt)
	return message, release
}

// heard waits for the first request in which the model can read text.
func (r *rig) heard(text string) simmodel.Request {
	r.T.Helper()
	request, err := r.Model.Await(r.Context(), func(request simmodel.Request) bool { return tells(request, text) })
	require.NoError(r.T, err, "waiting for the model to hear %q", text)
	return request
}

func (r *rig) everHeard(text string) bool {
	return slices.ContainsFunc(r.Model.Requests(), func(request simmodel.Request) bool { return tells(request, text) })
}

// tells leaves out the system prompt, which is long enough to hold any short text by chance.
func tells(request simmodel.Request, text string) bool {
	request.System = nil
	return request.Contains(text)
}

// shown waits for a post of the bot's that matches pattern, backslashes aside.
func (r *rig) shown(channel, pattern string) (post simdiscord.Message) {
	r.T.Helper()
	wanted := regexp.MustCompile(pattern)
	r.Await("a post like "+pattern, func() bool {
		for _, post = range r.Discord.BotMessages(channel) {
			if wanted.MatchString(strings.ReplaceAll(post.Content, `\`, "")) {
				return true
			}
		}
		return false
	})
	return post
}

// after lists the bot's posts that follow a message.
func (r *rig) after(message simdiscord.Message) []simdiscord.Message {
	return slices.DeleteFunc(r.Discord.BotMessages(message.ChannelID), func(post simdiscord.Message) bool {
		return post.ID < message.ID || post.Ephemeral
	})
}

// answer requires that a message is answered, and returns the text of each post that follows it.
func (r *rig) answer(message simdiscord.Message) (texts []string) {
	r.T.Helper()
	require.Equal(r.T, "✅", r.Outcome(message), r.Texts(message.ChannelID))
	for _, post := range r.after(message) {
		if text, _ := harness.Split(post.Content); text != "" {
			texts = append(texts, text)
		}
		require.Empty(r.T, post.Buttons, post.Content)
	}
	return texts
}

func (r *rig) awaitMark(message simdiscord.Message, mark string) {
	r.T.Helper()
	r.Await(mark, func() bool { return slices.Contains(r.Discord.Message(message.ID).Reactions, mark) })
}

func (r *rig) click(post simdiscord.Message, label string) simdiscord.Response {
	r.T.Helper()
	response, err := r.owner.Click(post, label).Await(r.Context())
	require.NoError(r.T, err)
	return response
}

// awaitRuns waits until so many runs have ended, whatever Discord has been told.
func (r *rig) awaitRuns(count int) {
	r.T.Helper()
	r.eventually("the run to end", func() bool { return strings.Count(r.bot.Output(), `"msg":"run ended"`) >= count })
}

func (r *rig) awaitFile(name string) {
	r.T.Helper()
	r.eventually(name, func() bool {
		_, err := os.Stat(r.Path(agent, name))
		return err == nil
	})
}

// eventually waits for something that announces itself to neither stand-in.
func (r *rig) eventually(what string, done func() bool) {
	r.T.Helper()
	require.Eventually(r.T, done, 5*time.Minute, 20*time.Millisecond, "waiting for %s", what)
}
