package discord

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A filesFixture has the agent "one" with a real workspace, and a member.
type filesFixture struct {
	*fixture
	dir     string
	member  *simdiscord.Person
	service *files.Service
}

func newFilesFixture(t *testing.T, engine orchestrator.Engine) *filesFixture {
	w := &filesFixture{fixture: newFixture(t, simdiscord.Options{})}
	root, dir := w.realWorkspaces()
	w.dir, w.member = filepath.Join(dir, "one"), w.AddMember("member")
	w.access.Members = []string{w.member.ID}
	w.configure = func(opts *orchestrator.Options) { opts.Workspaces, opts.Engine = root, engine }
	w.plug = func(orch *orchestrator.Orchestrator, features *commands.Features) {
		w.service = files.Plug(orch, files.Options{Store: w.db, Workspaces: root, InboxDays: 7, Log: w.options.Log})
		features.Files = w.service
	}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("one")
	return w
}

func (w *filesFixture) write(name, text string) {
	w.t.Helper()
	require.NoError(w.t, os.MkdirAll(filepath.Dir(filepath.Join(w.dir, name)), 0o755))
	require.NoError(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o644))
}

func (w *filesFixture) offered(to *simdiscord.Person, command, option, typed string) (names []string) {
	w.t.Helper()
	for _, choice := range w.response(to.Autocomplete("one", command, option, simdiscord.Args{option: typed})).Choices {
		names = append(names, choice.Name)
	}
	return names
}

func TestFileOffersAndFetchesOnlyWhatAPersonMayHave(t *testing.T) {
	w := newFilesFixture(t, echo{})
	for _, name := range []string{
		"docs/old plan.txt", "docs/new plan.txt", "app/.env", "app/.env.example", ".disclaw/home/plan", ".git/plan",
		"app/node_modules/plan", ".disclaw-inbox/plan", "plan" + strings.Repeat("n", 100),
	} {
		w.write(name, "in "+name)
	}
	w.write("big.zip", strings.Repeat("x", 10<<20+1))
	require.NoError(t, os.Chtimes(filepath.Join(w.dir, "docs/old plan.txt"), time.Time{}, time.Now().Add(-time.Hour)))
	require.NoError(t, os.Symlink("docs", filepath.Join(w.dir, "linked")))

	assert.Equal(t, []string{"docs/new plan.txt", "docs/old plan.txt"}, w.offered(w.member, "file", "path", "PLAN"))
	assert.Equal(t, []string{".disclaw-inbox/plan"}, w.offered(w.member, "file", "path", "/workspace/.disclaw-inbox/"))
	assert.Equal(t, []string{"app/.env.example"}, w.offered(w.member, "file", "path", ".env"))
	assert.Len(t, w.offered(w.Owner(), "file", "path", ".env"), 2)
	for _, typed := range []string{".disclaw/", "linked/", "../", "../one/"} {
		assert.Empty(t, w.offered(w.Owner(), "file", "path", typed), typed)
	}

	fetch := func(by *simdiscord.Person, path string) simdiscord.Response {
		return w.response(by.Command("one", "file", simdiscord.Args{"path": path}))
	}
	for by, path := range map[*simdiscord.Person]string{w.member: "docs/new plan.txt", w.Owner(): "app/.env"} {
		answer := fetch(by, "/workspace/"+path)
		require.Len(t, answer.Files, 1, answer.Content)
		assert.Equal(t, "in "+path, string(answer.Files[0].Data))
		assert.True(t, answer.Ephemeral)
	}
	for path, reason := range map[string]string{
		"app/.env": "secrets", "app/.ENV.local": "secrets", "app/.env. ": "secrets", "docs/../.Disclaw/home/plan": "private",
		"DISCLA~1/home/plan": "private", "../one/CLAUDE.md": "outside", filepath.Join(w.dir, "CLAUDE.md"): "outside",
		"linked/new plan.txt": "link", "docs": "folder", "gone": "no such file", "big.zip/a": "no such file",
		"big.zip": "larger than 10 MB", strings.Repeat("a", 2000): "1,024 bytes",
	} {
		answer := fetch(w.member, path)
		assert.Regexp(t, "` was not sent, because .*"+reason, answer.Content)
		assert.Empty(t, answer.Files, path)
	}

	stranger, agent := orchestrator.Person{ID: "stranger"}, store.Agent{Name: "one"}
	_, fetching := w.service.Fetch(stranger, agent, "CLAUDE.md")
	_, listing := w.service.Paths(t.Context(), stranger, agent, "", "")
	_, offering := w.service.Commands(t.Context(), stranger, agent, "", "")
	_, running := w.service.CommandLine(t.Context(), stranger, agent, "", "handoff", "")
	for _, err := range []error{fetching, listing, offering, running} {
		assert.ErrorIs(t, err, orchestrator.ErrNoAccess)
	}
}

