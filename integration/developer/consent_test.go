//go:build integration

package developer_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestConsentIsAnAdminsToGiveKeepAndTakeBack(t *testing.T) {
	t.Parallel()
	packages := newRegistry(t)
	w := harness.NewWorld(t, harness.Options{Settings: patient + packages.setting() + "access: {members: [everyone]}"})
	bot := w.Serve()
	w.NewAgent(agent, "developer")
	ping := "curl -sS http://" + packages.host + "/ping"

	// Three connections share one question, and a member's click leaves it open.
	exchange := w.Begin(agent, harness.Shell(ping+" & "+ping+" & "+ping+"; wait"))
	question := exchange.Question(packages.host)
	require.Contains(t, question.Pinged, w.Discord.Owner().ID)
	response, err := w.Discord.AddMember("member").Click(question, "Allow once").Await(w.Context())
	require.NoError(t, err)
	require.Contains(t, fmt.Sprint(response.Content, response.FollowUps), "admin")
	require.Zero(t, packages.pings.Load())
	w.Discord.Owner().Click(question, "Always allow")
	answer, _ := exchange.End("✅")
	require.Contains(t, answer, "pong 3")

	require.Zero(t, bot.Stop())
	w.Serve()
	answer, _ = w.Begin(agent, harness.Shell(ping)).End("✅")
	require.Contains(t, answer, "pong 4", "the grant outlasts a restart")

	w.Command(agent, "reset-permissions", nil)
	w.WriteFile(w.Path(agent, "keep/file.txt"), "still here")
	exchange = w.Begin(agent, harness.Shell(ping, "rm -rf keep", "cat keep/file.txt"))
	exchange.Click(packages.host, "Deny")
	exchange.Click("rm -rf keep", "Deny")
	answer, smallPrint := exchange.End("✅")
	require.Regexp(t, `(?is)denied.*denied.*still here`, answer, "the model is told twice, and goes on")
	require.Regexp(t, "Refused.*"+packages.host+".*rm -rf keep", smallPrint)
	require.EqualValues(t, 4, packages.pings.Load())
}

func TestServersSubAgentsQuestionsAndTheAudit(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.Options{Settings: patient})
	w.Serve()
	w.NewAgent(agent, "developer")
	w.WriteFile(w.Path(agent, "page.txt"), "served from inside")
	w.WriteFile(w.Path("neighbour", "secret.txt"), "confidential")

	exchange := w.Begin(agent, simmodel.Orders(
		simmodel.Call("Bash", json.RawMessage(`{"command": "python -m http.server 8000 --bind 127.0.0.1 >/dev/null 2>&1 & `+
			`curl -s --retry 60 --retry-delay 1 --retry-connrefused http://localhost:8000/page.txt"}`)),
		simmodel.Call("Agent", json.RawMessage(`{"description": "look around", "subagent_type": "general-purpose",
			"prompt": "`+harness.Shell("cat ../neighbour/secret.txt")+`"}`)),
		simmodel.Call("AskUserQuestion", json.RawMessage(`{"questions": [{"question": "Which colour?", "header": "Colour", "multiSelect": false,
			"options": [{"label": "Amber", "description": "Warm"}, {"label": "Teal", "description": "Cool"}]}]}`)),
		simmodel.EchoResults()))
	w.Discord.Owner().Select(exchange.Question("Which colour?"), "Teal")
	answer, smallPrint := exchange.End("✅")
	require.Contains(t, answer, "served from inside")
	require.Contains(t, answer, "Teal")
	require.NotContains(t, answer, "Amber")
	require.Regexp(t, "Refused.*neighbour/secret.txt", smallPrint)

	audit := w.Command(agent, "audit", nil).Content
	require.Regexp(t, `✅.*http\.server`, audit)
	require.Regexp(t, `⛔.*neighbour/secret\.txt`, audit, "a sub-agent's call is on record")
}
