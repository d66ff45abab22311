package discord

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/feature/upkeep"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const errHostAway = orchestrator.Problem("The git host could not be reached.")

var errCloned = errors.New("the clone is whole")

func finishes(string) error { return errCloned }

// A cloneFixture has real workspaces of at most 2 MB. Each clone takes its steps from the test.
type cloneFixture struct {
	*fixture
	process
	root  string
	files *files.Service
	// steps are called with the clone's folder, until one gives an error, such as errCloned.
	steps chan func(folder string) error
}

type cloningEngine struct {
	echo
	w *cloneFixture
}

func (e cloningEngine) Clone(ctx context.Context, plan orchestrator.Plan, _ string) (orchestrator.Cloned, error) {
	draft := filepath.Join(e.w.root, plan.Agent, orchestrator.CloneDraft)
	err := errors.Join(os.MkdirAll(filepath.Dir(draft), 0o755), os.Mkdir(draft, 0o755))
	for err == nil {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case step := <-e.w.steps:
			err = step(draft)
		}
	}
	if errors.Is(err, errCloned) {
		return orchestrator.Cloned{}, os.Rename(draft, filepath.Join(e.w.root, plan.Agent, "app"))
	}
	return orchestrator.Cloned{}, err
}

func incompressible(kilobytes int) []byte {
	data := make([]byte, kilobytes<<10)
	_, _ = rand.Read(data)
	return data
}

func fetches(kilobytes int) func(string) error {
	return func(folder string) error {
		return os.WriteFile(filepath.Join(folder, rand.Text()), incompressible(kilobytes), 0o644)
	}
}

func hostIsAway(string) error { return errHostAway }

func newCloneFixture(t *testing.T) *cloneFixture {
	w := &cloneFixture{fixture: newFixture(t, simdiscord.Options{}), steps: make(chan func(string) error)}
	root, path := w.realWorkspaces()
	w.root = path
	own := t.TempDir()
	require.NoError(t, errors.Join(os.Mkdir(filepath.Join(own, "small"), 0o755),
		os.WriteFile(filepath.Join(own, "small", "profile.yaml"), []byte("extends: developer\nlimits: {workspace_mb: 2}"), 0o644)))
	set, err := profiles.Load(own)
	require.NoError(t, err)
	w.configure = func(opts *orchestrator.Options) {
		opts.Engine, opts.Workspaces, opts.Profiles = cloningEngine{w: w}, root, set
	}
	w.plug = func(orch *orchestrator.Orchestrator, _ *commands.Features) {
		upkeep.Plug(orch, upkeep.Options{Store: w.db, Workspaces: root, Home: own, WorkspacesRoot: path, Free: disk.Free, Log: w.options.Log})
		w.files = files.Plug(orch, files.Options{Store: w.db, Workspaces: root, Log: w.options.Log})
	}
	w.restart()
	return w
}

func (w *cloneFixture) restart() {
	if w.stop != nil {
		w.stop()
	}
	w.process = w.start()
	w.awaitLog("msg=ready")
}

// restartWithManager also runs the agents' own loops, which deal with orphaned channels before they make a new one.
func (w *cloneFixture) restartWithManager() *agents.Service {
	var features *commands.Features
	plug := w.plug
	w.plug = func(orch *orchestrator.Orchestrator, plugged *commands.Features) {
		plug(orch, plugged)
		features = plugged
	}
	w.restart()
	ended := make(chan struct{})
	go func() { defer close(ended); features.Agents.Run(w.t.Context()) }()
	w.t.Cleanup(func() { <-ended })
	return features.Agents
}

// beginClone returns once the clone of the agent "shop" is under way.
func (w *cloneFixture) beginClone() *simdiscord.Interaction {
	command := w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"name": "shop", "profile": "small", "repo": "git.example/app"})
	w.steps <- fetches(1)
	return command
}

func (w *cloneFixture) awaitSaid(channel, text string) {
	w.t.Helper()
	w.await(func() bool {
		return slices.ContainsFunc(w.said(channel), func(said string) bool { return strings.Contains(said, text) })
	})
}

func TestAMessageWaitsForTheClone(t *testing.T) {
	w := newCloneFixture(t)
	command := w.beginClone()
	message := w.Owner().Say("shop", "hello")
	w.awaitReaction(message, "👀", "⏳")
	require.Contains(t, w.response(w.Owner().Command("shop", "status", nil)).Content, "being cloned")

	w.steps <- finishes
	w.awaitReaction(message, "✅")
	require.Contains(t, w.response(command).Content, "is ready")
}

