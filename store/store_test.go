package store

import (
	"io/fs"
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

func TestAFailedMigrationLeavesNothingBehind(t *testing.T) {
	db, err := connect(filepath.Join(t.TempDir(), "disclaw.db"))
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	s := &Store{db: db}
	scripts := func(second string) fs.FS {
		return fstest.MapFS{
			"migrations/0001_first.sql":  {Data: []byte("CREATE TABLE first (a);")},
			"migrations/0002_second.sql": {Data: []byte(second)},
		}
	}
	require.ErrorContains(t, s.migrate(t.Context(), scripts("CREATE TABLE second (a); NONSENSE;")), "0002_second.sql")
	require.NoError(t, s.migrate(t.Context(), scripts("CREATE TABLE second (a);")))
}

func TestALateEndingOverwritesNothing(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	agent := Agent{Name: "scout", State: AgentReady}
	require.NoError(t, s.AddAgent(ctx, &agent))
	require.NoError(t, s.AddMessage(ctx, &Message{SourceID: "1", AgentID: agent.ID, Place: "here", State: Queued}, Reply{}, nil))
	message, _, err := s.Claim(ctx, time.Now(), nil)
	require.NoError(t, err)

	message.State = Failed
	require.NoError(t, s.End(ctx, Ending{Message: message, Reply: Reply{Parts: []Content{{Text: "first"}}}}))
	message.State = Answered
	require.ErrorIs(t, s.End(ctx, Ending{Message: message, Reply: Reply{Parts: []Content{{Text: "late"}}}}), ErrNotFound)
	require.NoError(t, s.ShowReply(ctx, message, Reply{Parts: []Content{{Text: "later"}}}))

	post, err := s.NextPost(ctx, "here")
	require.NoError(t, err)
	require.Equal(t, "first", post.Content.Text)
}
