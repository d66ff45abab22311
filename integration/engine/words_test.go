//go:build integration

package engine_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestAProgressUpdateIsSaidButIsNoPartOfTheAnswer(t *testing.T) {
	t.Parallel()
	f, h := newFixture(t, nil), &host{}
	outcome := f.run(h, promptOf(simmodel.Together(simmodel.Think(""), simmodel.Think("I found it."), writeFile("a.txt")), simmodel.Say("Saved.")))
	assert.Contains(t, string(f.lastRequest().Raw), `"display":"updates"`)
	assert.Equal(t, []string{"I found it.", "I found it.\n\nSaved."}, h.texts(orchestrator.Wrote))
	assert.Equal(t, "Saved.", outcome.Text)
}

// The CLI drops a response whose tool call it cannot read, and asks the model again.
func TestAResponseThatTheCLIDropsIsTakenBack(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	f := newFixture(t, func(context.Context, simmodel.Request) simmodel.Reply {
		if requests.Add(1) > 1 {
			return simmodel.Say("Second try.")
		}
		return simmodel.Reply{Blocks: simmodel.Say("First try.").Blocks, BadCall: true}
	})
	h := &host{}
	assert.Equal(t, "Second try.", f.run(h, orchestrator.Prompt{Text: "hi"}).Text)
	assert.Equal(t, []string{"First try.", "", "Second try."}, h.texts(orchestrator.Wrote))
}

func TestAnAnswerOfOverAMegabyteArrivesWhole(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("word ", 220_000) + "end"
	f := newFixture(t, func(context.Context, simmodel.Request) simmodel.Reply {
		return simmodel.Say(long).InChunks(100_000, nil)
	})
	h := &host{}
	answer := f.run(h, orchestrator.Prompt{Text: "hi"}).Text
	wrote := h.texts(orchestrator.Wrote)
	require.NotEmpty(t, wrote)
	assert.Equal(t, []int{len(long), len(long)}, []int{len(answer), len(wrote[len(wrote)-1])})
}
