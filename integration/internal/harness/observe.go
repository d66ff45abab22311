package harness

import (
	"context"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
)

// PID is the program's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Goroutines ends the program with a dump of its goroutines, and counts them.
func (p *Process) Goroutines() int {
	p.signal(syscall.SIGQUIT)
	return p.Times("\ngoroutine ") - p.Times("\ngoroutine 0 ") // 0 stands for a thread's own stack
}

// Times counts how often the program has written text.
func (p *Process) Times(text string) int { return strings.Count(p.Output(), text) }

// AwaitTimes waits until the program has written text at least n times.
func (p *Process) AwaitTimes(text string, n int) {
	p.world.T.Helper()
	ctx, cancel := context.WithCancel(p.world.Context())
	defer cancel()
	defer context.AfterFunc(p.ended, cancel)()
	for {
		p.mu.Lock()
		written := p.written
		p.mu.Unlock()
		over := ctx.Err() != nil
		if times := p.Times(text); over || times >= n {
			require.GreaterOrEqual(p.world.T, times, n, "how often the program wrote %q", text)
			return
		}
		select {
		case <-written:
		case <-ctx.Done():
		}
	}
}
