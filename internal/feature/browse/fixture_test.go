package browse_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/browse"
	"github.com/disclaw/disclaw/internal/hostrule"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var owner = orchestrator.Person{ID: "1", Name: "owner", Owner: true}

// A fixture is the real orchestrator and store with a researcher that lists listed.test. Every question is denied.
type fixture struct {
	*browse.Service
	t     *testing.T
	orch  *orchestrator.Orchestrator
	db    *store.Store
	agent store.Agent
	chat  simcore.Chat
	stop  func()
	// play is the next turn.
	play func(turn)
}

func withFixture(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, db: simcore.Store(t)}
		f.agent = f.addAgent("scout", "reader")
		f.start()
		defer func() { f.stop() }()
		test(t, f)
	})
}

func (f *fixture) addAgent(name, profile string) store.Agent {
	agent := store.Agent{Name: name, Profile: profile, Role: "Follows role.test/news.", ChannelID: name, State: store.AgentReady}
	require.NoError(f.t, f.db.AddAgent(f.t.Context(), &agent))
	return agent
}

func (f *fixture) start() {
	dir := f.t.TempDir()
	require.NoError(f.t, os.Mkdir(filepath.Join(dir, "reader"), 0o755))
	require.NoError(f.t, os.WriteFile(filepath.Join(dir, "reader", "profile.yaml"), []byte("extends: researcher\nnetwork: {hosts: [listed.test]}"), 0o644))
	set, err := profiles.Load(dir)
	require.NoError(f.t, err)
	f.orch = simcore.New(f.t, orchestrator.Options{Store: f.db, Chat: &f.chat, Profiles: set, Engine: simcore.Engine{
		Turn: func(ctx context.Context, _ orchestrator.Plan, _ orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
			f.play(turn{t: f.t, ctx: ctx, Host: host})
			return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Done."}, nil
		},
	}})
	f.Service = browse.Plug(f.orch, browse.Options{Store: f.db, PrivateHosts: func() []string { return []string{"*.test:8443"} }, Log: simcore.Log(f.t),
		Ask: func(context.Context, *orchestrator.Run, hostrule.Address) orchestrator.Verdict {
			return orchestrator.Refuse(asks)
		},
	})
	f.stop = simcore.Start(f.t, f.orch)
}

// send has a message answered, by the fixture's agent unless it names another.
func (f *fixture) send(message orchestrator.Message, play func(turn)) (sourceID string) {
	if message.Agent == "" {
		message.Agent = f.agent.Name
	}
	played := false
	f.play = func(turn turn) { play(turn); played = true }
	message.SourceID, message.ChannelID, message.From = rand.Text(), message.Agent, owner
	require.NoError(f.t, f.orch.Submit(f.t.Context(), message))
	synctest.Wait()
	require.True(f.t, played)
	return message.SourceID
}

func (f *fixture) say(text string, play func(turn)) { f.send(orchestrator.Message{Text: text}, play) }

const asks = "it asks"

// A turn plays the agent.
type turn struct {
	orchestrator.Host
	t            *testing.T
	ctx          context.Context
	afterProgram bool
}

func (t turn) fetch(address string) orchestrator.Verdict {
	return t.Decide(t.ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "WebFetch", Address: address, AfterProgram: t.afterProgram})
}

func (t turn) opens(addresses ...string) {
	t.t.Helper()
	for _, address := range addresses {
		assert.False(t.t, t.fetch(address).Refused, "%s should open", address)
	}
}

func (t turn) asks(addresses ...string) {
	t.t.Helper()
	for _, address := range addresses {
		assert.Equal(t.t, asks, t.fetch(address).Reason, address)
	}
}

func (t turn) readPage(address, text string) {
	t.Read(t.ctx, orchestrator.Reading{Kind: orchestrator.Page, Request: address, Text: text})
}
