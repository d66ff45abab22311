package store

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestATurnIsStoredByItsChangesAndErasedWithItsMessage(t *testing.T) {
	ctx, s, random := t.Context(), open(t, newPath(t)), rand.New(rand.NewPCG(1, 2))
	agent := Agent{Name: "scout", State: AgentReady}
	require.NoError(t, s.AddAgent(ctx, &agent))
	require.NoError(t, s.AddMessage(ctx, &Message{SourceID: "1", AgentID: agent.ID, State: Queued}, Reply{}, nil))
	message, _, err := s.Claim(ctx, time.Now(), nil)
	require.NoError(t, err)

	var turn Turn
	for range 60 {
		next := Turn{Said: turn.Said, Steps: slices.Clone(turn.Steps)}
		if random.IntN(4) == 0 {
			next = Turn{strings.ToValidUTF8(next.Said[:random.IntN(len(next.Said)+1)], ""), next.Steps[:len(next.Steps)/2]}
		}
		next.Said += strings.Repeat("é'?", random.IntN(2000))
		next.Steps = append(next.Steps, Step{Kind: UsedTool, At: len(next.Said), Summary: "Bash: ls"})
		before, err := s.Revision(ctx)
		require.NoError(t, err)
		require.NoError(t, s.ShowProgress(ctx, message, TurnChange{From: turn, To: next}, Reply{}))
		after, err := s.Revision(ctx)
		require.NoError(t, err)
		if strings.HasPrefix(next.Said, turn.Said) && len(next.Steps) > len(turn.Steps) {
			require.LessOrEqual(t, after-before, int64(5), "rows written")
		}
		turn, err = s.TurnOf(ctx, message.ID)
		require.NoError(t, err)
		require.Equal(t, next, turn)
	}

	require.NoError(t, s.EraseAgent(ctx, agent))
	require.Empty(t, column(t, s.db, "SELECT at FROM turn_words UNION ALL SELECT at FROM turn_steps"))
}

func TestAnUpgradeKeepsTheDraftsOfARunThatWasKilled(t *testing.T) {
	path := filepath.Join(t.TempDir(), "disclaw.db")
	load(t, "testdata/schema-0011.sql", path)
	released, err := connectWith(path, "")
	require.NoError(t, err)
	_, err = released.ExecContext(t.Context(), "UPDATE messages SET state = 'running' WHERE source_id = '201'")
	require.NoError(t, err)
	require.NoError(t, released.Close())

	turn, err := open(t, path).TurnOf(t.Context(), 1)
	require.NoError(t, err)
	require.Equal(t, "An answer.", turn.Said)
}
