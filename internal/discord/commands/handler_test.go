package commands

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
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