func TestAnAgentThatWasWrittenToOutlivesAFailedClone(t *testing.T) {
	w := newCloneFixture(t)
	command := w.beginClone()
	message := w.Owner().Say("shop", "hello")
	w.awaitReaction(message, "👀", "⏳")
	w.steps <- hostIsAway
	require.Contains(t, w.response(command).Content, "could not be reached. The agent stays")
	w.steps <- hostIsAway
	w.awaitReaction(message, "❌")
	w.awaitSaid("shop", "could not be reached")

	again := w.Owner().Say("shop", "and now?")
	w.steps <- finishes
	w.awaitReaction(again, "✅")
	w.awaitSaid("disclaw", "finished making **shop**")
	w.awaitReaction(w.Owner().Say("shop", "this needs no clone"), "✅")
}

func TestAnAgentThatCannotBeTakenBackStaysWhole(t *testing.T) {
	w := newCloneFixture(t)
	w.stop()
	w.sql("CREATE TRIGGER stays BEFORE DELETE ON agents BEGIN SELECT RAISE(FAIL, 'the disk fails'); END")
	w.restart()
	command := w.beginClone()
	w.steps <- hostIsAway
	require.Contains(t, w.response(command).Content, "The agent stays")
	require.FileExists(t, filepath.Join(w.root, "shop", "CLAUDE.md"))
}

func TestAFailedCloneKeepsAChannelWhoseMessageHasNotArrived(t *testing.T) {
	w := newCloneFixture(t)
	command := w.beginClone()
	w.LoseEvents(true)
	w.Owner().Say("shop", "hello")
	w.steps <- hostIsAway
	require.Contains(t, w.response(command).Content, "The agent stays")
	require.Contains(t, w.channelNames(), "shop")
}

func TestTheAdminsHearHowACloneEndsAfterARestart(t *testing.T) {
	w := newCloneFixture(t)
	w.beginClone()
	w.restart()
	w.steps <- hostIsAway
	w.awaitSaid("disclaw", "could not finish making **shop**. The git host could not be reached.")
	require.Contains(t, w.channelNames(), "shop")

	w.restart()
	w.steps <- finishes
	w.awaitSaid("disclaw", "finished making **shop**")
}

func TestAMessageIsTakenThatCameBeforeItsChannelWasStored(t *testing.T) {
	for name, restarts := range map[string]bool{"with a slow answer": false, "with a restart": true} {
		t.Run(name, func(t *testing.T) {
			w := newCloneFixture(t)
			w.addAgent("first") // which makes the category
			lift := w.Fail(simdiscord.Fault{Method: http.MethodPost, Path: "/channels", Kind: simdiscord.StoreThenStall, Times: 1})
			w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"name": "shop"})
			w.await(func() bool { return slices.Contains(w.channelNames(), "shop") })
			message := w.Owner().Say("shop", "hello")
			w.awaitReaction(w.Owner().Say("first", "this comes after it"), "✅")
			if restarts {
				w.restart()
			}
			lift()
			w.awaitReaction(message, "✅")
		})
	}
}

// As after a restore of a backup from the middle of a clone, made when an agent was not ready before that ended.
func TestNoRepairAtTheStartDeletesAChannel(t *testing.T) {
	w := newCloneFixture(t)
	w.addAgent("gone")
	w.addAgent("shop")
	w.addAgent("used")
	w.awaitReaction(w.Owner().Say("used", "hello"), "✅")
	w.stop()
	w.sql(`UPDATE agents SET state = 'creating', repository = 'https://git.example/app' WHERE name = 'shop';
		UPDATE agents SET state = 'creating', profile = 'missing' WHERE name = 'gone';
		INSERT INTO vacancies SELECT 99, '', name, created_at, NULL FROM agents WHERE name = 'used';
		DELETE FROM agents WHERE name = 'used'`)
	manager := w.restartWithManager()
	w.steps <- hostIsAway
	w.awaitSaid("disclaw", "could not finish making **shop**")
	w.awaitSaid("disclaw", "could not finish making **gone**")

	_, err := manager.Create(t.Context(), orchestrator.Operator(), orchestrator.AgentRequest{Name: "new"}, nil)
	require.NoError(t, err)
	w.await(func() bool { return slices.Contains(w.channelNames(), "new") })
	require.Subset(t, w.channelNames(), []string{"gone", "shop", "used"})
}

