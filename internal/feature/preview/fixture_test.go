package preview_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/audit"
	"github.com/disclaw/disclaw/internal/feature/consent"
	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var (
	admin  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	writer = orchestrator.Person{ID: "2", Name: "member"}
)

// A world has the agents one, two and three, each in a channel of its name, and room for two previews.
// A message is a tool's name and input, or "curl", "work" or "keep-starting", or else is answered with its notes.
type world struct {
	*orchestrator.Orchestrator
	t        *testing.T
	db       *store.Store
	root     string
	previews *preview.Service
	agents   *agents.Service
	consent  *consent.Service
	chat     simcore.Chat
	stop     func()
	said     int

	mu      sync.Mutex
	servers []*simcore.Server
	// startErr spoils the starts of servers.
	startErr error
	// forwarded is where the port of the latest turn leads.
	forwarded orchestrator.Dial
}

func inWorld(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, db: simcore.Store(t), root: t.TempDir(), stop: func() {}}
		defer func() { w.stop() }()
		for _, name := range []string{"one", "two", "three"} {
			require.NoError(t, w.db.AddAgent(t.Context(), &store.Agent{Name: name, Profile: "developer", ChannelID: name, State: store.AgentReady}))
			require.NoError(t, os.MkdirAll(filepath.Join(w.root, name), 0o755))
		}
		w.restart()
		test(t, w)
	})
}

type awayChat struct{ agents.Chat }

func (awayChat) Ready() bool { return false }

type noCheckpoints struct{}

func (noCheckpoints) Record(_ context.Context, _ *orchestrator.Run, work func() error) ([]store.Button, error) {
	return nil, work()
}

func (noCheckpoints) Forget(context.Context, store.Agent, store.Task) error { return nil }

func (w *world) restart() {
	w.stop()
	folders, log := simcore.Workspaces(w.t, w.root), simcore.Log(w.t)
	w.Orchestrator = simcore.New(w.t, orchestrator.Options{
		Store: w.db, Chat: &w.chat, Workspaces: folders, Access: orchestrator.Access{Members: []string{writer.ID}},
		Engine: simcore.Engine{Turn: w.turn, Server: w.serve, Forwarded: func(_ orchestrator.Plan, _ int, dial orchestrator.Dial) error {
			w.locked(func() { w.forwarded = dial })
			return nil
		}},
	})
	w.agents = agents.Plug(w.Orchestrator, agents.Options{Store: w.db, Workspaces: folders, Chat: awayChat{}, Log: log})
	audit.Plug(w.Orchestrator, w.db)
	w.consent = consent.Plug(w.Orchestrator, w.db, func(store.Agent) bool { return false }, folders.Link)
	tasks := task.Plug(w.Orchestrator, task.Options{
		Store: w.db, Workspaces: folders, Checkpoints: noCheckpoints{}, Log: log,
		Instructions: func(context.Context, *orchestrator.Run) ([]string, error) { return nil, nil },
	})
	w.previews = preview.Plug(w.Orchestrator, preview.Options{Store: w.db, MaxRunning: 2, Log: log})
	w.stop = simcore.Start(w.t, w.Orchestrator, w.previews.Run, tasks.Run)
}

func (w *world) locked(work func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	work()
}

// serve takes a second, and gives a server that answers with its command.
func (w *world) serve(ctx context.Context, plan orchestrator.Plan, command string, _ int, _ orchestrator.ServerHost) (orchestrator.Server, error) {
	folder := filepath.Join(w.root, plan.Agent, plan.Folder)
	assert.DirExists(w.t, folder)
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	server := simcore.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "page of ", command, plan.Packages) }))
	server.Print("listening\n")
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.servers = append(w.servers, server); w.startErr != nil {
		_ = server.Close()
		return nil, w.startErr
	}
	return folderServer{server, w.t, folder}, nil
}

// A folderServer needs its folder until it has ended.
type folderServer struct {
	*simcore.Server
	t      *testing.T
	folder string
}

func (s folderServer) Close() error {
	if !s.HasEnded() {
		assert.DirExists(s.t, s.folder, "it was removed under a running server")
	}
	return s.Server.Close()
}

