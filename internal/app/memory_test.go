package app

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestMemoryIsReturnedOnceAfterWorkAndNeverDuringIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var allocated, frees atomic.Uint64
		go whenQuiet(t.Context(), allocated.Load, func() { frees.Add(1) })
		for burst := range uint64(2) {
			for range 60 {
				allocated.Add(1 << 20)
				time.Sleep(time.Second)
			}
			require.Equal(t, burst, frees.Load())
			time.Sleep(time.Minute)
			require.Equal(t, burst+1, frees.Load())
		}
	})
}
