// Package harness surrounds the real program with the two stand-ins, for black-box tests.
package harness

import (
	"context"
	"crypto/rand"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// maxWait bounds each wait. It is long because a first run builds images.
const maxWait = 10 * time.Minute

// Management is the management channel's name.
const Management = "disclaw"

// A Fixture is what DisClaw needs around it: a Discord server, a model and some folders.
type Fixture struct {
	T       testing.TB
	Discord *simdiscord.Server
	Model   *simmodel.Server
	// Key is the model's credential, which no container may see.
	Key string
	// Dir holds .env and disclaw.yaml, and Workspaces the agents' folders.
	Dir, Workspaces string
	// Variables are the lines of .env.
	Variables []string
	// Program, if set, is started in place of the Binary.
	Program string
	// ExpectViolations turns off the checks that end every test.
	ExpectViolations bool
	// Runtime is where the containers run. Cluster is nil unless that is Kubernetes.
	Runtime Runtime
	Cluster *Cluster

	containers containers
	// alive ends when the program does, so that no wait outlasts it.
	alive context.Context
}

// Options change a Fixture from the usual one.
type Options struct {
	Discord simdiscord.Options
	// NoRateLimits is for a test that would only wait for Discord's limits, and learn nothing.
	NoRateLimits bool
	// Script defaults to simmodel.FollowSteps.
	Script simmodel.Script
	// Workspace and Retired are those of simmodel.Options.
	Workspace string
	Retired   []string
	// Settings is the text of disclaw.yaml. Unless it says otherwise, no container is started ahead,
	// since each costs as much as a message, and the API takes any free port.
	Settings string
	// Runtime is for a test that is about one of them. It defaults to ChosenRuntime.
	Runtime Runtime
	// NetworkLock is the setting of that name on Kubernetes. It defaults to "interface". With "policy", the
	// namespace has an enforced deny-all policy, and the program takes a fixed port, so the test cannot be parallel.
	NetworkLock string
}

// NewFixture serves the stand-ins on loopback until the test ends.
func NewFixture(t testing.TB, opts Options) *Fixture {
	t.Helper()
	if opts.Discord.AckWithin == 0 {
		opts.Discord.AckWithin = time.Minute // the deadline has its own tests, on an idle clock
	}
	opts.Discord.RateLimits = !opts.NoRateLimits
	f := &Fixture{T: t, Discord: simdiscord.New(opts.Discord), Key: "sk-test-" + rand.Text(), Dir: t.TempDir(), alive: t.Context()}
	f.chooseRuntime(opts)
	f.Model = simmodel.New(simmodel.Options{Key: f.Key, Script: opts.Script, Workspace: opts.Workspace, Retired: opts.Retired})
	discord, model := httptest.NewServer(f.Discord), httptest.NewServer(f.Model)
	t.Cleanup(func() {
		f.Discord.Close()
		discord.Close()
		model.CloseClientConnections()
		model.Close()
		if !f.ExpectViolations {
			f.assertNoViolations()
		}
		if t.Failed() {
			f.logChannels()
		}
	})
	f.Variables = []string{
		"DISCORD_BOT_TOKEN=" + f.Discord.Token(), "DISCORD_API_URL=" + discord.URL + "/api",
		"ANTHROPIC_API_KEY=" + f.Key, "ANTHROPIC_BASE_URL=" + model.URL,
	}
	f.SetVariables()
	if !strings.Contains(opts.Settings, "warm_containers") {
		opts.Settings += "\nwarm_containers: 0\n"
	}
	for _, key := range []string{"\nlisten:", "\npreview_listen:"} {
		if !strings.Contains("\n"+opts.Settings, key) {
			opts.Settings += key + " 127.0.0.1:0\n"
		}
	}
	f.SetSettings(opts.Settings)
	return f
}

func (f *Fixture) logChannels() {
	for _, channel := range f.Discord.Channels() {
		if channel.Type == simdiscord.Category {
			continue
		}
		for _, message := range f.Discord.Messages(channel.ID) {
			f.T.Logf("#%s %s: %.200q %s", channel.Name, message.Author, message.Content, message.Reactions)
		}
	}
}

// SetVariables changes or adds NAME=value lines in .env.
func (f *Fixture) SetVariables(lines ...string) {
	for _, line := range lines {
		name, _, _ := strings.Cut(line, "=")
		f.Variables = append(slices.DeleteFunc(f.Variables, func(old string) bool { return strings.HasPrefix(old, name+"=") }), line)
	}
	f.WriteFile(filepath.Join(f.Dir, ".env"), strings.Join(f.Variables, "\n")+"\n")
}

// WriteFile writes a file, and the folders above it.
func (f *Fixture) WriteFile(path, text string) {
	f.T.Helper()
	require.NoError(f.T, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(f.T, os.WriteFile(path, []byte(text), 0o644))
}

// Path names a file in an agent's workspace.
func (f *Fixture) Path(agent, name string) string { return filepath.Join(f.Workspaces, agent, name) }

// ReadFile returns the text of a file in an agent's workspace.
func (f *Fixture) ReadFile(agent, name string) string {
	f.T.Helper()
	text, err := os.ReadFile(f.Path(agent, name))
	require.NoError(f.T, err)
	return string(text)
}

// Context bounds one wait.
func (f *Fixture) Context() context.Context {
	limit := maxWait
	// A wait that fails says what it was for. One that meets the test binary's own timeout does not.
	if t, ok := f.T.(*testing.T); ok {
		if deadline, has := t.Deadline(); has {
			limit = min(limit, time.Until(deadline)-10*time.Second)
		}
	}
	ctx, cancel := context.WithTimeout(f.alive, limit)
	f.T.Cleanup(cancel)
	return ctx
}

// Await waits until something is true of Discord.
func (f *Fixture) Await(what string, done func() bool) {
	f.T.Helper()
	require.NoError(f.T, f.Discord.Await(f.Context(), done), "waiting for %s", what)
}

// AwaitClosed waits until a channel is closed.
func (f *Fixture) AwaitClosed(what string, event <-chan struct{}) {
	f.T.Helper()
	select {
	case <-event:
	case <-f.Context().Done():
		require.FailNow(f.T, "waited too long for "+what)
	}
}

// AwaitSession waits until the bot has begun its nth session and has greeted.
func (f *Fixture) AwaitSession(n int) {
	f.T.Helper()
	f.Await("the bot to connect", func() bool {
		_, exists := f.Discord.Channel(Management)
		return f.Discord.Identifies() >= n && f.Discord.Connected() && exists && len(f.Discord.BotMessages(Management)) > 0
	})
}

// Command runs a slash command as the owner, and returns the response.
func (f *Fixture) Command(channel, name string, args simdiscord.Args) simdiscord.Response {
	f.T.Helper()
	response, err := f.Discord.Owner().Command(channel, name, args).Await(f.Context())
	require.NoError(f.T, err)
	return response
}

// NewAgent makes an agent, whose name is also its channel's.
func (f *Fixture) NewAgent(name, profile string) {
	f.T.Helper()
	require.Contains(f.T, f.Command(Management, "new-agent", simdiscord.Args{"name": name, "profile": profile}).Content, "<#")
}

// Say writes in a channel as the owner, and does not wait.
func (f *Fixture) Say(channel, text string, options ...simdiscord.SayOption) simdiscord.Message {
	return f.Discord.Owner().Say(channel, text, options...)
}

// Outcome waits until a message has one reaction that is final, and returns it.
func (f *Fixture) Outcome(message simdiscord.Message) (reaction string) {
	f.T.Helper()
	f.Await("the outcome of a message", func() (final bool) {
		reaction, final = f.reaction(message)
		return final
	})
	return reaction
}

func (f *Fixture) reaction(message simdiscord.Message) (reaction string, final bool) {
	reaction = strings.Join(f.Discord.Message(message.ID).Reactions, "")
	return reaction, reaction != "" && !strings.ContainsAny(reaction, "👀⏳")
}

// Texts lists what the bot has written in a channel, without its pings and its small print.
func (f *Fixture) Texts(channel string) (texts []string) {
	for _, post := range f.Discord.BotMessages(channel) {
		if text, _ := Split(post.Content); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// Ask writes in a channel, requires an answer, and returns its text.
func (f *Fixture) Ask(channel, text string, options ...simdiscord.SayOption) string {
	f.T.Helper()
	earlier := len(f.Texts(channel))
	outcome := f.Outcome(f.Say(channel, text, options...))
	answer := strings.Join(f.Texts(channel)[earlier:], "\n")
	require.Equal(f.T, "✅", outcome, answer)
	return answer
}
