//go:build slow

package developer_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// A project is a repository that needs the package "greeting". REGISTRY stands for the registry's host.
type project struct {
	name  string
	files files
	// install adds the package and changes the file named by record. reinstall starts from the cache.
	install, record, reinstall string
	test, passed               string
}

var projects = []project{{
	name: "node",
	files: files{
		".gitignore":   "node_modules\n",
		".npmrc":       "registry=http://REGISTRY/npm/\n",
		"package.json": `{"name": "app", "scripts": {"test": "node --test --test-reporter=tap"}}`,
		"app.test.js":  `require("node:test")("greets", () => require("node:assert").equal(require("greeting"), "hello"))`,
	},
	install: "npm install greeting", record: "package.json", reinstall: "npm ci",
	test: "npm test", passed: "# pass 1",
}, {
	name: "python",
	files: files{
		".gitignore":  ".venv\n__pycache__\n",
		"index.txt":   "--index-url http://REGISTRY/simple/\n--trusted-host REGISTRY\n",
		"test_app.py": "import greeting, unittest\nclass App(unittest.TestCase):\n  def test_greets(self): self.assertEqual(greeting.TEXT, 'hello')\n",
	},
	install: "python -m venv .venv && .venv/bin/pip install -r index.txt greeting && echo greeting > requirements.txt", record: "requirements.txt",
	reinstall: ".venv/bin/pip install --force-reinstall -r index.txt -r requirements.txt",
	test:      ".venv/bin/python -m unittest -v", passed: "test_greets) ... ok",
}, {
	name: "go",
	files: files{
		"go.mod": "module example.test/app\n\ngo 1.26\n",
		"app_test.go": `package app
			import ("testing"; "example.test/greeting")
			func TestGreets(t *testing.T) { if greeting.Text != "hello" { t.Fail() } }`,
	},
	install: "go env -w GOPROXY=http://REGISTRY/go GOSUMDB=off && go get -modcacherw example.test/greeting", record: "go.mod",
	reinstall: "go mod download",
	// The standard library has to be compiled first, which is quicker without optimisation.
	test: "go test -v -vet=off -gcflags='all=-N -l -dwarf=false'", passed: "--- PASS: TestGreets",
}}

func TestCloneInstallTestAndPush(t *testing.T) {
	t.Parallel()
	for _, p := range projects {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			p.work(t)
		})
	}
}

func (p project) work(t *testing.T) {
	const houseRule = "Greet before anything else."
	host, packages := harness.NewGitHost(t), newRegistry(t)
	fill := strings.NewReplacer("REGISTRY", packages.host).Replace
	content := files{"CLAUDE.md": houseRule}
	for path, text := range p.files {
		content[path] = fill(text)
	}
	repo := host.Add("app", content)
	host.Add("payroll", files{"salaries.txt": "confidential"})

	f := harness.NewFixture(t, harness.Options{Settings: longTimeout + packages.setting() +
		fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	f.Serve()
	require.Contains(t, f.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "repo": repo}).Content, "<#")

	first := f.Begin(agent, harness.Shell("cd /workspace/app && "+fill(p.install), p.test, `git add -A && git commit -qm "Add greeting"`, "git push"))
	first.Click(packages.host, "Always allow")
	push := first.Question("team/app")
	require.Equal(t, "Begin", host.Git("app", "log", "--format=%s"), "nothing is pushed before the click")
	requireNowhere(t, f, host.Token)
	f.Discord.Owner().Click(push, "Allow once")
	answer, smallPrint := first.End("✅")
	require.Contains(t, answer, p.passed)
	require.NotContains(t, smallPrint, "Refused")
	require.EqualValues(t, 1, packages.downloads.Load())
	require.Regexp(t, `^Add greeting by .*`+agent+`.* <\S+@\S+>$`, host.Git("app", "log", "-1", "--format=%s by %an <%ae>"), answer)
	require.Contains(t, host.Git("app", "show", "main:"+p.record), "greeting")
	opening, err := f.Model.Await(f.Context(), func(r simmodel.Request) bool { return r.Contains("(steps ") })
	require.NoError(t, err)
	require.True(t, opening.Contains(houseRule), "the model has the repository's CLAUDE.md from its first turn")

	answer, smallPrint = f.Begin(agent, harness.Shell("cd /workspace/app && "+p.reinstall+" && "+p.test,
		"git clone $(git ls-remote --get-url | sed s/app/payroll/) /workspace/payroll")).End("✅")
	require.Contains(t, answer, p.passed)
	require.EqualValues(t, 1, packages.downloads.Load(), "the next message downloads nothing again")
	require.Contains(t, answer, "has not been given that repository")
	require.NotContains(t, host.Requested(), "payroll")
	require.NoDirExists(t, f.Path(agent, "payroll"))
	require.Regexp(t, "Refused.*payroll", smallPrint)
}

// requireNowhere searches the agent's running container and its workspace for a secret.
func requireNowhere(t *testing.T, f *harness.Fixture, secret string) {
	t.Helper()
	running := f.Running(agent)
	require.Len(t, running, 1)
	inside := f.Exec(running[0], "sh", "-c",
		"cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /etc/gitconfig 2>&1; find /tmp /run -type f -exec cat {} + 2>&1; true")
	require.Contains(t, inside, "DISCLAW_AGENT_NAME="+agent, "the CLI's environment was read")
	require.False(t, strings.Contains(inside+f.Inspect(running[0]), secret), "the container holds the secret")

	require.NoError(t, filepath.WalkDir(f.Path(agent, ""), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			require.False(t, strings.Contains(string(data), secret), "%s holds the secret", path)
		}
		if os.IsNotExist(err) {
			return nil // a passing file of the CLI's
		}
		return err
	}))
}
