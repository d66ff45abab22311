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

func TestATypedMessageAndAReplyAnswerTheAgentsQuestions(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout})
	f.Serve()
	f.NewAgent(agent, "sandboxed")
	const options = `"header": "Pick", "multiSelect": false, "options": [{"label": "This", "description": "One"}, {"label": "That", "description": "Two"}]`
	exchange := f.Begin(agent, simmodel.Steps(
		simmodel.Call("AskUserQuestion", json.RawMessage(`{"questions": [{"question": "Which database?", `+options+`}, {"question": "Which schema?", `+options+`}]}`)),
		simmodel.EchoResults()))

	exchange.Question("Which database?")
	require.Equal(t, "✅", f.Outcome(f.Say(agent, "SQLite")))
	file := simdiscord.WithFiles(simdiscord.File{Name: "tables.sql", Data: []byte("CREATE TABLE t (id);")})
	require.Equal(t, "✅", f.Outcome(f.Say(agent, "the attached one", simdiscord.ReplyTo(exchange.Question("Which schema?")), file)))
	exchange.End("✅")

	requests := f.Model.Requests()
	for _, heard := range []string{"SQLite", "the attached one", "tables.sql"} {
		require.True(t, requests[len(requests)-1].Contains(heard), heard)
	}
}
