package store

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"
)

var update = flag.Bool("update", false, "write the fixture of the current schema to testdata")

const (
	updateCommand = "go test ./store -run TestFixtures -update"
	listTables    = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 ORDER BY name"
	// FTS5 makes a virtual table's shadow tables, and keeps its rows in them.
	isShadow   = "name IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')"
	listSchema = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name"
)

func TestFixturesOfEverySchemaOpenWhole(t *testing.T) {
	scripts, err := fs.Glob(migrationFiles, "migrations/*.sql")
	require.NoError(t, err)
	current, fresh := fmt.Sprintf("testdata/schema-%04d.sql", len(scripts)), open(t, newPath(t))
	fillEveryTable(t, fresh)
	for _, table := range column(t, fresh.db, listTables) {
		require.NotEmpty(t, rowsOf(t, fresh.db, table, columnsOf(t, fresh.db, table)), "give %s a row in fillEveryTable", table)
	}
	if *update {
		require.NoError(t, os.WriteFile(current, []byte(dump(t, fresh.db)), 0o644))
	}
	require.FileExists(t, current, "write it with: %s", updateCommand)

	fixtures, err := filepath.Glob("testdata/schema-*.sql")
	require.NoError(t, err)
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "disclaw.db")
			tables := load(t, fixture, path)
			s := open(t, path)
			for _, table := range tables {
				require.NotEmpty(t, table.rows, "the fixture has no row in %s", table.name)
				require.Subset(t, columnsOf(t, s.db, table.name), table.columns, table.name)
				require.Subset(t, rowsOf(t, s.db, table.name, table.columns), table.rows, table.name)
			}
			require.NoError(t, s.checkIntegrity(t.Context()))
			require.Equal(t, column(t, fresh.db, listSchema), column(t, s.db, listSchema),
				"a migration was edited after its fixture was made; unless it is released, run: %s", updateCommand)
			agents, err := s.Agents(t.Context())
			require.NoError(t, err)
			require.NotEmpty(t, agents)
			if filepath.Base(fixture) < "schema-0029.sql" {
				for _, agent := range agents {
					require.Empty(t, agent.TokenRepositories(), "an upgrade gives no agent the GitHub token")
				}
			}
			_, err = os.Stat(path + upgradeCopySuffix)
			require.Equal(t, fixture != filepath.FromSlash(current), err == nil, "whether a copy was kept")
		})
	}
}

type tableContent struct {
	name          string
	columns, rows []string
}

// load makes a database of a fixture, and returns what it holds.
func load(t *testing.T, fixture, path string) (tables []tableContent) {
	script, err := os.ReadFile(fixture)
	require.NoError(t, err)
	db, err := connectWith(path, "_pragma=synchronous(OFF)")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.DB.ExecContext(t.Context(), strings.ReplaceAll(string(script), "\r\n", "\n"))
	require.NoError(t, err)
	for _, name := range column(t, db, listTables) {
		// TestAnUpgradeKeepsEachMessagesReactionAndReason covers the two that became `reason`.
		columns := slices.DeleteFunc(columnsOf(t, db, name), func(c string) bool { return name == "messages" && (c == "mark" || c == "held_for") })
		tables = append(tables, tableContent{name, columns, rowsOf(t, db, name, columns)})
	}
	return tables
}

// dump writes the triggers after the rows, so that loading it fires none.
func dump(t *testing.T, db *bun.DB) string {
	statements := column(t, db, "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND NOT "+isShadow+" ORDER BY rowid")
	for _, table := range column(t, db, listTables) {
		if table == "sqlite_sequence" {
			continue // it follows from the rows
		}
		verb := "INSERT"
		if slices.Contains(column(t, db, "SELECT name FROM sqlite_schema WHERE "+isShadow), table) {
			verb = "REPLACE"
		}
		for _, row := range rowsOf(t, db, table, columnsOf(t, db, table)) {
			statements = append(statements, fmt.Sprintf("%s INTO %s VALUES (%s)", verb, table, row))
		}
	}
	statements = append(statements, column(t, db, "SELECT sql FROM sqlite_schema WHERE type <> 'table' AND sql IS NOT NULL ORDER BY rowid")...)
	statements = append(statements, "PRAGMA user_version = "+column(t, db, "PRAGMA user_version")[0])
	return "-- Written by `" + updateCommand + "`. Once released, it never changes.\n" + strings.Join(statements, ";\n") + ";\n"
}

func columnsOf(t *testing.T, db *bun.DB, table string) []string {
	return column(t, db, fmt.Sprintf("SELECT name FROM pragma_table_info('%s')", table))
}

// rowsOf gives each row as a list of SQL literals.
func rowsOf(t *testing.T, db *bun.DB, table string, columns []string) []string {
	return column(t, db, fmt.Sprintf("SELECT quote(`%s`) FROM `%s`", strings.Join(columns, "`) || ', ' || quote(`"), table))
}

func column(t *testing.T, db *bun.DB, query string) (values []string) {
	t.Helper()
	require.NoError(t, db.NewRaw(query).Scan(t.Context(), &values), query)
	return values
}
