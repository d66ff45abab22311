package work

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCloseWaitsForWorkAndTakesNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errClosed := errors.New("closed")
		g := NewGroup(errClosed)
		require.NoError(t, g.Add())
		closed := make(chan bool, 1)
		go func() { g.Close(); closed <- true }()
		synctest.Wait()
		assert.Error(t, g.Context().Err())
		assert.ErrorIs(t, g.Add(), errClosed)
		assert.Empty(t, closed)
		g.Done()
		<-closed
	})
}
