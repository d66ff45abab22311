package discord

import (
	"bytes"
	"context"
	"io/fs"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/audit"
	"github.com/disclaw/disclaw/internal/feature/consent"
	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// testTimeout only ends a test that hangs. The slowest wait takes a minute with the race detector on a busy machine.
const testTimeout = 5 * time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fixture is the stand-in for Discord and an installation of DisClaw whose agents only echo.
// Change options, access, plugins, configure and plug before start.
type fixture struct {
	*simdiscord.Server
	t        *testing.T
	options  Options
	access   orchestrator.Access
	plugins  []orchestrator.Plugin
	log      *logBuffer
	database string
	db       *store.Store
	folders  *fakeWorkspaces
	// bot and core are those of the latest start.
	bot  *Bot
	core *orchestrator.Orchestrator

	// configure changes the orchestrator's options, such as its Engine or Workspaces, at each start.
	configure func(*orchestrator.Options)
	// plug adds features to Audit, Consent and Preview at each start, and may replace Agents. By then db and bot are set.
	plug func(*orchestrator.Orchestrator, *commands.Features)
}

func newFixture(t *testing.T, opts simdiscord.Options) *fixture {
	t.Helper()
	t.Parallel()
	opts.AckWithin = testTimeout // A busy machine can miss Discord's three seconds. Package commands tests them on a fake clock.
	sim := simdiscord.New(opts)
	server := httptest.NewServer(sim)
	w := &fixture{Server: sim, t: t, log: newLogBuffer(), database: simcore.Database(t), folders: &fakeWorkspaces{}}
	w.options = Options{Token: sim.Token(), APIURL: server.URL + "/api", Log: slog.New(slog.NewTextHandler(w.log, nil))}
	t.Cleanup(func() {
		sim.Close()
		server.Close()
		assert.Empty(t, sim.Violations())
		for _, channel := range sim.Channels() {
			for _, message := range sim.BotMessages(channel.ID) {
				assert.Empty(t, message.Pinged, message.Content)
			}
		}
		assert.NotContains(t, w.log.String(), sim.Token())
		if t.Failed() {
			t.Log(w.log.String())
		}
	})
	return w
}

// running returns a fixture whose bot is ready.
func running(t *testing.T) *fixture {
	t.Helper()
	w := newFixture(t, simdiscord.Options{})
	w.start()
	w.awaitLog("msg=ready")
	return w
}

// realWorkspaces returns a root on disk, for configure to put in place of the fake.
func (w *fixture) realWorkspaces() (root *workspace.Root, path string) {
	w.t.Helper()
	path = filepath.Join(filepath.Dir(w.database), "workspaces")
	root, err := workspace.Open(path)
	require.NoError(w.t, err)
	return root, path
}

func (w *fixture) newBot() *Bot {
	w.options.AttachAfter = 8000
	bot, err := New(w.options)
	require.NoError(w.t, err)
	bot.patience, bot.suggestLimit = testTimeout, testTimeout
	w.t.Cleanup(bot.client.CloseIdleConnections)
	return bot
}

// A process is one start of DisClaw.
type process struct {
	stop  func()
	ended chan error
}

func (w *fixture) start() process {
	w.t.Helper()
	db, err := store.Open(w.t.Context(), w.database)
	require.NoError(w.t, err)
	builtin, err := profiles.Builtin()
	require.NoError(w.t, err)
	bot := w.newBot()
	opts := orchestrator.Options{
		Store: db, Engine: echo{}, Chat: bot, Workspaces: w.folders, Profiles: builtin, Log: w.options.Log, Access: w.access,
		MaxConcurrent: 4, SilenceLimit: testTimeout, RunLimit: testTimeout,
	}
	w.db, w.bot = db, bot
	if w.configure != nil {
		w.configure(&opts)
	}
	orch := orchestrator.New(opts)
	consents := consent.Plug(orch, db, func(store.Agent) bool { return false }, func(_, _ string) string { return "" })
	features := commands.Features{Consent: consents, Audit: audit.Plug(orch, db)}
	features.Preview = preview.Plug(orch, preview.Options{Store: db, Log: w.options.Log, MaxRunning: 2})
	if w.plug != nil {
		w.plug(orch, &features)
	}
	if features.Agents == nil {
		root, _ := w.realWorkspaces()
		features.Agents = agents.Plug(orch, agents.Options{Store: db, Workspaces: root, Chat: bot, Budget: features.Budget, Log: w.options.Log})
	}
	for _, plugin := range w.plugins {
		orch.Plug(plugin)
	}
	w.core = orch
	require.NoError(w.t, bot.SuspendUnchecked(w.t.Context(), orch, db))
	ctx, cancel := context.WithCancel(w.t.Context())
	var parts sync.WaitGroup
	p := process{ended: make(chan error, 1)}
	parts.Go(func() { assert.NoError(w.t, orch.Run(ctx)) })
	parts.Go(func() { features.Preview.Run(ctx) })
	parts.Go(func() { p.ended <- bot.Run(ctx, orch, db, features) })
	p.stop = sync.OnceFunc(func() {
		cancel()
		parts.Wait()
		assert.NoError(w.t, db.Close())
		if len(p.ended) > 0 {
			assert.NoError(w.t, <-p.ended)
		}
	})
	w.t.Cleanup(p.stop)
	return p
}

// failure starts DisClaw and returns the error that ends it.
func (w *fixture) failure() error {
	select {
	case err := <-w.start().ended:
		return err
	case <-w.deadline().Done():
		return nil
	}
}

func (w *fixture) deadline() context.Context {
	ctx, cancel := context.WithTimeout(w.t.Context(), testTimeout)
	w.t.Cleanup(cancel)
	return ctx
}

func (w *fixture) await(done func() bool) {
	w.t.Helper()
	require.NoError(w.t, w.Await(w.deadline(), done))
}

func (w *fixture) awaitReaction(m simdiscord.Message, reactions ...string) {
	w.t.Helper()
	w.await(func() bool { return slices.Equal(w.Message(m.ID).Reactions, reactions) })
}

// awaitLog waits for text in a line after the one that it last waited for.
func (w *fixture) awaitLog(text string) {
	w.t.Helper()
	for deadline := w.deadline(); !w.log.readPast(text); {
		select {
		case <-w.log.grew:
		case <-deadline.Done():
			require.FailNow(w.t, "never logged", text)
		}
	}
}

func (w *fixture) response(to *simdiscord.Interaction) simdiscord.Response {
	w.t.Helper()
	response, err := to.Await(w.deadline())
	require.NoError(w.t, err)
	return response
}

func (w *fixture) addAgent(name string) {
	w.t.Helper()
	require.Contains(w.t, w.response(w.Owner().Command("general", "new-agent", simdiscord.Args{"name": name})).Content, "is ready")
}

// said lists the bot's messages in a channel, without their footers.
func (w *fixture) said(channel string) []string {
	var texts []string
	for _, message := range w.BotMessages(channel) {
		text, _, _ := strings.Cut(message.Content, "\n-# ")
		texts = append(texts, text)
	}
	return texts
}

func (w *fixture) channelNames() []string {
	var names []string
	for _, channel := range w.Channels() {
		names = append(names, channel.Name)
	}
	return names
}

type logBuffer struct {
	grew chan struct{}
	mu   sync.Mutex
	text []byte
	read int
}

func newLogBuffer() *logBuffer { return &logBuffer{grew: make(chan struct{}, 1)} }

func (l *logBuffer) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, line...)
	select {
	case l.grew <- struct{}{}:
	default:
	}
	return len(line), nil
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}

