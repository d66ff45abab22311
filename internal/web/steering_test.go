package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/audit"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// withChat is withFixture for a test that also reads the chat. plug adds features.
func withChat(t *testing.T, script agentScript, plug func(*Server), test func(t *testing.T, f fixture, chat *simcore.Chat)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, chat := simcore.Store(t), &simcore.Chat{}
		for _, name := range []string{"one", "two"} {
			require.NoError(t, db.AddAgent(t.Context(), &store.Agent{Name: name, Profile: "sandboxed", ChannelID: name, State: store.AgentReady}))
		}
		core := simcore.New(t, orchestrator.Options{
			Store: db, Engine: simcore.Engine{Turn: script.turn}, Chat: chat, Workspaces: simcore.Workspaces(t, t.TempDir()),
		})
		server := Plug(core, Options{Store: db, Metrics: http.NotFoundHandler(), Token: testToken, Home: t.TempDir(), Log: simcore.Log(t)})
		if plug != nil {
			plug(server)
		}
		defer simcore.Start(t, core)()
		test(t, fixture{testServer{server}, t}, chat)
	})
}

func repeatText(_ context.Context, text string, _ orchestrator.Host) string { return "Got: " + text }

// submitted posts a body that must be taken, and lets all that follows come as far as it can.
func submitted[Out any](f fixture, body any, path string, args ...any) Out {
	f.t.Helper()
	return submittedAs[Out](f, testToken, body, path, args...)
}

func submittedAs[Out any](f fixture, session string, body any, path string, args ...any) (out Out) {
	f.t.Helper()
	data, err := json.Marshal(body)
	require.NoError(f.t, err)
	response := f.request(http.MethodPost, "/api/v1"+fmt.Sprintf(path, args...), session, string(data))
	require.Equal(f.t, http.StatusOK, response.Code, response.Body.String())
	require.NoError(f.t, json.Unmarshal(response.Body.Bytes(), &out))
	simcore.Pass(5 * time.Second)
	return out
}

func (f fixture) sendToOne(out api.Outgoing) api.Sent {
	f.t.Helper()
	return submitted[api.Sent](f, out, "/agents/one/send")
}

func (f fixture) buttonOf(message int64, label string) api.Press {
	f.t.Helper()
	for _, post := range read[api.Posts](f, "/posts?messages=%d", message).Posts {
		if at := slices.IndexFunc(post.Buttons, func(b store.Button) bool { return b.Label == label }); at >= 0 {
			return api.Press{Post: post.ID, Action: post.Buttons[at].Action}
		}
	}
	require.FailNow(f.t, "there is no such button", label)
	return api.Press{}
}

func (f fixture) statusOfPress(message int64, press api.Press) int {
	return f.post(fmt.Sprintf(`{"post": %d, "action": %q}`, press.Post, press.Action), "/messages/%d/press", message)
}

func TestASendReachesItsThreadOnceAndShowsThereAsText(t *testing.T) {
	withChat(t, repeatText, nil, func(t *testing.T, f fixture, chat *simcore.Chat) {
		f.say("one", "thread", "First")
		f.say("two", "other", "First")
		out := api.Outgoing{Conversation: "thread", Text: "Tell <@1> **now**\n" + strings.Repeat("more\n", 30) + "end", Key: "k"}
		sent := f.sendToOne(out)
		assert.Equal(t, sent, f.sendToOne(out))
		assert.Equal(t, "Got: "+out.Text, read[api.Message](f, "/messages/%d", sent.Message).Answer)

		shown := chat.Posts("💻 From the **operator**:")
		require.Len(t, shown, 1)
		assert.Equal(t, "thread", shown[0].ChannelID)
		assert.Empty(t, shown[0].Ping)
		assert.NotContains(t, shown[0].Text, "**now**")
		assert.True(t, strings.HasSuffix(shown[0].Text, "\n> end"), shown[0].Text)

		assert.Equal(t, http.StatusNotFound, f.post(`{"conversation": "other", "text": "Hi"}`, "/agents/one/send"))
		for _, bad := range []string{`{"text": " "}`, `{"text": "Hi", "as": "shout"}`, `{"text": "Hi", "key": "a b"}`} {
			assert.Equal(t, http.StatusBadRequest, f.post(bad, "/agents/one/send"), bad)
		}
	})
}

