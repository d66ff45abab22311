package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bwmarrin/discordgo"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
)

// A previewFixture has the agent "web", which starts each message as a preview's command.
type previewFixture struct {
	*fixture
	process process
	servers chan *simcore.Server
}

// withPreviews takes the links' domain. Without one, links are off.
func withPreviews(t *testing.T, domain string) *previewFixture {
	t.Helper()
	w := &previewFixture{fixture: newFixture(t, simdiscord.Options{}), servers: make(chan *simcore.Server, 10)}
	w.configure = func(opts *orchestrator.Options) {
		opts.Engine = simcore.Engine{Engine: echo{}, Turn: startPreview, Server: func(context.Context, orchestrator.Plan, string, int, orchestrator.ServerHost) (orchestrator.Server, error) {
			server := simcore.NewServer(http.NotFoundHandler())
			w.servers <- server
			return server, nil
		}}
	}
	w.plug = func(_ *orchestrator.Orchestrator, features *commands.Features) {
		if domain != "" {
			features.Preview.SetLinks(linksUnder(domain))
		}
	}
	w.process = w.start()
	w.awaitLog("msg=ready")
	w.addAgent("web")
	return w
}

type linksUnder string

func (domain linksUnder) IsLocal() bool { return domain == "localhost" }

func (domain linksUnder) Link(id string, person orchestrator.Person) (string, error) {
	return fmt.Sprintf("http://%s.%s/?for_=%s", id, domain, person.ID), nil
}

func startPreview(ctx context.Context, _ orchestrator.Plan, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	command, err := json.Marshal(prompt.Text)
	if err == nil {
		_, err = host.Call(ctx, "start_preview", fmt.Appendf(nil, `{"command":%s,"port":5173}`, command))
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Session: "session", Text: "Started."}, err
}

// serve returns the channel's notice of a new preview, and its server.
func (w *previewFixture) serve(channel, command string) (simdiscord.Message, *simcore.Server) {
	w.t.Helper()
	w.awaitReaction(w.Owner().Say(channel, command), "✅")
	for _, post := range slices.Backward(w.BotMessages(channel)) {
		if slices.Equal(buttonLabels(post), []string{"Open", "Stop"}) {
			require.NotContains(w.t, post.Content, "http://")
			return post, <-w.servers
		}
	}
	require.FailNow(w.t, "no notice of the preview")
	return simdiscord.Message{}, nil
}

func buttonLabels(m simdiscord.Message) (labels []string) {
	for _, button := range m.Buttons {
		labels = append(labels, button.Label)
	}
	return labels
}

// private waits for the answer to a command or a click, which only its user may see, and Discord may not unfurl.
func (w *previewFixture) private(to *simdiscord.Interaction) (answer simdiscord.Message) {
	w.t.Helper()
	w.await(func() bool {
		response := to.Response()
		if answer = response.Message; len(response.FollowUps) > 0 {
			answer = response.FollowUps[0]
		} else if response.Callback == int(discordgo.InteractionResponseDeferredMessageUpdate) {
			return false
		}
		return answer.Content != ""
	})
	require.True(w.t, answer.Ephemeral, answer.Content)
	require.NotZero(w.t, answer.Flags&int(discordgo.MessageFlagsSuppressEmbeds))
	return answer
}

func (w *previewFixture) use(command, channel string) string {
	w.t.Helper()
	return w.private(w.Owner().Command(channel, command, nil)).Content
}

func TestPreviewGivesAPersonalLinkUntilAccessIsRevoked(t *testing.T) {
	w := withPreviews(t, "localhost")
	w.addAgent("other")
	ana := w.AddMember("ana")
	for _, agent := range []string{"web", "other"} {
		require.Contains(t, w.changeAccess("grant", simdiscord.Args{"user": ana.ID, "agent": agent}), "Granted")
	}
	require.Contains(t, w.use("preview", "web"), "There is no preview here. Ask **web** to start one")
	require.Contains(t, w.use("preview", "general"), "No agent listens here")
	require.NotContains(t, w.use("status", "web"), "preview")
	require.Contains(t, w.use("help", "web"), "`/preview`")

	posted, server := w.serve("web", "npm run dev")
	w.await(func() bool { return ana.CanSee("web") })
	shown := w.private(ana.Command("web", "preview", nil))
	require.Regexp(t, "^The preview of `npm run dev` is running.\n<http://\\w+.localhost/\\?for_="+ana.ID+">\nThis link is yours", shown.Content)
	require.Contains(t, shown.Content, "only on the machine that runs DisClaw")
	require.Equal(t, []string{"Stop"}, buttonLabels(shown))
	opened := w.private(ana.Click(posted, "Open"))
	require.Equal(t, shown.Content, opened.Content)
	require.Equal(t, shown.Buttons, opened.Buttons)
	require.Contains(t, w.use("preview", w.Owner().StartThread("web", "aside").ID), "for_="+w.Owner().ID, "an ordinary thread shares it")
	require.Contains(t, w.use("preview", "other"), "no preview here")
	require.Contains(t, w.use("status", "web"), "The preview of `npm run dev` is running. See `/preview`.")

	// She stays a member, through the other agent.
	w.changeAccess("revoke", simdiscord.Args{"user": ana.ID, "agent": "web"})
	for _, attempt := range []*simdiscord.Interaction{ana.Command("web", "preview", nil), ana.Click(posted, "Open"), ana.Click(posted, "Stop"), ana.Click(shown, "Stop")} {
		refusal := w.private(attempt)
		require.Equal(t, "You do not have access to **web**. Ask an admin to add you with `/access grant`.", refusal.Content)
		require.Empty(t, refusal.Buttons)
	}
	require.False(t, server.HasEnded())

	own := w.private(w.Owner().Click(posted, "Open"))
	require.Contains(t, w.private(w.Owner().Click(own, "Stop")).Content, "The preview is stopped")
	require.True(t, server.HasEnded())
	require.Contains(t, w.use("preview", "web"), "no preview here")
	log := w.use("audit", "web")
	require.Equal(t, 2, strings.Count(log, "`Link to the preview: npm run dev` asked by `ana`"), log)
	require.Equal(t, 1, strings.Count(log, "`Stop the preview: npm run dev` asked by `"+w.Owner().Name+"`"), log)
	require.NotContains(t, log+w.log.String(), "for_=")
}