func (l *logBuffer) readPast(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, rest, found := bytes.Cut(l.text[l.read:], []byte(text))
	if found {
		l.read = len(l.text) - len(rest)
	}
	return found
}

// echo is an Engine, and its Box, that answers "who in #where: what".
type echo struct{ orchestrator.Engine }

func (echo) Prepare(context.Context, orchestrator.Plan) (orchestrator.Box, error) {
	return echo{}, nil
}
func (echo) Check(context.Context) error { return nil }

func (echo) Clone(_ context.Context, _ orchestrator.Plan, address string) (orchestrator.Cloned, error) {
	return orchestrator.Cloned{}, orchestrator.Problem("Cannot clone " + address)
}
func (echo) Session() string                { return "session" }
func (echo) Stale() bool                    { return false }
func (echo) Steer(orchestrator.Prompt) bool { return false }
func (echo) Close() error                   { return nil }
func (echo) Run(_ context.Context, p orchestrator.Prompt, _ orchestrator.Host) (orchestrator.Outcome, error) {
	return orchestrator.Outcome{Kind: orchestrator.Answered, Session: "session", Text: p.From + " in #" + p.Channel + ": " + p.Text}, nil
}

// fakeWorkspaces keeps nothing. onCreate may be set before start, to hold up or spoil Create.
type fakeWorkspaces struct{ onCreate func() }

func (*fakeWorkspaces) Exists(string) (bool, error)     { return false, nil }
func (*fakeWorkspaces) Remove(string) error             { return nil }
func (*fakeWorkspaces) RecordChannel(store.Agent) error { return nil }
func (*fakeWorkspaces) RemoveFolder(_, _ string) error  { return nil }
func (f *fakeWorkspaces) Create(store.Agent, *profiles.Profile) error {
	if f.onCreate != nil {
		f.onCreate()
	}
	return nil
}

func (*fakeWorkspaces) Lstat(_, _ string) (fs.FileInfo, error) { return nil, fs.ErrNotExist }
