//go:build integration

package developer_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestConsentIsAnAdminsToGiveKeepAndTakeBack(t *testing.T) {
	t.Parallel()
	packages := newRegistry(t)
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout + packages.setting() + "access: {members: [everyone]}"})
	bot := f.Serve()
	f.NewAgent(agent, "developer")
	ping := "curl -sS http://" + packages.host + "/ping"

	// Three connections share one question, and a member's click leaves it open.
	exchange := f.Begin(agent, harness.Shell(ping+" & "+ping+" & "+ping+"; wait"))
	question := exchange.Question(packages.host)
	require.Contains(t, question.Pinged, f.Discord.Owner().ID)
	click := f.Discord.AddMember("member").Click(question, "Allow once")
	var refusal simdiscord.Message
	f.Await("the refusal", func() bool { // A slow one comes as a follow-up.
		response := click.Response()
		if refusal = response.Message; len(response.FollowUps) > 0 {
			refusal = response.FollowUps[0]
		}
		return refusal.Ephemeral
	})
	require.Contains(t, refusal.Content, "admin")
	require.Zero(t, packages.pings.Load())
	f.Discord.Owner().Click(question, "Always allow")
	answer, _ := exchange.End("✅")
	require.Contains(t, answer, "pong 3")

	require.Zero(t, bot.Stop())
	f.Serve()
	answer, _ = f.Begin(agent, harness.Shell(ping)).End("✅")
	require.Contains(t, answer, "pong 4", "the grant outlasts a restart")

	f.Command(agent, "reset-permissions", nil)
	f.WriteFile(f.Path(agent, ".gitignore"), "keep")
	f.WriteFile(f.Path(agent, "keep/file.txt"), "still here")
	exchange = f.Begin(agent, harness.Shell(ping, "rm -rf keep", "cat keep/file.txt"))
	exchange.Click(packages.host, "Deny")
	exchange.Click("rm -rf keep", "Deny")
	answer, smallPrint := exchange.End("✅")
	require.Regexp(t, `(?is)denied.*denied.*still here`, answer, "the model is told twice, and goes on")
	require.Regexp(t, "Refused.*"+packages.host+".*rm -rf keep", smallPrint)
	require.EqualValues(t, 4, packages.pings.Load())
}

func TestServersSubAgentsQuestionsAndTheAudit(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout})
	f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, "page.txt"), "served from inside")
	f.WriteFile(f.Path("neighbour", "secret.txt"), "confidential")

	exchange := f.Begin(agent, simmodel.Steps(
		simmodel.Call("Bash", json.RawMessage(`{"command": "python -m http.server 8000 --bind 127.0.0.1 >/dev/null 2>&1 & `+
			`curl -s --retry 60 --retry-delay 1 --retry-connrefused http://localhost:8000/page.txt"}`)),
		simmodel.Call("Agent", json.RawMessage(`{"description": "look around", "subagent_type": "general-purpose",
			"prompt": "`+harness.Shell("cat ../neighbour/secret.txt")+`"}`)),
		simmodel.Call("AskUserQuestion", json.RawMessage(`{"questions": [{"question": "Which colour?", "header": "Colour", "multiSelect": false,
			"options": [{"label": "Amber", "description": "Warm"}, {"label": "Teal", "description": "Cool"}]}]}`)),
		simmodel.EchoResults()))
	f.Discord.Owner().Select(exchange.Question("Which colour?"), "Teal")
	answer, smallPrint := exchange.End("✅")
	require.Contains(t, answer, "served from inside")
	require.Contains(t, answer, "Teal")
	require.NotContains(t, answer, "Amber")
	require.Regexp(t, "Refused.*neighbour/secret.txt", smallPrint)

	audit := f.Command(agent, "audit", nil).Content
	require.Regexp(t, `✅.*http\.server`, audit)
	require.Regexp(t, `⛔.*neighbour/secret\.txt`, audit, "a sub-agent's call is on record")
}