// As after a restore of a backup that holds the order.
func TestAnOldOrderDeletesNoChannelInWhichPeopleHaveWrittenSince(t *testing.T) {
	w := newCloneFixture(t)
	kept, deleted := []string{"written", "active", "archived", "undated"}, []string{"quiet", "chatter"}
	for _, name := range slices.Concat(kept, deleted) {
		w.addAgent(name)
	}
	w.stop()
	owner := w.Owner()
	active, archived := owner.StartThread("active", "aside").ID, owner.StartThread("archived", "aside").ID
	owner.Say("undated", "before")
	orderedAt := owner.Say("quiet", "before").Created.Add(time.Millisecond)
	w.await(func() bool { return w.AddWebhook("hook").Say("chatter", "after").Created.After(orderedAt) })
	for _, place := range []string{"written", active, archived} {
		owner.Say(place, "after")
	}
	w.ArchiveThread(archived)
	db, err := store.Open(t.Context(), w.database)
	require.NoError(t, err)
	all, err := db.Agents(t.Context())
	require.NoError(t, err)
	for _, agent := range all {
		if agent.State = store.AgentDeleting; agent.Name != "undated" {
			agent.DeletedAt = orderedAt
		}
		require.NoError(t, errors.Join(db.UpdateAgent(t.Context(), agent), db.EraseAgent(t.Context(), agent)))
	}
	require.NoError(t, db.Close())

	manager := w.restartWithManager()
	_, err = manager.Create(t.Context(), orchestrator.Operator(), orchestrator.AgentRequest{Name: "new"}, nil)
	require.NoError(t, err)
	w.await(func() bool { return slices.Contains(w.channelNames(), "new") })
	for _, name := range kept {
		channel, found := w.Channel(name)
		require.True(t, found, name)
		w.awaitSaid("disclaw", "I have kept <#"+channel.ID+">")
	}
	for _, name := range deleted {
		require.NotContains(t, w.channelNames(), name)
	}
}

func TestDeletingAnAgentEndsItsClone(t *testing.T) {
	w := newCloneFixture(t)
	command := w.beginClone()
	question := w.response(w.Owner().Command("disclaw", "delete-agent", simdiscord.Args{"name": "shop"}))
	w.Owner().Click(question.Message, "Delete")
	require.Contains(t, w.response(command).Content, "was deleted")
	w.await(func() bool { return !slices.Contains(w.channelNames(), "shop") })
	require.NoDirExists(t, filepath.Join(w.root, "shop"))
}

func TestACloneKeepsToTheWorkspacesLimit(t *testing.T) {
	w := newCloneFixture(t)
	command := w.beginClone()
	w.steps <- fetches(3000) // and then it goes on, until it is stopped
	require.Contains(t, w.response(command).Content, "more than the 2 MB that the `small` profile allows")
	require.NotContains(t, w.channelNames(), "shop")

	command = w.beginClone()
	message := w.Owner().Say("shop", "hello")
	w.awaitReaction(message, "👀", "⏳")
	w.steps <- hostIsAway
	w.response(command)
	w.steps <- func(folder string) error { return errors.Join(fetches(3000)(folder), errCloned) }
	w.awaitReaction(message, "❌")
	w.awaitSaid("shop", "more than the 2 MB")
	require.NoDirExists(t, filepath.Join(w.root, "shop", "app"))
	require.NoDirExists(t, filepath.Join(w.root, "shop", orchestrator.CloneDraft))
}

func TestUploadsDelegationsAndAdoptionKeepToTheWorkspacesLimit(t *testing.T) {
	w := newCloneFixture(t)
	w.addAgent("lead")
	w.response(w.Owner().Command("disclaw", "new-agent", simdiscord.Args{"name": "shop", "profile": "small"}))
	w.awaitReaction(w.Owner().Say("shop", "these", simdiscord.WithFiles(
		simdiscord.File{Name: "a.bin", Data: incompressible(1200)}, simdiscord.File{Name: "b.bin", Data: incompressible(1200)})), "✅")
	w.awaitSaid("shop", "has no room for it. The workspace would hold more than the 2 MB")
	saved, err := os.ReadDir(filepath.Join(w.root, "shop", ".disclaw-inbox"))
	require.NoError(t, err)
	require.Len(t, saved, 1)

	require.NoError(t, os.WriteFile(filepath.Join(w.root, "lead", "big.bin"), incompressible(1200), 0o644))
	named := func(name string) store.Agent {
		agent, err := w.db.AgentNamed(t.Context(), name)
		require.NoError(t, err)
		return agent
	}
	_, err = w.files.CopyForDelegation(t.Context(), named("lead"), named("shop"), "big.bin")
	require.Regexp(t, "^No delegation was given.*no room", orchestrator.Explain(err).Error())

	require.NoError(t, errors.Join(os.CopyFS(filepath.Join(w.root, "copy"), os.DirFS(filepath.Join(w.root, "shop"))), fetches(1200)(filepath.Join(w.root, "copy"))))
	require.Contains(t, w.response(w.Owner().Command("disclaw", "migrate-workspaces", nil)).Content, "more than the 2 MB")
	require.NotContains(t, w.channelNames(), "copy")
}
