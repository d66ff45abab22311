//go:build integration

package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestPostgreSQLRunsInTheBox(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Network.Mode = "ask"
	if os.Getuid() == 0 { // The box then runs as a user whom the image does not list.
		require.NoError(t, os.Chown(filepath.Dir(f.workspace), 4321, 4321))
		require.NoError(t, os.Chown(f.workspace, 4321, 4321))
	}
	outcome := f.run(&host{}, promptOf(
		bash("initdb --auth trust --no-sync db >/dev/null && pg_ctl -s -D db -l log start && psql postgres -c 'create table t as select 42'"),
		bash("psql -h localhost postgres -Atc 'table t'")))
	assert.Equal(t, []simmodel.Result{{Text: "SELECT 1"}, {Text: "42"}}, f.lastRequest().Results())
	assert.Equal(t, []string{"postgres -D db"}, outcome.CutOff)
}