// sender calls send_file with each line of a message, and answers with the last result.
type sender struct{ echo }

func (sender) Prepare(context.Context, orchestrator.Plan) (orchestrator.Box, error) {
	return sender{}, nil
}

func (sender) Run(ctx context.Context, p orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	outcome := orchestrator.Outcome{Kind: orchestrator.Answered, Session: "session"}
	for line := range strings.Lines(p.Text) {
		var err error
		if outcome.Text, err = host.Call(ctx, "send_file", json.RawMessage(line)); err != nil {
			outcome.Text = orchestrator.Explain(err).Error()
		}
	}
	return outcome, nil
}

func TestSendFileIsBoundedForEachRun(t *testing.T) {
	w := newFilesFixture(t, sender{})
	w.write("a.txt", "a")
	w.write(".env", "a")
	ask := func(text string) []string {
		earlier := len(w.said("one"))
		w.awaitReaction(w.Owner().Say("one", text), "✅")
		return w.said("one")[earlier:]
	}
	const once = `{"path":"a.txt","caption":"Here, @everyone"}` + "\n"
	posts := ask(strings.Repeat(once, 25))
	require.Len(t, posts, 21)
	assert.Equal(t, "Here, @everyone", posts[9])
	assert.Regexp(t, "^Here, @everyone\n⚠️ `a.txt` was not sent, because one answer can bring 10 files", posts[10])
	assert.Contains(t, posts[20], "10 files")
	assert.Equal(t, []string{"Here, @everyone", "Sent as a.txt."}, ask(once))

	for input, reason := range map[string]string{
		`{"path":".env","caption":"unseen"}`: "secrets", `{"path":7}`: "as strings", `{}`: "as strings",
		`{"path":"a.txt","caption":"` + strings.Repeat("a", 1501) + `"}`: "Shorten it",
	} {
		posts = ask(input)
		require.Len(t, posts, 1, "only the model is told")
		assert.Contains(t, posts[0], reason)
	}
	var sent int
	for _, post := range w.BotMessages("one") {
		sent += len(post.Files)
	}
	assert.Equal(t, 11, sent)
}

func TestPathsAndCommandsInATasksThreadAreTheTasks(t *testing.T) {
	w := newFilesFixture(t, echo{})
	agent, err := w.db.AgentNamed(t.Context(), "one")
	require.NoError(t, err)
	simcore.ReadyTask(t, w.db, agent, "a")
	for _, name := range []string{"plan.md", "top.md", ".tasks/a/plan.md", ".tasks/a/.claude/commands/ship.md", ".disclaw/home/x"} {
		w.write(name, "in "+name)
	}
	by := orchestrator.Person{ID: w.member.ID}
	for typed, wanted := range map[string]string{"plan.md": ".tasks/a/plan.md", "/workspace/plan.md": "plan.md", "top.md": "top.md"} {
		file, err := w.service.FetchIn(t.Context(), by, agent, "a", typed)
		require.NoError(t, err)
		assert.Equal(t, "in "+wanted, string(file.Data))
	}
	_, err = w.service.FetchIn(t.Context(), by, agent, "a", "../../.disclaw/home/x")
	require.ErrorContains(t, err, "stay private")

	paths, err := w.service.Paths(t.Context(), by, agent, "a", ".md")
	require.NoError(t, err)
	assert.Equal(t, []string{"plan.md"}, paths)
	assert.Equal(t, []string{"plan.md"}, w.offered(w.member, "file", "path", "plan"))
	_, err = w.service.CommandLine(t.Context(), by, agent, "a", "ship", "")
	require.NoError(t, err)
	_, err = w.service.CommandLine(t.Context(), by, agent, agent.ChannelID, "ship", "")
	require.Error(t, err)
}