func TestARepeatedSteerIsAddedOnce(t *testing.T) {
	withChat(t, untilStopped, nil, func(t *testing.T, f fixture, chat *simcore.Chat) {
		first := f.sendToOne(api.Outgoing{Text: "Work", As: api.AsSteer})
		require.False(t, first.Steered, "no turn was running")
		require.Equal(t, http.StatusOK, f.post("", "/messages/%d/stop", first.Message))
		simcore.Pass(time.Minute)

		// A message that has begun and waits takes additions too, and needs no box for them.
		waiting := store.Message{SourceID: "waits", AgentID: 1, Conversation: "one", ChannelID: "one", State: store.Queued, Began: true, NotBefore: time.Now().Add(time.Hour)}
		require.NoError(t, f.opts.Store.AddMessage(t.Context(), &waiting, store.Reply{}, nil))
		for range 2 {
			assert.True(t, f.sendToOne(api.Outgoing{Text: "Use tabs", As: api.AsSteer, Key: "k"}).Steered)
		}
		stored, err := f.opts.Store.MessageFrom(t.Context(), "waits")
		require.NoError(t, err)
		assert.Equal(t, store.Parts{{Kind: store.Addition, From: "operator", Text: "Use tabs"}}, stored.Parts)
		assert.Equal(t, []string{"💻 From the **operator**, added to the running turn:\n> Use tabs"}, chat.Texts("💻 From the **operator**, added"))
	})
}

func TestARepeatedTaskMakesOneThread(t *testing.T) {
	var subjects []string
	plug := func(s *Server) {
		s.core.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeRun: func(context.Context, *orchestrator.Run) error {
			return orchestrator.Problem("Not today.")
		}}})
		s.opts.Tasks = task.Plug(s.core, task.Options{Store: s.opts.Store, Workspaces: simcore.Workspaces(t, t.TempDir()), Log: s.opts.Log})
		s.opts.CreateThread = func(_ context.Context, channelID, subject string) (string, error) {
			subjects = append(subjects, subject)
			return channelID + "-thread", nil
		}
	}
	withChat(t, repeatText, plug, func(t *testing.T, f fixture, chat *simcore.Chat) {
		out := api.Outgoing{Text: "Add a cart\nwith totals", As: api.AsTask, Key: "k"}
		sent := f.sendToOne(out)
		assert.Equal(t, sent, f.sendToOne(out))
		assert.Equal(t, "one-thread", sent.Conversation)
		assert.Equal(t, []string{"Add a cart"}, subjects)
		assert.Contains(t, read[api.Message](f, "/messages/%d", sent.Message).Task, "add-a-cart")
		assert.Equal(t, []string{"💻 A task from the **operator**: <#one-thread>"}, chat.Texts("💻"))
	})
}

func TestAPlanIsRevisedAndApprovedOnceAcrossSurfaces(t *testing.T) {
	withChat(t, repeatText, nil, func(t *testing.T, f fixture, chat *simcore.Chat) {
		plan := f.sendToOne(api.Outgoing{Text: "Add a cart", As: api.AsPlan}).Message
		outdated, revise := f.buttonOf(plan, "Approve"), f.buttonOf(plan, "Revise")
		revise.Text = "Smaller"
		revised := submitted[api.Pressed](f, revise, "/messages/%d/press", plan).Started
		assert.Equal(t, "Got: Smaller", read[api.Message](f, "/messages/%d", revised).Answer)
		assert.Equal(t, http.StatusConflict, f.statusOfPress(plan, outdated))

		approve := f.buttonOf(revised, "Approve")
		assert.Equal(t, http.StatusConflict, f.statusOfPress(plan, approve), "it is another message's")
		assert.Equal(t, http.StatusConflict, f.statusOfPress(revised, api.Press{Post: approve.Post, Action: fmt.Sprint("continue:", plan)}))
		submitted[api.Pressed](f, approve, "/messages/%d/press", revised)
		assert.Equal(t, http.StatusConflict, f.statusOfPress(revised, approve))
		_, err := f.core.Press(t.Context(), orchestrator.Operator(), approve.Action, nil)
		require.ErrorContains(t, err, "no longer waits")

		var footers []string
		for _, post := range chat.Posts("") {
			assert.Empty(t, post.Buttons)
			footers = append(footers, post.Footer)
		}
		assert.Subset(t, footers, []string{"💻 operator pressed Revise in the dashboard", "💻 operator pressed Approve in the dashboard"})
		assert.Len(t, chat.Posts("✅ operator approved"), 1)
		entries, err := f.opts.Store.Audit(t.Context(), 0, 10)
		require.NoError(t, err)
		require.Len(t, entries, 2)
		assert.Contains(t, entries[1].Summary, "Press Approve")
	})
}

