package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// ana is an admin through her role, and bo by his own id.
var (
	ana = orchestrator.Person{ID: "1", Name: "*ana*", Roles: []string{"leads"}}
	bo  = orchestrator.Person{ID: "2", Name: "bo"}
)

// A leavingChat is a chat that people can leave.
type leavingChat struct {
	*simcore.Chat
	anaLeft atomic.Bool
}

func (c *leavingChat) Refresh(ctx context.Context, person orchestrator.Person) (orchestrator.Person, error) {
	if person.ID == ana.ID && c.anaLeft.Load() {
		return orchestrator.Person{ID: person.ID}, orchestrator.ErrNoAccess
	}
	return c.Chat.Refresh(ctx, person)
}

// An adminFixture is a server that can restart, with the agent "one".
type adminFixture struct {
	testServer
	t    *testing.T
	db   *store.Store
	chat *leavingChat
	home string
	stop func()
}

func withAdmins(t *testing.T, test func(t *testing.T, f *adminFixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &adminFixture{t: t, db: simcore.Store(t), chat: &leavingChat{Chat: &simcore.Chat{}}, home: t.TempDir(), stop: func() {}}
		require.NoError(t, f.db.AddAgent(t.Context(), &store.Agent{Name: "one", Profile: "sandboxed", ChannelID: "one", State: store.AgentReady}))
		f.chat.Change(ana)
		f.restart(bo.ID)
		defer func() { f.stop() }()
		f.grant()
		test(t, f)
	})
}

// restart takes the admins of the settings.
func (f *adminFixture) restart(admins ...string) {
	f.stop()
	core := simcore.New(f.t, orchestrator.Options{
		Store: f.db, Chat: f.chat, Engine: simcore.Engine{Turn: agentScript(echoAtACost).turn}, Access: orchestrator.Access{Admins: admins},
	})
	f.Server = Plug(core, Options{
		Store: f.db, Budget: budget.Plug(core, budget.Options{Store: f.db, Location: testZone, MessagesPerMinute: 2}),
		DiscordConnected: func() bool { return true }, Metrics: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		Token: testToken, Home: f.home, Location: testZone, Log: simcore.Log(f.t),
	})
	f.stop = simcore.Start(f.t, core, f.auth.watchAccess)
}

func (f *adminFixture) reconfigure(admins ...string) {
	builtin, err := profiles.Builtin()
	require.NoError(f.t, err)
	require.NoError(f.t, f.core.Reconfigure(f.t.Context(), orchestrator.Settings{Profiles: builtin, MaxConcurrent: 1, Access: orchestrator.Access{Admins: admins}}))
}

func (f *adminFixture) grant() {
	_, err := f.core.Grant(f.t.Context(), orchestrator.Operator(), orchestrator.Permit{Who: "leads", Level: orchestrator.Admin})
	require.NoError(f.t, err)
}

func (f *adminFixture) revoke() {
	_, err := f.core.Revoke(f.t.Context(), orchestrator.Operator(), orchestrator.Permit{Who: "leads"})
	require.NoError(f.t, err)
}

func (f *adminFixture) codeFor(person orchestrator.Person) string {
	link, err := f.LoginFor(f.t.Context(), person)
	require.NoError(f.t, err)
	return strings.TrimPrefix(link.URL, "/#login=")
}

func TestAnAdminsSessionActsUnderTheirNameAndLimits(t *testing.T) {
	withAdmins(t, func(t *testing.T, f *adminFixture) {
		code := f.codeFor(ana)
		session := f.logIn(t, code)
		assert.Empty(t, f.logIn(t, code))
		f.restart(bo.ID)
		assert.JSONEq(t, `{"id":"1","name":"*ana*"}`, f.request("GET", "/api/v1/sessions/current", session, "").Body.String())
		assert.JSONEq(t, `{"id":"operator","name":"operator"}`, f.request("GET", "/api/v1/sessions/current", f.logIn(t, f.codeFor(orchestrator.Operator())), "").Body.String())
		assert.Equal(t, http.StatusForbidden, f.request("POST", "/api/v1/logins", session, "").Code)
		assert.Equal(t, http.StatusForbidden, f.request("POST", "/api/v1/agents", session, "", "Content-Type", "multipart/form-data; boundary=x").Code)

		var answers []string
		for range 3 {
			answers = append(answers, f.request("POST", "/api/v1/agents/one/messages", session, `{"text":"hello"}`).Body.String())
			synctest.Wait()
		}
		assert.Contains(t, answers[0], `"from":"*ana*"`)
		assert.Contains(t, answers[2], "more than 2 messages in a minute")
		assert.Contains(t, strings.Join(f.chat.Texts(""), "\n"), `**\*ana\***`)
		var usage api.UsageHistory
		require.NoError(t, json.Unmarshal(f.request("GET", "/api/v1/usage?days=1", session, "").Body.Bytes(), &usage))
		require.Len(t, usage.Days[0].Requesters, 1)
		assert.Equal(t, ana.ID, usage.Days[0].Requesters[0].RequesterID)

		_, err := f.LoginFor(t.Context(), orchestrator.Person{ID: "3"})
		assert.ErrorIs(t, err, orchestrator.ErrNoAccess)
	})
}

