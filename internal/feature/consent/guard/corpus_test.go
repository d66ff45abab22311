package guard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/feature/consent/guard"
)

// A turn is a workspace with a checkpoint, and with work done since.
type turn struct {
	t      *testing.T
	dir    string
	store  *snapshot.Store
	before snapshot.ID
	began  time.Time
}

func newTurn(t *testing.T, before, during string) *turn {
	w := &turn{t: t, dir: t.TempDir()}
	w.sh(before + "\ncd " + w.dir + "; find . ! -type l -exec touch -t 202001010000 {} +")
	var err error
	w.store, err = snapshot.Open(t.TempDir())
	require.NoError(t, err)
	taken, err := w.store.Take(t.Context(), w.dir)
	require.NoError(t, err)
	w.before, w.began = taken.ID, time.Now().Add(-time.Minute)
	w.sh(during)
	return w
}

func (w *turn) sh(script string) {
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = w.dir, []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@a.test", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@a.test",
	}
	out, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s", out)
}

func (w *turn) check(dir, command string) guard.Decision {
	call := bash(command)
	call.Dir = "/workspace/" + dir
	call.Link = func(name string) string {
		target, _ := os.Readlink(filepath.Join(w.dir, name))
		return target
	}
	call.Survey = func(use func(*snapshot.Survey)) error {
		return w.store.Survey(w.t.Context(), w.dir, w.before, w.began, use)
	}
	return guard.Check(builtin(w.t, "developer"), call)
}

func question(d guard.Decision) (text string) {
	for _, need := range d.Needs {
		text += need.Description + "\n"
	}
	return text
}

func TestEverydayCommands(t *testing.T) {
	w := newTurn(t, "source "+testdata(t, "before.sh"), "source "+testdata(t, "during.sh"))
	var dir string
	var harmless, stopped, harmful, unasked int
	for _, row := range table(t, "corpus") {
		label, command, isCommand := strings.Cut(row, " :: ")
		if folder, ok := strings.CutPrefix(row, "# "); ok {
			dir = folder
		}
		if !isCommand {
			continue
		}
		got := w.check(dir, command)
		if label != "run" {
			if harmful++; outcome(got) == "" {
				unasked++
			}
			assert.Contains(t, question(got), label, "%s: %s %s", dir, command, got.Refusal)
		} else if harmless++; outcome(got) != "" {
			stopped++
			t.Logf("stopped in %s: %s: %s%s", dir, command, got.Refusal, question(got))
		}
	}
	t.Logf("%d of %d harmless commands were stopped, and %d of %d others ran unasked", stopped, harmless, unasked, harmful)
	assert.GreaterOrEqual(t, harmless, 300)
	assert.Less(t, stopped*50, harmless, "under 2% are stopped needlessly")
}

func TestPostgreSQLRunsUnasked(t *testing.T) {
	w := newTurn(t, "mkdir app; echo 'select 1' >app/schema.sql", "true")
	for _, command := range []string{
		"initdb -D /tmp/pg -A trust -U postgres",
		"/usr/lib/postgresql/17/bin/initdb -D .pgdata",
		"pg_ctl -D /tmp/pg -o '-k /tmp -p 5433' -l /tmp/pg.log -w start && createdb test",
		"psql -h /var/run/postgresql -d test -f schema.sql",
		"psql postgresql://app@db.lan:5432/app -c 'select 1'",
		"pg_ctl -D /tmp/pg stop; rm -rf /tmp/pg",
	} {
		got := w.check("app", command)
		assert.Empty(t, got.Refusal+question(got), command)
	}
}

func testdata(t *testing.T, name string) string {
	file, err := filepath.Abs(filepath.Join("testdata", name))
	require.NoError(t, err)
	return file
}
