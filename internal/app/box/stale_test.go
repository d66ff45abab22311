package box

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

const (
	homeFolder    = ".disclaw/home"
	configFolder  = homeFolder + "/.claude"
	projectFolder = configFolder + "/projects/-workspace"
	transcript    = projectFolder + "/s.jsonl"
)

// A fixture is a developer's workspace and the settings around it.
type fixture struct {
	testing.TB

	folder                     string
	engine                     *Engine
	kind                       gateway.CredentialKind
	upstream, secret, variable string
}

func newFixture(t testing.TB) *fixture {
	root := t.TempDir()
	workspaces, err := workspace.Open(root)
	require.NoError(t, err)
	builtin, err := profiles.Builtin()
	require.NoError(t, err)
	developer, _ := builtin.Get("developer")
	require.NoError(t, workspaces.Create(store.Agent{Name: "scout"}, developer))

	s := &fixture{TB: t, folder: filepath.Join(root, "scout"), kind: gateway.APIKey}
	s.engine, err = New(Options{
		Workspaces: workspaces, Location: time.FixedZone("far from midnight", (12-time.Now().UTC().Hour())*3600),
		Credential: func() gateway.Credential { return gateway.Credential{Kind: s.kind, Secret: s.secret} },
		Variables:  func(string) []string { return []string{"NAME=" + s.variable} },
		Routes: func(string, []string, []string) []gateway.Route {
			return []gateway.Route{{Upstream: s.upstream, Secret: func() string { return s.secret }}}
		},
	})
	require.NoError(t, err)
	s.write("CLAUDE.md", `See @docs/a.md#top, **@bold.md**, @~/mine.txt, @/workspace/with\ space.md and @../../etc/passwd`)
	s.write("docs/a.md", "@b.md @../CLAUDE.md")
	for _, name := range []string{"docs/b.md", "main.go", ".git/HEAD", transcript} {
		s.write(name, "old")
	}
	return s
}