func TestAnyFeaturesButtonWorksAndItsQuestionCanBeAnswered(t *testing.T) {
	plug := func(s *Server) {
		s.core.Plug(orchestrator.Plugin{
			Hooks: orchestrator.Hooks{Buttons: func(*orchestrator.Run) []store.Button { return []store.Button{{Label: "Ship", Action: "ship:"}} }},
			Buttons: map[string]orchestrator.ButtonHandler{"ship": func(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
				if click.Argument == "anyway" {
					return notice.Markdown("Shipped."), nil
				}
				return notice.Notice{}, s.core.Announce(ctx, "sure", "one", store.Content{
					Notice: notice.Markdown("Sure?"), Buttons: []store.Button{{Label: "Ship anyway", Action: "ship:anyway"}},
				})
			}},
		})
	}
	withChat(t, repeatText, plug, func(t *testing.T, f fixture, _ *simcore.Chat) {
		first, second := f.sendToOne(api.Outgoing{Text: "A"}).Message, f.sendToOne(api.Outgoing{Text: "B"}).Message
		asked := submitted[api.Pressed](f, f.buttonOf(first, "Ship"), "/messages/%d/press", first).Posts
		require.Len(t, asked, 1)
		assert.Equal(t, "Sure?", asked[0].Text)
		assert.Len(t, read[api.Posts](f, "/posts?messages=%d,999", first).Posts, 1, "the question stands after the second message")
		anyway := f.buttonOf(second, "Ship anyway")
		assert.Equal(t, "Shipped.", submitted[api.Pressed](f, anyway, "/messages/%d/press", first).Text)
	})
}

func TestAttachmentsBeyondTheLimitsAreRefusedByName(t *testing.T) {
	var received []string
	plug := func(s *Server) {
		s.core.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeMessage: func(_ context.Context, _ store.Agent, m *orchestrator.Message) error {
			for _, file := range m.Attachments {
				received = append(received, fmt.Sprint(file.Name, " ", file.Size))
			}
			return nil
		}}})
	}
	withChat(t, repeatText, plug, func(t *testing.T, f fixture, chat *simcore.Chat) {
		upload := func(message string, cut int, sizes ...int) (int, string) {
			var body bytes.Buffer
			form := multipart.NewWriter(&body)
			require.NoError(t, form.WriteField(api.MessagePart, message))
			for i, size := range sizes {
				part, err := form.CreateFormFile(api.FilePart, fmt.Sprintf("%d.txt", i))
				require.NoError(t, err)
				_, err = part.Write(make([]byte, size))
				require.NoError(t, err)
			}
			require.NoError(t, form.Close())
			response := f.request(http.MethodPost, "/api/v1/agents/one/send", testToken, body.String()[:body.Len()-cut], "Content-Type", form.FormDataContentType())
			simcore.Pass(5 * time.Second)
			return response.Code, response.Body.String()
		}
		status, said := upload("{}", 0, 1, files.MaxFileBytes+1)
		assert.Equal(t, http.StatusRequestEntityTooLarge, status)
		assert.Contains(t, said, `1.txt\" is larger than 10 MB`)
		_, said = upload("{}", 0, 1, 1, 1, 1, 1)
		assert.Contains(t, said, `4.txt\" in another`)
		_, said = upload(`{"text": "Look", "as": "steer"}`, 0, 1)
		assert.Contains(t, said, "takes only text")
		status, _ = upload("{}", 100, 1000)
		assert.Equal(t, http.StatusBadRequest, status, "it was cut off")
		require.Empty(t, received)

		status, _ = upload("{}", 0, 3)
		assert.Equal(t, http.StatusOK, status)
		assert.Equal(t, []string{"0.txt 3"}, received)
		assert.Equal(t, []string{"💻 From the **operator**:\n📎 `0.txt`"}, chat.Texts("💻"))
	})
}

func TestALongQuestionIsShownWholeAndTakesPicksWithWords(t *testing.T) {
	text, label := strings.Repeat("word ", 380)+"Which?", strings.Repeat("long ", 25)+"label"
	script := func(ctx context.Context, _ string, host orchestrator.Host) string {
		answer, _ := host.Ask(ctx, orchestrator.Question{
			Text: notice.Markdown(text), Many: true, FreeText: true, Options: []orchestrator.Option{{Label: label}, {Label: "B", Detail: "Short"}},
		})
		return fmt.Sprint(answer.Picked, answer.Text)
	}
	withChat(t, script, nil, func(t *testing.T, f fixture, chat *simcore.Chat) {
		sent := f.sendToOne(api.Outgoing{Text: "Ask"})
		assert.Equal(t, []string{text + "\nThe options in full:\n1. " + label + "\n2. B: Short"}, chat.Texts("word"))
		question := read[api.Questions](f, "/questions").Questions[0]
		assert.Equal(t, text, question.Text)

		submitted[struct{}](f, api.Reply{Action: question.Menu.Action, Picked: []int{0, 1}, Text: "and C"}, "/questions/%d/answer", question.ID)
		assert.Equal(t, "[0 1]and C", read[api.Message](f, "/messages/%d", sent.Message).Answer)
		closed := chat.Posts("The question is above.")
		require.Len(t, closed, 1)
		assert.Equal(t, "operator: "+label+", B, and C", closed[0].Footer)
	})
}