func TestOnlyItsAuthorAndTheOperatorWriteInAPrivateThread(t *testing.T) {
	withAdmins(t, func(t *testing.T, f *adminFixture) {
		require.NoError(t, f.core.Submit(t.Context(), orchestrator.Message{
			SourceID: "first", Agent: "one", ChannelID: "thread", Conversation: "thread", PrivateThreadAuthor: bo.ID, From: bo, Text: "hello",
		}))
		synctest.Wait()
		send := func(session, body string) *httptest.ResponseRecorder {
			defer synctest.Wait()
			return f.request("POST", "/api/v1/agents/one/send", session, body)
		}
		outsider := f.logIn(t, f.codeFor(ana))
		for _, as := range []string{"", "steer", "plan"} {
			refused := send(outsider, `{"conversation":"thread","text":"uninvited","as":"`+as+`"}`)
			assert.Equal(t, http.StatusForbidden, refused.Code)
			assert.Contains(t, refused.Body.String(), "somebody else's private thread")
		}
		assert.NotContains(t, strings.Join(f.chat.Texts(""), "\n"), "uninvited")
		assert.Equal(t, http.StatusOK, send(outsider, `{"text":"in the channel"}`).Code)
		for _, session := range []string{f.logIn(t, f.codeFor(bo)), testToken} {
			assert.Equal(t, http.StatusOK, send(session, `{"conversation":"thread","text":"more"}`).Code)
		}
	})
}

func TestLosingAccessEndsSessionsStreamsAndLinksForGood(t *testing.T) {
	const noticed = orchestrator.RolesTTL + time.Second
	for name, loseAndRegain := range map[string]func(*adminFixture){
		"revoked": func(f *adminFixture) { f.revoke(); f.grant() },
		"revoked in an outage": func(f *adminFixture) {
			f.chat.SetAway(true)
			simcore.Pass(noticed)
			f.revoke()
			f.grant()
			f.chat.SetAway(false)
		},
		"now a member": func(f *adminFixture) {
			_, err := f.core.Grant(f.t.Context(), bo, orchestrator.Permit{Who: ana.ID})
			require.NoError(f.t, err)
			f.revoke()
			f.grant()
		},
		"left out of the settings": func(f *adminFixture) {
			f.reconfigure(bo.ID, "leads")
			f.revoke()
			require.Contains(f.t, f.auth.people(), ana.ID, "the settings still make her an admin")
			f.reconfigure(bo.ID)
			f.reconfigure(bo.ID, "leads")
		},
		"lost the role": func(f *adminFixture) {
			f.chat.Change(orchestrator.Person{ID: ana.ID})
			simcore.Pass(noticed)
			f.chat.Change(ana)
		},
		"left": func(f *adminFixture) {
			f.chat.anaLeft.Store(true)
			simcore.Pass(noticed)
			f.chat.anaLeft.Store(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withAdmins(t, func(t *testing.T, f *adminFixture) {
				session, unused, other := f.logIn(t, f.codeFor(ana)), f.codeFor(ana), f.logIn(t, f.codeFor(bo))
				var streamEnded atomic.Bool
				stream := httptest.NewRequestWithContext(t.Context(), "GET", "http://localhost/api/v1/events", nil)
				stream.Header.Set("Authorization", "Bearer "+session)
				go func() {
					f.ServeHTTP(httptest.NewRecorder(), stream)
					streamEnded.Store(true)
				}()
				synctest.Wait()
				require.False(t, streamEnded.Load())

				loseAndRegain(f)
				synctest.Wait()
				assert.True(t, streamEnded.Load())
				assert.True(t, f.accepts(f.logIn(t, f.codeFor(ana))), "a new link works at once")
				assert.Empty(t, f.logIn(t, unused))
				assert.False(t, f.accepts(session))
				f.restart(bo.ID)
				assert.False(t, f.accepts(session))
				assert.True(t, f.accepts(other))
			})
		})
	}
}

func TestAccessThatIsLostWhileNothingListensEndsTheSession(t *testing.T) {
	withAdmins(t, func(t *testing.T, f *adminFixture) {
		anas, bos, operators := f.logIn(t, f.codeFor(ana)), f.logIn(t, f.codeFor(bo)), f.logIn(t, f.codeFor(orchestrator.Operator()))
		f.restart("3")
		f.restart(bo.ID)
		assert.False(t, f.accepts(bos), "the settings left him out for a while")
		assert.True(t, f.accepts(anas))

		require.NoError(t, EndPersonalSessions(f.home))
		f.restart(bo.ID)
		assert.False(t, f.accepts(anas))
		assert.True(t, f.accepts(operators))
	})
}

func TestAnOutageOnlyHoldsUpThoseWhoseAccessDependsOnARole(t *testing.T) {
	withAdmins(t, func(t *testing.T, f *adminFixture) {
		session, unused, other := f.logIn(t, f.codeFor(ana)), f.codeFor(ana), f.logIn(t, f.codeFor(bo))
		f.chat.SetAway(true)
		simcore.Pass(time.Minute)
		f.grant() // Other permits must not be taken for a loss.
		assert.Equal(t, http.StatusServiceUnavailable, f.request("GET", "/metrics", session, "").Code)
		assert.Empty(t, f.logIn(t, unused))
		assert.True(t, f.accepts(other))

		f.chat.SetAway(false)
		simcore.Pass(orchestrator.RolesTTL)
		assert.True(t, f.accepts(session))
		assert.True(t, f.accepts(f.logIn(t, unused)))
	})
}