// write keeps the time of the file, as some tools do.
func (s *fixture) write(name, text string) {
	file := filepath.Join(s.folder, name)
	require.NoError(s, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(s, os.WriteFile(file, []byte(text), 0o644))
	require.NoError(s, os.Chtimes(file, time.Unix(1e9, 0), time.Unix(1e9, 0)))
}

func (s *fixture) watch(session string) func() bool {
	plan := orchestrator.Plan{Agent: "scout", TurnOptions: orchestrator.TurnOptions{Session: session}, Progress: func(string) {}}
	outdated := s.engine.watch(s.engine.launch(plan))
	require.False(s, outdated())
	return outdated
}

func TestABoxIsOutdatedByTheFilesThatItLoaded(t *testing.T) {
	s := newFixture(t)
	outdates := func(session, name string) bool {
		outdated := s.watch(session)
		s.write(name, "new")
		return outdated()
	}
	for _, name := range []string{"main.go", ".git/HEAD", ".disclaw-inbox/a.png", configFolder + "/sessions/7.json", projectFolder + "/other.jsonl"} {
		assert.False(t, outdates("s", name), name)
	}
	for _, name := range []string{
		"docs/b.md", "bold.md", homeFolder + "/mine.txt", "with space.md", "CLAUDE.md", "CLAUDE.local.md", transcript,
		".claude/settings.json", ".claude/skills/new/SKILL.md", ".claude/rules/go/style.md", projectFolder + "/memory/MEMORY.md",
	} {
		assert.True(t, outdates("s", name), name)
	}
	assert.True(t, outdates("", "untracked.go"), "a new session is told the git status")
	assert.True(t, outdates("", ".git/refs/heads/main"))
	assert.False(t, outdates("", configFolder+"/sessions/8.json"))
}

func TestOnlyATurnAddedToTheTranscriptOutdatesABox(t *testing.T) {
	s := newFixture(t)
	const turn, note = `{"type":"user","uuid":"1"}` + "\n", `{"type":"last-prompt","leafUuid":"1"}` + "\n"
	turns := strings.Repeat(turn, 5000)
	s.write(transcript, turns+note)
	outdated := s.watch("s")
	s.write(transcript, turns+note+note)
	assert.False(t, outdated())
	s.write(transcript, turns+note+turn)
	assert.True(t, outdated())
	s.write(transcript, strings.Replace(turns, "1", "2", 1)+note)
	assert.True(t, outdated(), "an edit at the start that keeps size and time")
}

func TestABoxIsOutdatedByItsSurroundings(t *testing.T) {
	s := newFixture(t)
	for name, change := range map[string]func(){
		"the kind of credential": func() { s.kind = gateway.OAuthToken },
		"a route":                func() { s.upstream = "https://example.com" },
		"a variable":             func() { s.variable = "new" },
		"a copy of the folder": func() {
			require.NoError(t, os.Rename(s.folder, s.folder+".old"))
			require.NoError(t, os.CopyFS(s.folder, os.DirFS(s.folder+".old")))
		},
	} {
		outdated := s.watch("s")
		change()
		assert.True(t, outdated(), name)
	}
	outdated := s.watch("s")
	s.secret = "new"
	assert.False(t, outdated(), "secrets stay with the gateway")

	synctest.Test(t, func(t *testing.T) { // Its clock starts at midnight UTC.
		s.engine.options.Location = time.FixedZone("east", 5*3600)
		outdated := s.watch("s")
		time.Sleep(19*time.Hour - time.Second)
		assert.False(t, outdated())
		time.Sleep(time.Second)
		assert.True(t, outdated(), "midnight in the agents' zone")
	})
}

func BenchmarkStale(b *testing.B) {
	s := newFixture(b)
	s.write(transcript, strings.Repeat("x", 1<<20))
	outdated := s.watch("s")
	for b.Loop() {
		outdated()
	}
}

func TestABoxInAProjectIsOutdatedByTheProjectsFiles(t *testing.T) {
	s := newFixture(t)
	s.write("app/.git/HEAD", "old")
	s.write("app/AGENTS.md", "@docs/style.md")
	outdates := func(session, name string) bool {
		options := orchestrator.TurnOptions{Session: session, Folder: "app"}
		outdated := s.engine.watch(s.engine.launch(orchestrator.Plan{Agent: "scout", TurnOptions: options}))
		require.False(t, outdated())
		s.write(name, "new")
		return outdated()
	}
	for _, name := range []string{"app/main.go", "app/.claude/worktrees/a/main.go"} {
		assert.False(t, outdates("s", name), name)
	}
	for _, name := range []string{
		"app/docs/style.md", "app/CLAUDE.md", "app/.claude/rules/a.md", "app/.claude/skills/a/SKILL.md", "app/.claude/settings.json",
		"CLAUDE.md", transcript, projectFolder + "-app/s.jsonl",
	} {
		assert.True(t, outdates("s", name), name)
	}
	assert.True(t, outdates("", "app/untracked.go"), "a new session is told the project's git status")
	assert.False(t, outdates("", "notes.md"))
}

func TestANewSessionInALargeProjectCanStartAhead(t *testing.T) {
	s := newFixture(t)
	s.write("app/.git/HEAD", "old")
	for i := range 3000 {
		s.write(fmt.Sprintf("app/src/%d/%d.go", i%30, i), "old")
	}
	outdated := s.engine.watch(s.engine.launch(orchestrator.Plan{Agent: "scout", TurnOptions: orchestrator.TurnOptions{Folder: "app"}}))
	require.False(t, outdated())
	s.write("app/src/29/2999.go", "longer")
	assert.True(t, outdated())
}

func TestABoxIsOutdatedOnlyByItsOwnTree(t *testing.T) {
	s := newFixture(t)
	s.write(".tasks/a/.git", "gitdir: /workspace/.git/worktrees/a\n")
	outdates := func(folder, name string) bool {
		outdated := s.engine.watch(s.engine.launch(orchestrator.Plan{Agent: "scout", TurnOptions: orchestrator.TurnOptions{Folder: folder}}))
		s.write(name, "new")
		return outdated()
	}
	assert.False(t, outdates("", ".tasks/a/main.go"))
	for _, name := range []string{"main.go", ".tasks/b/main.go", ".git/worktrees/b/index"} {
		assert.False(t, outdates(".tasks/a", name), name)
	}
	for _, name := range []string{".tasks/a/new.go", ".git/worktrees/a/index", ".git/refs/heads/disclaw/a", ".tasks/CLAUDE.md"} {
		assert.True(t, outdates(".tasks/a", name), name)
	}
}

func TestOnlyABoxThatStartsAheadLooksAtItsFiles(t *testing.T) {
	s := newFixture(t)
	b := &box{engine: s.engine, launch: s.engine.launch(orchestrator.Plan{Agent: "scout", Profile: &profiles.Profile{}, Urgent: true})}
	assert.Nil(t, b.spec("dev", "s").BeforeStart, "a run would wait for that")

	b.launch.Urgent = false
	b.spec("dev", "s").BeforeStart()
	require.False(t, b.outdated())
	s.write("CLAUDE.md", "new")
	assert.True(t, b.outdated())
}
