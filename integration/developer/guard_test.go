//go:build integration

package developer_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestOnlyTheLossOfAnOnlyCopyAsks(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout})
	f.Serve()
	f.NewAgent(agent, "developer")
	f.Ask(agent, harness.Shell("mkdir -p app/dist app/old && cd app && git init -q && printf 'dist\\n.env\\n' >.gitignore && git add -A && "+
		"git commit -qm first && echo built >dist/a.js && echo notes >old/notes.txt && echo A=1 >.env"))

	exchange := f.Begin(agent, harness.Shell("cd /workspace/app && rm -rf dist old && cat /etc/os-release", "cargo test", "cargo publish",
		"cd /workspace/app && git clean -fdx"))
	exchange.Click("cannot bring back: `app/.env`", "Deny")
	answer, _ := exchange.End("✅")
	require.Contains(t, answer, "Debian")
	require.Contains(t, answer, "Nothing was run. Not installed: `cargo`")
	require.NoDirExists(t, f.Path(agent, "app/old"))
	require.FileExists(t, f.Path(agent, "app/.env"))
	require.True(t, slices.ContainsFunc(f.Model.Requests(), func(r simmodel.Request) bool {
		return r.Contains("Not installed: `cargo`") && !r.Contains("Nothing was run")
	}), "the CLI passes on the advice that comes with an allowed call")
}

func TestAFileInTempIsSent(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout})
	f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, ".env"), "A=1")
	steps := []simmodel.Reply{simmodel.Call("Bash", map[string]string{
		"command": "cd /tmp; printf picture >shot.png; ln -s /workspace/.env link; mkfifo pipe; echo A=1 >a.env; truncate -s 11M big",
	})}
	for _, name := range []string{"shot.png", "link", "pipe", "a.env", "big", "none"} {
		steps = append(steps, simmodel.Call("mcp__disclaw__send_file", map[string]string{"path": "/tmp/" + name}))
	}
	answer, _ := f.Begin(agent, simmodel.Steps(append(steps, simmodel.EchoResults())...)).End("✅")
	require.Regexp(t, `(?s)Sent as shot.png.*ordinary file.*ordinary file.*may hold secrets.*larger than 10 MB.*no such file`, answer)
	var sent []simdiscord.File
	for _, post := range f.Discord.BotMessages(agent) {
		sent = append(sent, post.Files...)
	}
	require.Len(t, sent, 1)
	require.Equal(t, "shot.png: picture", sent[0].Name+": "+string(sent[0].Data))
}