func (w *world) turn(ctx context.Context, _ orchestrator.Plan, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	defer w.locked(func() { w.forwarded = nil })
	said, err := strings.Join(prompt.Notes, " "), error(nil)
	switch name, input, _ := strings.Cut(prompt.Text, " "); {
	case strings.Contains(name, "preview"):
		said, err = host.Call(ctx, name, json.RawMessage(input))
	case name == "keep-starting":
		for err == nil {
			_, err = host.Call(ctx, "start_preview", json.RawMessage(input))
		}
	case name == "work":
		time.Sleep(time.Hour)
	case name == "curl":
		var dial orchestrator.Dial
		if w.locked(func() { dial = w.forwarded }); dial != nil {
			said = fetchPage(ctx, dial)
		}
	}
	if ctx.Err() != nil {
		return orchestrator.Outcome{Kind: orchestrator.Interrupted, Session: "session"}, nil
	} else if err != nil {
		said = orchestrator.Explain(err).Error()
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Session: "session", Text: "> " + said}, nil
}

// fetchPage returns the whole response, or the error's words.
func fetchPage(ctx context.Context, dial orchestrator.Dial) string {
	conn, err := dial(ctx)
	if err != nil {
		return orchestrator.Explain(err).Error()
	}
	defer conn.Close()
	fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
	response, _ := io.ReadAll(conn)
	return string(response)
}

func (w *world) submit(m orchestrator.Message) string {
	w.said++
	m.SourceID, m.From = fmt.Sprint(w.said), writer
	before := len(w.chat.Texts("> "))
	require.NoError(w.t, w.Submit(w.t.Context(), m))
	simcore.Pass(5 * time.Second)
	return strings.Join(w.chat.Texts("> ")[before:], "\n")
}

// say writes in an agent's channel, or else in a thread of the agent one. It returns the answer, if one has come.
func (w *world) say(channel, text string) string {
	return w.submit(orchestrator.Message{Agent: w.agentIn(channel).Name, ChannelID: channel, Text: text})
}

func (w *world) agentIn(channel string) store.Agent {
	agent, err := w.AgentAt(w.t.Context(), channel)
	if err != nil {
		agent, err = w.AgentNamed(w.t.Context(), "one")
	}
	require.NoError(w.t, err)
	return agent
}

func startCall(command string) string {
	return fmt.Sprintf(`start_preview {"command": %q, "port": 5173}`, command)
}

// start returns the preview's id.
func (w *world) start(channel, command string) string {
	require.Contains(w.t, w.say(channel, startCall(command)), "The preview is running")
	return w.in(channel).ID
}

func (w *world) in(channel string) preview.Preview {
	p, err := w.previews.In(w.t.Context(), w.agentIn(channel), channel)
	require.NoError(w.t, err)
	return p
}

func (w *world) open(id string) string {
	w.previews.Touch(id)
	return fetchPage(w.t.Context(), func(ctx context.Context) (net.Conn, error) { return w.previews.Dial(ctx, id) })
}

// press uses the newest button of that label.
func (w *world) press(label string) {
	for _, post := range slices.Backward(w.chat.Posts("")) {
		if at := slices.IndexFunc(post.Buttons, func(b store.Button) bool { return b.Label == label }); at >= 0 {
			_, err := w.Press(w.t.Context(), admin, post.Buttons[at].Action, nil)
			require.NoError(w.t, err)
			simcore.Pass(5 * time.Second)
			return
		}
	}
	require.Fail(w.t, "no such button", label)
}

func (w *world) change(change func(*store.Agent)) {
	_, err := w.db.ChangeAgent(w.t.Context(), w.agentIn("one").ID, change)
	require.NoError(w.t, err)
	simcore.Pass(3 * time.Second)
}

func (w *world) addTask(name string) store.Task {
	task := simcore.ReadyTask(w.t, w.db, w.agentIn("one"), name)
	require.NoError(w.t, os.MkdirAll(filepath.Join(w.root, "one", task.Folder()), 0o755))
	return task
}

func (w *world) started() (servers []*simcore.Server) {
	w.locked(func() { servers = slices.Clone(w.servers) })
	return servers
}

func (w *world) running() int {
	synctest.Wait()
	return len(slices.DeleteFunc(w.started(), (*simcore.Server).HasEnded))
}

func (w *world) requireNothingLeft(ids ...string) {
	w.t.Helper()
	require.Zero(w.t, w.running())
	for _, id := range ids {
		require.Contains(w.t, w.open(id), "There is no preview")
	}
	simcore.Pass(10 * time.Minute)
	rows, err := w.db.Previews(w.t.Context())
	require.NoError(w.t, err)
	require.Empty(w.t, rows)
}
