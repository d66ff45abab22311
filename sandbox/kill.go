package sandbox

import (
	"context"
	"time"

	"github.com/disclaw/disclaw/images/wire"
)

const killTimeout = 300 * time.Millisecond

// kill has the guest end the command, which it confirms much sooner than Docker reports a stop.
// After false, only the runtime can say that nothing runs.
func (c *Container) kill(limit time.Duration) (confirmed bool) {
	if hider, ok := c.instance.(Hider); !ok || !hider.HidesGuest() || !c.pipe.running.Load() {
		return false
	}
	ctx, cancel := context.WithTimeout(c.pipe.ctx, limit)
	defer cancel()
	go func() {
		// A killed process runs no more code, but writes its open files out only as it exits.
		// Other programs than the command could so change a file late, and for them only Ended counts.
		if c.pipe.sendKill() && c.isAlone.Load() {
			c.pipe.markEnded()
		}
	}()
	select {
	case <-c.pipe.ended.Done():
	case <-ctx.Done():
	}
	return c.pipe.ended.Err() != nil
}

// sendKill blocks until the guest answers or the pipe closes.
func (p *pipe) sendKill() (sent bool) {
	stream, err := wire.Open(p.session, wire.KillStream)
	if err != nil {
		return false
	}
	defer stream.Close()
	return wire.Receive(stream, &sent) == nil && sent
}
