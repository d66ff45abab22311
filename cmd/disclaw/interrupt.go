package main

import (
	"context"
	"os"
	"time"
)

// echoWindow is how long further signals count as the first. `docker compose run -T` passes one
// Ctrl-C on twice, and the second would cut off the clearing up.
const echoWindow = 500 * time.Millisecond

// onInterrupt returns a context that the first signal ends. A second one calls quit.
func onInterrupt(signals <-chan os.Signal, quit func(code int)) context.Context {
	ctx, interrupt := context.WithCancelCause(context.Background())
	go func() {
		<-signals
		first := time.Now()
		interrupt(exit{exitInterrupted, "interrupted"})
		for range signals {
			if time.Since(first) > echoWindow {
				// A container's first process cannot die of a signal, and Go would then exit with 2.
				quit(exitInterrupted)
				return
			}
		}
	}()
	return ctx
}