func TestContinueRunsOnceInTheThreadThatWasStopped(t *testing.T) {
	script := func(ctx context.Context, text string, host orchestrator.Host) string {
		if text == "Work" {
			return untilStopped(ctx, text, host)
		}
		return repeatText(ctx, text, host)
	}
	withChat(t, script, nil, func(t *testing.T, f fixture, chat *simcore.Chat) {
		f.say("one", "thread", "First")
		stopped := f.sendToOne(api.Outgoing{Conversation: "thread", Text: "Work"}).Message
		require.Equal(t, http.StatusOK, f.post("", "/messages/%d/stop", stopped))
		simcore.Pass(time.Minute)

		press := f.buttonOf(stopped, "Continue")
		started := submitted[api.Pressed](f, press, "/messages/%d/press", stopped).Started
		assert.Contains(t, read[api.Message](f, "/messages/%d", started).Answer, "Got: Continue where you left off")
		assert.Equal(t, http.StatusConflict, f.statusOfPress(stopped, press))
		answers := chat.Posts("Got: Continue")
		require.Len(t, answers, 1)
		assert.Equal(t, "thread", answers[0].ChannelID)
		for _, post := range chat.Posts("") {
			assert.Empty(t, post.Buttons)
		}
	})
}

func TestAnAdminSendsAndDiscardsAPlanUnderTheirOwnName(t *testing.T) {
	script := func(ctx context.Context, text string, host orchestrator.Host) string {
		host.Record(orchestrator.Action{Kind: orchestrator.UseTool, Summary: "Read for " + text}, orchestrator.Verdict{})
		return repeatText(ctx, text, host)
	}
	withChat(t, script, func(s *Server) { audit.Plug(s.core, s.opts.Store) }, func(t *testing.T, f fixture, chat *simcore.Chat) {
		chat.Change(bo)
		_, err := f.core.Grant(t.Context(), orchestrator.Operator(), orchestrator.Permit{Who: bo.ID, Level: orchestrator.Admin})
		require.NoError(t, err)
		link, err := f.LoginFor(t.Context(), bo)
		require.NoError(t, err)
		session := f.logIn(t, strings.TrimPrefix(link.URL, "/#login="))

		plan := submittedAs[api.Sent](f, session, api.Outgoing{Text: "a cart", As: api.AsPlan}, "/agents/one/send").Message
		assert.Equal(t, []string{"💻 From **bo**, asking for a plan:\n> a cart"}, chat.Texts("💻 From"))
		approve := f.buttonOf(plan, "Approve")
		pressed := submittedAs[api.Pressed](f, session, f.buttonOf(plan, "Discard"), "/messages/%d/press", plan)
		assert.Zero(t, pressed.Started)
		require.Len(t, pressed.Posts, 1)
		assert.Contains(t, pressed.Posts[0].Text, "bo discarded the plan")
		assert.Len(t, chat.Posts("bo discarded the plan"), 1)
		assert.Equal(t, http.StatusConflict, f.statusOfPress(plan, approve))

		submittedAs[api.Sent](f, session, api.Outgoing{Text: "a list"}, "/agents/one/send")
		var footers []string
		for _, post := range chat.Posts("") {
			assert.Empty(t, post.Buttons, "the next answer is no plan")
			footers = append(footers, post.Footer)
		}
		assert.Contains(t, footers, "💻 bo pressed Discard in the dashboard")
		entries, err := f.opts.Store.Audit(t.Context(), 0, 10)
		require.NoError(t, err)
		var logged []string
		for _, entry := range entries {
			logged = append(logged, entry.Requester.Name+": "+entry.Summary)
		}
		assert.Subset(t, logged, []string{"bo: Read for a cart", fmt.Sprint("bo: Press Discard under message ", plan), "bo: Read for a list"})
	})
}

func TestTheLongestTextShowsWholeAndALongerOneIsRefused(t *testing.T) {
	withChat(t, repeatText, nil, func(t *testing.T, f fixture, chat *simcore.Chat) {
		longest := strings.Repeat("é", maxOutgoingLength)
		for _, as := range []api.SendAs{"", api.AsSteer, api.AsPlan, api.AsTask} {
			refused := f.request(http.MethodPost, "/api/v1/agents/one/send", testToken, fmt.Sprintf(`{"text": %q, "as": %q}`, longest+"!", as))
			assert.Equal(t, http.StatusRequestEntityTooLarge, refused.Code, as)
			assert.Contains(t, refused.Body.String(), "has 4001 characters, and the most is 4000. Attach the text as message.txt")
		}
		sent := f.sendToOne(api.Outgoing{Text: longest + "\n"})
		assert.Equal(t, "Got: "+longest, read[api.Message](f, "/messages/%d", sent.Message).Answer)
		assert.Equal(t, 2*maxOutgoingLength, strings.Count(strings.Join(chat.Texts(""), ""), "é"), "the quote and the answer, and nothing that was refused")
	})
}
