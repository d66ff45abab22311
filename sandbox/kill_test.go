package sandbox

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
)

type hidingInstance struct {
	Instance
	hides bool
}

func (i hidingInstance) HidesGuest() bool { return i.hides }

func TestWhenTheGuestsWordEndsTheWaitForTheRuntime(t *testing.T) {
	for name, c := range map[string]struct {
		instance            Instance
		alone, kills, reaps bool
		want                bool
	}{
		"reaped":                        {instance: hidingInstance{hides: true}, kills: true, reaps: true, want: true},
		"only killed":                   {instance: hidingInstance{hides: true}, kills: true},
		"only killed, and alone":        {instance: hidingInstance{hides: true}, alone: true, kills: true, want: true},
		"the kill failed":               {instance: hidingInstance{hides: true}, alone: true},
		"the command can open the pipe": {instance: hidingInstance{}, kills: true, reaps: true},
		"a pod":                         {kills: true, reaps: true},
	} {
		t.Run(name, func(t *testing.T) {
			p, stdin, stdout := connected(t)
			guest, err := wire.Guest(stdin, stdout, func() {})
			require.NoError(t, err)
			control, err := guest.Accept()
			require.NoError(t, err)
			_, err = guest.Accept()
			require.NoError(t, err)
			require.NoError(t, wire.Send(control, wire.Launched{}))
			require.NoError(t, p.launch(wire.Launch{}, slog.Default()))
			go func() { _, _ = p.awaitExit() }()
			go func() {
				stream, err := guest.Accept()
				if err == nil && wire.Expect(stream, wire.KillStream) == nil && wire.Send(stream, c.kills) == nil && c.reaps {
					_ = wire.Send(control, wire.Ended{})
				}
			}()
			limit := killTimeout
			if c.want { // so that a slow machine cannot fail the test
				limit *= 100
			}
			container := &Container{instance: c.instance, pipe: p}
			container.isAlone.Store(c.alone)
			assert.Equal(t, c.want, container.kill(limit))
			p.close()
			assert.Equal(t, c.want, container.kill(limit), "the answer stays")
		})
	}
}
