package main

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOneCtrlCThatComesTwiceLeavesTimeToClearUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signals, codes := make(chan os.Signal), make(chan int, 1)
		ctx := onInterrupt(signals, func(code int) { codes <- code })
		signals <- os.Interrupt
		signals <- os.Interrupt
		synctest.Wait()
		require.EqualError(t, context.Cause(ctx), "interrupted")
		require.Empty(t, codes)

		time.Sleep(time.Second) // on synctest's clock
		signals <- os.Interrupt
		require.Equal(t, 130, <-codes)
	})
}
