//go:build bench && linux

package bench_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const callsInTurn = 100

// A toolCall has the tool give back a file's text. The CLI allows each without a question.
type toolCall func(path string) simmodel.Reply

func TestToolCalls(t *testing.T) {
	recipe := record(t, "developer")
	t.Run("Read", func(t *testing.T) {
		measureToolCalls(t, recipe, "Read", func(path string) simmodel.Reply {
			return simmodel.Call("Read", map[string]string{"file_path": path})
		})
	})
	t.Run("Bash", func(t *testing.T) {
		measureToolCalls(t, recipe, "Bash", func(path string) simmodel.Reply {
			return simmodel.Call("Bash", map[string]string{"command": "cat " + path, "description": "Show a note"})
		})
	})
}

// measureToolCalls gives each turn a new session, so that the requests of all are of one size.
func measureToolCalls(t *testing.T, recipe recipe, tool string, call toolCall) {
	b := serve(t, noPool, call.onEveryNote(wire.Workspace))
	turns := 0
	times := compare(t, 0, max(1, rounds(t)/4), func(text string) time.Duration {
		agent := agentName(turns)
		turns++
		b.NewAgent(agent, "developer")
		writeNotes(t, b.Path(agent, ""))
		require.Equal(t, "✅", b.Outcome(b.Say(agent, text)))
		b.AwaitCount(runEnded, turns)
		b.awaitNoContainers()
		return timeForEachCall(t, b.Model)
	}, func(text string) time.Duration {
		var s *session
		s = recipe.newSession(t, func(ctx context.Context, r simmodel.Request) simmodel.Reply {
			return call.onEveryNote(s.folder)(ctx, r)
		})
		writeNotes(t, s.folder)
		require.NoError(t, askOnce(s.bare(t.Context()), text))
		return timeForEachCall(t, s.model)
	})

	ours, bare := times[0], times[1]
	added, result := ours.median()-bare.median(), ours.row(fmt.Sprintf("Each **tool call** in a turn of %d: `%s`", callsInTurn, tool))
	result.ratio = fmt.Sprintf("%s over the bare CLI, %.2f ×", milliseconds(added), ours.over(bare))
	result.must, result.aim, result.verdict = "5 ms over", "1 ms over", verdict(added <= 5*time.Millisecond, added <= time.Millisecond)
	table.add(result, bare.row("The same with no sandbox"))
}

func notePath(folder string, i int) string {
	return filepath.Join(folder, fmt.Sprintf("note%d.txt", i))
}

func noteText(i int) string { return fmt.Sprintf("This is note %d.", i) }

func writeNotes(t *testing.T, folder string) {
	for i := range callsInTurn {
		require.NoError(t, os.WriteFile(notePath(folder, i), []byte(noteText(i)+"\n"), 0o644))
	}
}

func (call toolCall) onEveryNote(folder string) simmodel.Script {
	return func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if step := r.Step(); step < callsInTurn {
			return call(notePath(folder, step))
		}
		return answerAtOnce(ctx, r)
	}
}

// timeForEachCall is the mean over the last turn, so that a cost which only some calls have counts too.
func timeForEachCall(t *testing.T, model *simmodel.Server) time.Duration {
	requests := model.Requests()
	require.Greater(t, len(requests), callsInTurn)
	first, last := requests[len(requests)-1-callsInTurn], requests[len(requests)-1]
	require.Zero(t, first.Step())
	results := last.Results()
	require.Len(t, results, callsInTurn)
	for i, result := range results {
		require.Contains(t, result.Text, noteText(i))
	}
	return last.Time.Sub(first.Time) / callsInTurn
}