func TestPreviewButtonsSurviveARestartAndNeverActOnALaterPreview(t *testing.T) {
	w := withPreviews(t, "example.com")
	requireStale := func(post simdiscord.Message) {
		t.Helper()
		for _, label := range buttonLabels(post) {
			require.Contains(t, w.private(w.Owner().Click(post, label)).Content, "stopped or replaced", label)
		}
	}
	replaced, _ := w.serve("web", "npm run dev")
	posted, server := w.serve("web", "npm run storybook")
	requireStale(replaced)
	require.False(t, server.HasEnded())

	w.process.stop()
	w.start()
	w.awaitLog("msg=ready")
	requireStale(replaced)
	opened := w.private(w.Owner().Click(posted, "Open")).Content
	require.Regexp(t, "(?s)`npm run storybook` is idle.*example.com.*Opening it starts the command again.$", opened)
	require.Contains(t, w.private(w.Owner().Click(posted, "Stop")).Content, "The preview is stopped")
	requireStale(posted)

	_, server = w.serve("web", "npm run storybook")
	requireStale(posted)
	require.False(t, server.HasEnded())
}

func TestPreviewSaysThatItFailedAndKeepsItsLinkBesideALongCommand(t *testing.T) {
	w := withPreviews(t, "example.com")
	_, server := w.serve("web", "npm run dev -- '`[a](b) <@1>"+strings.Repeat("x", 1900)+"'")
	server.Exit("It exited with status 1.")
	w.await(func() bool { return strings.Contains(strings.Join(w.said("web"), "\n"), "has failed") })
	require.Contains(t, w.use("status", "web"), "has failed. It exited with status 1.")
	require.Regexp(t, "^The preview of `[^`]+…` has failed. It exited with status 1.\n<http://.+>\n.*starts the command again", w.use("preview", "web"))
}

func TestPreviewSaysWhyThereIsNoLink(t *testing.T) {
	w := withPreviews(t, "")
	w.serve("web", "npm run dev")
	shown := w.private(w.Owner().Command("web", "preview", nil))
	require.Contains(t, shown.Content, "Links are turned off")
	require.Equal(t, []string{"Stop"}, buttonLabels(shown))

	require.Contains(t, w.response(w.Owner().Command("general", "new-agent", simdiscord.Args{"name": "prose", "profile": "writer"})).Content, "is ready")
	require.Contains(t, w.use("preview", "prose"), "**prose** has no shell, so it cannot run a preview. An admin can")
}

func TestATaskHasItsOwnPreview(t *testing.T) {
	w := withPreviews(t, "example.com")
	agent, err := w.db.AgentNamed(t.Context(), "web")
	require.NoError(t, err)
	thread := w.Owner().StartThread("web", "redesign").ID
	simcore.ReadyTask(t, w.db, agent, thread)
	_, inChannel := w.serve("web", "npm run dev")
	require.Contains(t, w.use("preview", thread), "no preview here")

	posted, inTask := w.serve(thread, "npm run storybook")
	require.Contains(t, w.use("preview", thread), "`npm run storybook` is running")
	require.Contains(t, w.use("status", thread), "`npm run storybook` is running. See `/preview`.\nContext")
	require.Contains(t, w.use("status", "web"), "`npm run dev` is running. See `/preview`.\nPreviews in tasks: <#"+thread+"> running.")
	w.private(w.Owner().Click(posted, "Stop"))
	require.True(t, inTask.HasEnded())
	require.False(t, inChannel.HasEnded())
}
