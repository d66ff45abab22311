package sandbox

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/images/wire"
)

const answerTimeout = 2 * time.Second

// LimitsHit says which limits a container has run into since it started.
type LimitsHit struct {
	Memory    bool // a process was killed at the memory limit
	Processes bool // a process or thread could not be started
}

// LimitsHit asks the guest, and waits two seconds at most. Without an answer, as after the
// container's end, it returns what is known already. An agent can sway the answer, so it is fit
// for telling people and not for policy.
func (c *Container) LimitsHit(ctx context.Context) LimitsHit {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	answered := make(chan struct{})
	select {
	case c.pipe.questions <- answered:
		select {
		case <-answered:
		case <-ctx.Done():
		}
	case <-c.done:
	case <-ctx.Done():
	}
	return LimitsHit{Memory: c.pipe.hit.memory.Load(), Processes: c.pipe.hit.processes.Load()}
}

// hits gathers every report of a limit.
type hits struct{ memory, processes atomic.Bool }

func (h *hits) add(report wire.LimitsHit) {
	h.memory.CompareAndSwap(false, report.Memory)
	h.processes.CompareAndSwap(false, report.Processes)
}

// ask puts questions to the guest one at a time, so a guest that stalls holds up no caller.
func (p *pipe) ask() {
	for {
		select {
		case <-p.ctx.Done():
			return
		case answered := <-p.questions:
			if stream, err := p.session.OpenStream(); err == nil {
				var report wire.LimitsHit
				if wire.Receive(stream, &report) == nil {
					p.hit.add(report)
				}
				_ = stream.Close()
			}
			close(answered)
		}
	}
}
