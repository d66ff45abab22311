package preview

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const sharedURL = "https://machine.example:8443"

var (
	ann        = orchestrator.Person{ID: "1", Roles: []string{"70"}}
	annsPermit = orchestrator.Permit{Who: "70", Level: orchestrator.Member}
	// navigation is what a browser sends after a tap in the chat.
	navigation = []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "document"}
)

// A fixture is the Server with the real orchestrator on a fake clock. It is the Previews too, where every id leads to one app.
type fixture struct {
	*Server
	t      *testing.T
	chat   *simcore.Chat
	front  *simcore.Server
	app    *simcore.Server
	client *http.Client

	mu            sync.Mutex
	preview       preview.Preview
	isStopped     bool
	dials, tries  int
	touches       int
	waitingToDial chan struct{}
}

func withFixture(t *testing.T, url string, app http.HandlerFunc, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, agent := simcore.Store(t), store.Agent{Name: "one", Profile: "developer", ChannelID: "one", State: store.AgentReady}
		require.NoError(t, db.AddAgent(t.Context(), &agent))
		f := &fixture{t: t, chat: &simcore.Chat{}, app: simcore.NewServer(app)}
		f.preview = preview.Preview{Preview: store.Preview{Port: 5173}, Agent: agent, State: preview.Running}
		f.chat.Change(ann)
		core := simcore.New(t, orchestrator.Options{Store: db, Engine: simcore.Engine{}, Chat: f.chat})
		_, err := core.Grant(t.Context(), orchestrator.Operator(), annsPermit)
		require.NoError(t, err)
		f.Server = New(core, Options{
			Previews: f, Home: t.TempDir(), Port: "7979", URL: url, Log: simcore.Log(t),
			Hosts: func(context.Context, store.Agent) ([]string, error) { return []string{"cdn.example.com"}, nil },
		})
		f.front = simcore.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.ServeHTTP(w, r) }))
		jar, _ := cookiejar.New(nil)
		f.client = &http.Client{Jar: jar, Transport: &http.Transport{DialContext: f.dialFront, DialTLSContext: f.dialFront}}
		defer f.app.Close()
		defer f.front.Close()
		defer func() { f.Close() }()
		test(t, f)
	})
}

func (f *fixture) dialFront(ctx context.Context, _, _ string) (net.Conn, error) {
	return f.front.Dial(ctx)
}

func (f *fixture) change(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fixture) ByID(_ context.Context, id string) (preview.Preview, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isStopped {
		return preview.Preview{}, preview.ErrNone
	}
	found := f.preview
	found.ID = id
	return found, nil
}

func (f *fixture) Dial(ctx context.Context, id string) (net.Conn, error) {
	f.change(func() { f.dials++ })
	switch now, _ := f.ByID(ctx, id); now.State {
	case preview.Failed:
		return nil, orchestrator.Problem("It failed.")
	case preview.Starting:
		<-f.waitingToDial
	}
	return f.app.Dial(ctx)
}

func (f *fixture) Touch(string) { f.change(func() { f.touches++ }) }

func (f *fixture) Retry(context.Context, string) error {
	f.change(func() { f.tries++ })
	return nil
}

func (f *fixture) link(id string) string {
	link, err := f.Link(id, ann)
	require.NoError(f.t, err)
	return link
}

// An answer is a response that has been read.
type answer struct {
	status    int
	header    http.Header
	url, body string
}

// send takes headers as names and values in turn.
func (f *fixture) send(method, url string, body io.Reader, headers ...string) answer {
	f.t.Helper()
	request, err := http.NewRequest(method, url, body)
	require.NoError(f.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := f.client.Do(request)
	require.NoError(f.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	return answer{response.StatusCode, response.Header, response.Request.URL.String(), string(data)}
}

func (f *fixture) get(url string, headers ...string) answer {
	f.t.Helper()
	return f.send(http.MethodGet, url, nil, headers...)
}

// open follows Ann's link to the preview "a", and returns its origin.
func (f *fixture) open() string {
	f.t.Helper()
	require.Equal(f.t, "http://a.localhost:7979/", f.get(f.link("a"), navigation...).url)
	return "http://a.localhost:7979"
}

func hello(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }
