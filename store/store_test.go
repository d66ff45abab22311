package store

import (
	"fmt"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
)

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func newPath(t *testing.T) string {
	return filepath.Join(t.TempDir(), "Agent Data #1 100%", "disclaw.db")
}

func TestPragmasAreInForce(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "foreign_keys": "1", "secure_delete": "1", "busy_timeout": "5000"} {
		var got string
		require.NoError(t, s.db.QueryRowContext(t.Context(), "PRAGMA "+pragma).Scan(&got))
		require.Equal(t, want, got, pragma)
	}
	require.FileExists(t, path+"-wal", "the odd folder name reached SQLite whole")
}

func TestASecondCopyIsRefusedUntilTheFirstCloses(t *testing.T) {
	path := newPath(t)
	first := open(t, path)
	install, err := first.Install(t.Context())
	require.NoError(t, err)
	require.Len(t, install, 16)

	_, err = Open(t.Context(), path)
	require.ErrorIs(t, err, ErrInUse)

	require.NoError(t, first.Close())
	again, err := open(t, path).Install(t.Context())
	require.NoError(t, err)
	require.Equal(t, install, again)
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	_, err := s.db.ExecContext(t.Context(), "PRAGMA user_version = 999")
	require.NoError(t, err)
	require.NoError(t, s.Close())

	_, err = Open(t.Context(), path)
	require.ErrorContains(t, err, "upgrade DisClaw")
}

func TestAnUpgradeIsWholeAndKeepsOneCopy(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "disclaw.db")
	db, err := connect(ctx, path)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	s := &Store{db: db, path: path}
	migrate := func(scripts ...string) error {
		files := fstest.MapFS{}
		for i, script := range scripts {
			files[fmt.Sprintf("migrations/%04d_step.sql", i+1)] = &fstest.MapFile{Data: []byte(script)}
		}
		return s.migrate(ctx, files, s.saveUpgradeCopy)
	}
	versionOf := func(path string) []string {
		db, err := connectWith(path, readOnly)
		require.NoError(t, err)
		defer db.Close()
		return column(t, db, "PRAGMA user_version")
	}
	const (
		first = `CREATE TABLE parent (id INTEGER PRIMARY KEY); INSERT INTO parent VALUES (1);
			CREATE TABLE child (id REFERENCES parent ON DELETE CASCADE); INSERT INTO child VALUES (1);`
		rebuild = `CREATE TABLE wider (id INTEGER PRIMARY KEY, more); INSERT INTO wider SELECT id, 0 FROM parent;
			DROP TABLE parent; ALTER TABLE wider RENAME TO parent;`
	)

	require.NoError(t, migrate(first))
	require.NoError(t, migrate(first))
	require.NoFileExists(t, path+upgradeCopySuffix, "neither a new database nor a current one is copied")

	require.ErrorContains(t, migrate(first, rebuild, "NONSENSE;"), "0003_step.sql")
	require.ErrorContains(t, migrate(first, "DELETE FROM parent;"), "child")
	require.Equal(t, []string{"1"}, versionOf(path))

	require.NoError(t, migrate(first, rebuild))
	require.Equal(t, []string{"1"}, versionOf(path+upgradeCopySuffix))
	require.Equal(t, []string{"1"}, column(t, db, "SELECT id FROM child"), "rebuilding a table takes no rows from another")
	require.Equal(t, []string{"1"}, column(t, db, "PRAGMA foreign_keys"))

	require.NoError(t, migrate(first, rebuild, "CREATE TABLE third (a);"))
	require.Equal(t, []string{"2"}, versionOf(path+upgradeCopySuffix))
	copies, err := filepath.Glob(path + upgradeCopySuffix + "*")
	require.NoError(t, err)
	require.Len(t, copies, 1)
}

func TestErasingAnAgentRemovesTheCopy(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	agent := Agent{Name: "scout", State: AgentReady}
	require.NoError(t, s.AddAgent(ctx, &agent))
	require.NoError(t, s.saveUpgradeCopy(ctx))
	require.NoError(t, s.Scrub(ctx))
	require.FileExists(t, s.path+upgradeCopySuffix)

	require.NoError(t, s.EraseAgent(ctx, agent))
	require.NoError(t, s.Scrub(ctx))
	require.NoFileExists(t, s.path+upgradeCopySuffix)
}

func TestALateEndingOverwritesNothing(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	agent := Agent{Name: "scout", State: AgentReady}
	require.NoError(t, s.AddAgent(ctx, &agent))
	require.NoError(t, s.AddMessage(ctx, &Message{SourceID: "1", AgentID: agent.ID, ChannelID: "here", State: Queued}, Reply{}, nil))
	message, _, err := s.Claim(ctx, time.Now(), nil)
	require.NoError(t, err)

	require.NoError(t, s.End(ctx, Ending{Transition: Fail, Message: message, Reply: Reply{Parts: []Content{{Text: "first"}}}}))
	require.ErrorIs(t, s.End(ctx, Ending{Transition: Answer, Message: message, Reply: Reply{Parts: []Content{{Text: "late"}}}}), ErrNotFound)
	require.NoError(t, s.ShowProgress(ctx, message, TurnChange{}, Reply{Parts: []Content{{Text: "later"}}}))

	post, err := s.NextPost(ctx, "here")
	require.NoError(t, err)
	require.Equal(t, "first", post.Content.Text)
}
