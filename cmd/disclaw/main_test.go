package main

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/web/api"
)

type outcome struct {
	code           int
	stdout, stderr string
}

// install gives the test an installation that has never been started, and returns its home.
func install(t *testing.T) (home string) {
	home = t.TempDir()
	t.Chdir(t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); regexp.MustCompile(`^(DISCLAW|DISCORD|ANTHROPIC|CLAUDE)_`).MatchString(name) {
			t.Setenv(name, "")
		}
	}
	t.Setenv("DISCLAW_HOME", home)
	t.Setenv("DISCLAW_WORKSPACES", t.TempDir())
	return home
}

func run(t *testing.T, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	root := rootCommand()
	root.SetIn(strings.NewReader(""))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	code := execute(t.Context(), root, args)
	return outcome{code, stdout.String(), stderr.String()}
}

func decoded[T any](t *testing.T, o outcome) (result T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &result), o)
	return result
}

func TestTheReferenceHasEveryCommandAndFlagAndNoOther(t *testing.T) {
	page, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	documented := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(disclaw(?: [a-z]+)+)([^`]*)` \\|").FindAllStringSubmatch(string(page), -1) {
		documented[row[1]] = regexp.MustCompile(`--[a-z-]+`).FindAllString(row[2], -1)
	}
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		path := cmd.CommandPath()
		assert.Contains(t, cmd.Example, path, "the examples in the help")
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
		if cmd.HasSubCommands() {
			return
		}
		var flags []string
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, "--"+flag.Name) })
		assert.Contains(t, documented, path, "the rows of docs/cli.md")
		assert.ElementsMatch(t, flags, documented[path], "the flags of %s (A) and its row in docs/cli.md (B)", path)
		delete(documented, path)
	}
	walk(rootCommand())
	assert.Empty(t, documented, "rows of commands that do not exist")
}

func TestMistakesFailAndWithJSONAreJSON(t *testing.T) {
	install(t)
	for line, says := range map[string]string{
		"agnet":                           "Did you mean this?\n\tagent",
		"agent foo":                       "choose one of new, list, repo, delete",
		"completion foo":                  "choose one of bash",
		"agent new":                       "name one agent",
		"agent new ab --role two words":   "needs quotes",
		"agent new ab --colour":           "unknown flag: --colour",
		"agent new a":                     "Use 2 to 31 letters",
		"agent new ab --profile root":     "Choose one of `developer`",
		"agent new ab --from=":            "name is empty",
		"agent new ab --from missing":     "is not a folder",
		"agent new ab --from .":           "is empty. Under Compose, check the path after -v",
		"agent new ab --repo git.test/ab": "Cloning needs the running bot",
		"agent repo ab git.test/ab":       "DisClaw is not running here",
		"agent delete nobody":             `no agent called "nobody"`,
		"agent delete .. --yes":           `no agent called ".."`,
		"ask":                             "name an agent",
		"ask scout":                       "standard input is empty",
		"ask scout hi --timeout -1s":      "cannot be negative",
		"ask scout hi":                    "not running",
		"health":                          "put `docker compose exec disclaw` before this command",
	} {
		o := run(t, strings.Fields(line)...)
		assert.Equal(t, outcome{1, "", o.stderr}, o, line)
		assert.Contains(t, o.stderr, says, line)
		o = run(t, append(strings.Fields(line), "--json")...)
		assert.Equal(t, 1, o.code, line)
		assert.NotEmpty(t, decoded[api.Error](t, o).Message, line)
	}
	assert.Empty(t, decoded[api.Agents](t, run(t, "agent", "list", "--json")).Agents)
}
