//go:build integration

package developer_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const (
	shopRequest = "Store the greeting in the database"
	shopPlan    = "Install greeting, use it in app.js, and test against PostgreSQL."
	shopApp     = "/workspace/shop/app.js"
)

var shop = files{
	"AGENTS.md":                     "Every change needs a test.",
	".claude/CLAUDE.md":             "Commit on a branch.",
	".claude/rules/sql.md":          "Write SQL in lower case.",
	".claude/skills/seed/SKILL.md":  "---\nname: seed\ndescription: Fills the shop's database\n---\nRun psql.",
	".claude/agents/bookkeeper.md":  "---\nname: bookkeeper\ndescription: Checks the shop's sums\n---\nAdd up.",
	".claude/commands/stocktake.md": "---\ndescription: Counts the shop's stock\n---\nCount.",
	".gitignore":                    "node_modules\n",
	"package.json":                  `{"name": "shop", "scripts": {"test": "node --test --test-reporter=tap"}}`,
	"app.js":                        `exports.greeting = "TODO"`,
	"app.test.js": `const psql = sql => require("node:child_process").execFileSync("psql", ["-h", "localhost", "-Atqc", sql, "postgres"]).toString()
		require("node:test")("stores the greeting", () => {
			psql("create table greetings as select '" + require("./app").greeting + "' as text")
			require("node:assert").equal(psql("table greetings"), "hello\n")
		})`,
}

// shopModel plans the change, and carries it out once that is approved.
func shopModel(ctx context.Context, r simmodel.Request) simmodel.Reply {
	type input = map[string]string
	bash := func(command string) simmodel.Reply { return simmodel.Call("Bash", input{"command": command}) }
	read := simmodel.Call("Read", harness.File{Path: shopApp})
	var steps []simmodel.Reply
	switch {
	case strings.Contains(r.Said(), shopRequest):
		planFile := regexp.MustCompile(`/workspace/\.disclaw/[\w./-]+/plans/[\w-]+\.md`).FindString(string(r.Raw))
		steps = []simmodel.Reply{
			read, bash("git log --oneline"), simmodel.Call("Write", harness.File{Path: planFile, Content: shopPlan}),
			simmodel.Call("ExitPlanMode", input{}), simmodel.Say("That is my plan."),
		}
	case strings.Contains(r.Said(), "I approve your plan"):
		steps = []simmodel.Reply{
			bash("git switch -c greeting && rm -rf node_modules && npm install greeting"),
			read, simmodel.Call("Edit", input{"file_path": shopApp, "old_string": `"TODO"`, "new_string": `require("greeting")`}),
			bash("initdb --auth trust --no-sync /tmp/db >/dev/null && pg_ctl -s -D /tmp/db -l /tmp/db.log start"),
			bash("npm test"), bash("pg_ctl -s -D /tmp/db stop && rm -rf /tmp/db"),
			bash(`git add -A && git commit -qm "Store the greeting"`), simmodel.EchoResults(),
		}
	default:
		return simmodel.FollowSteps(ctx, r)
	}
	return steps[min(r.Step(), len(steps)-1)]
}

func TestAPlannedChangeIsBuiltAfterOneQuestionAndPushedAfterAnother(t *testing.T) {
	t.Parallel()
	host, packages := harness.NewGitHost(t), newRegistry(t)
	repository := host.Add("shop", shop)
	host.Commit("shop", "Name the registry", files{".npmrc": "registry=http://" + packages.host + "/npm/\n"})
	f := harness.NewFixture(t, harness.Options{Script: shopModel, Settings: "claude_timeout_seconds: 600\nwarm_containers: 1\n" + packages.setting() +
		fmt.Sprintf("routes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL)})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	f.Serve()
	questions := func() []simdiscord.Message {
		return slices.DeleteFunc(f.Discord.BotMessages(agent), func(post simdiscord.Message) bool { return !strings.Contains(post.Content, "needs consent for") })
	}
	shown := func() string { return strings.Join(f.Texts(agent), "\n") }
	// awaitButton fails at a question that the test does not expect, which would wait for ten minutes.
	awaitButton := func(label string, questionsSoFar int) (found simdiscord.Message) {
		f.Await(label, func() bool {
			require.LessOrEqual(t, len(questions()), questionsSoFar, "one question too many")
			require.NotContains(t, shown(), "❌")
			return slices.ContainsFunc(f.Discord.BotMessages(agent), func(post simdiscord.Message) bool {
				found = post
				return slices.ContainsFunc(post.Buttons, func(button simdiscord.Component) bool { return button.Label == label })
			})
		})
		return found
	}

	require.Contains(t, f.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "repo": repository}).Content, "is ready")
	f.Command(agent, "plan", simdiscord.Args{"text": shopRequest})
	plan := awaitButton("Approve", 0)
	require.Contains(t, shown(), shopPlan)
	require.Equal(t, shop["app.js"], f.ReadFile(agent, "shop/app.js"))
	opening, err := f.Model.Await(f.Context(), func(r simmodel.Request) bool { return r.Contains(shopRequest) })
	require.NoError(t, err)
	for _, own := range []string{
		shop["AGENTS.md"], shop[".claude/CLAUDE.md"], shop[".claude/rules/sql.md"], "Fills the shop's database", "Checks the shop's sums", "Counts the shop's stock",
	} {
		require.True(t, opening.Contains(own), "the first request lacks %q", own)
	}

	f.Discord.Owner().Click(plan, "Approve")
	question := awaitButton("Always allow", 1)
	require.Contains(t, question.Content, packages.host)
	f.Discord.Owner().Click(question, "Always allow")
	awaitButton("Undo", 1)
	require.Contains(t, shown(), "# pass 1")
	require.NotContains(t, shown(), "Refused")
	require.EqualValues(t, 1, packages.downloads.Load())

	push := f.Begin(agent, harness.Shell("git push -u origin greeting"))
	question = push.Question("Store the greeting")
	require.Empty(t, host.Git("shop", "branch", "--list", "greeting"), "nothing is pushed before the click")
	f.Discord.Owner().Click(question, "Allow once")
	push.End("✅")
	require.Len(t, questions(), 2)
	require.Equal(t, "Store the greeting, by coder (asked by owner)", host.Git("shop", "log", "-1", "--format=%s, by %an", "greeting"))
	require.Equal(t, "app.js\npackage-lock.json\npackage.json", host.Git("shop", "diff", "--name-only", "main", "greeting"))
}
