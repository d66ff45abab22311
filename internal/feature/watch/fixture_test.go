package watch_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/watch"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var (
	owner  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member"}
)

// A fixture is the real orchestrator, store and workspace, with the agent "one", on a fake clock.
type fixture struct {
	*orchestrator.Orchestrator
	t       *testing.T
	db      *store.Store
	root    string
	agent   store.Agent
	members []string
	service *watch.Service
	chat    simcore.Chat
	stop    func()

	mu sync.Mutex
	// firings holds the changes that each firing named to the agent.
	firings []string
}

func withFixture(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db := simcore.Store(t)
		f := &fixture{t: t, db: db, root: t.TempDir(), members: []string{member.ID}, stop: func() {}}
		defer func() { f.stop() }()
		f.agent = store.Agent{Name: "one", Profile: "developer", ChannelID: "one", State: store.AgentReady}
		require.NoError(t, db.AddAgent(t.Context(), &f.agent))
		f.write("CLAUDE.md")
		f.restart()
		test(t, f)
	})
}

func (f *fixture) restart() {
	f.stop()
	folders := simcore.Workspaces(f.t, f.root)
	f.Orchestrator = simcore.New(f.t, orchestrator.Options{
		Store: f.db, Engine: simcore.Engine{Server: simcore.EmptyServer, Turn: f.turn}, Chat: &f.chat, Workspaces: folders,
		Access: orchestrator.Access{Members: f.members}, Grace: time.Hour,
	})
	f.service = watch.Plug(f.Orchestrator, watch.Options{Store: f.db, Workspaces: folders, Log: simcore.Log(f.t)})
	f.stop = simcore.Start(f.t, f.Orchestrator, f.service.Run)
}

func (f *fixture) watch(glob, prompt string) watch.Summary {
	added, err := f.service.Add(f.t.Context(), member, f.agent, glob, prompt)
	require.NoError(f.t, err)
	synctest.Wait()
	return added
}

func (f *fixture) row() store.Watch {
	watches, err := f.db.Watches(f.t.Context(), f.agent.ID)
	require.NoError(f.t, err)
	return watches[0]
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, "one", name) }

// write makes each file longer, at the fake time.
func (f *fixture) write(names ...string) {
	for _, name := range names {
		before, _ := os.ReadFile(f.path(name))
		assert.NoError(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
		assert.NoError(f.t, os.WriteFile(f.path(name), append(before, 'x'), 0o644))
		assert.NoError(f.t, os.Chtimes(f.path(name), time.Time{}, time.Now().Add(time.Millisecond)))
	}
}

func (f *fixture) remove(name string) { require.NoError(f.t, os.RemoveAll(f.path(name))) }

func (f *fixture) say(text string) {
	require.NoError(f.t, f.Submit(f.t.Context(), orchestrator.Message{SourceID: rand.Text(), Agent: "one", ChannelID: "one", From: owner, Text: text}))
	synctest.Wait()
}

// fired lets time pass, and returns the firings since it was last called.
func (f *fixture) fired(within time.Duration) (firings []string) {
	simcore.Pass(within)
	f.mu.Lock()
	defer f.mu.Unlock()
	firings, f.firings = f.firings, nil
	return firings
}

// turn obeys the words of a prompt's first line: a duration is a
// pause, and ">name" writes a file with a tool.
func (f *fixture) turn(ctx context.Context, _ orchestrator.Plan, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	if _, changes, _ := strings.Cut(prompt.Text, "\n- "); prompt.Origin == store.FromWatch {
		f.mu.Lock()
		f.firings = append(f.firings, strings.ReplaceAll(changes, "\n- ", ", "))
		f.mu.Unlock()
	}
	orders, _, _ := strings.Cut(prompt.Text, "\n")
	for word := range strings.FieldsSeq(orders) {
		if pause, err := time.ParseDuration(word); err == nil {
			time.Sleep(pause)
		} else if name, ok := strings.CutPrefix(word, ">"); ok {
			host.Decide(ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Write"})
			f.write(name)
		}
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "done"}, nil
}
