package commands

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestASlowJobIsDeferredWellWithinDiscordsThreeSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, began := &job{done: make(chan struct{})}, time.Now()
		require.False(t, j.isQuick())
		require.Less(t, time.Since(began), 2*time.Second)
		close(j.done)
		require.True(t, j.isQuick())
	})
}

func TestASlowSearchForSuggestionsEndsWellWithinDiscordsThreeSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := option[string]{name: "path", suggest: func(ctx context.Context, _ call) ([]client.Choice, error) {
			<-ctx.Done()
			return []client.Choice{{Name: "found in time"}}, ctx.Err()
		}}
		typing, began := call{Handler: new(Handler), from: orchestrator.Operator(), arguments: []client.Argument{{Name: slow.name, Focused: true}}}, time.Now()
		require.Len(t, typing.suggestions(t.Context(), command{options: []parameter{slow}}, typing), 1)
		require.Less(t, time.Since(began), 2*time.Second)
	})
}
