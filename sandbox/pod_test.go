package sandbox

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
)

func TestOnlySilenceBreaksAWatchedPipe(t *testing.T) {
	p, stdin, stdout := connected(t)
	_, err := wire.Guest(stdin, stdout, func() {})
	require.NoError(t, err)
	heartbeats := make(chan time.Time)
	go p.watch(heartbeats)
	for range 3 * maxMissedHeartbeats {
		heartbeats <- time.Time{}
		_, err := p.session.Ping()
		require.NoError(t, err)
	}
	close(heartbeats)
	_, err = p.awaitExit()
	require.ErrorIs(t, err, ErrSilent)
}

func TestAPodsAnswerNamesTheCauseAndTheFix(t *testing.T) {
	launch := func(answer wire.Launched) (*Container, error) {
		p, stdin, stdout := connected(t)
		guest, err := wire.Guest(stdin, stdout, func() {})
		require.NoError(t, err)
		control, err := guest.Accept()
		require.NoError(t, err)
		require.NoError(t, wire.Send(control, answer))
		return &Container{pipe: p}, p.launch(wire.Launch{}, slog.Default())
	}
	for refusal, fix := range map[wire.Refusal]string{
		wire.InterfaceUp:  "network_lock: policy",
		wire.ProbeReached: "enforces NetworkPolicy",
		wire.NotProbed:    "both families",
	} {
		_, err := launch(wire.Launched{Refusal: refusal, Detail: "the cause"})
		require.ErrorIs(t, err, ErrNetworkOpen)
		require.Regexp(t, fix+".*the cause", err.Error())
	}
	_, err := launch(wire.Launched{Refusal: wire.NoLock})
	require.ErrorIs(t, err, ErrNoLock)

	c, err := launch(wire.Launched{MissingLocks: []wire.Lock{wire.SignalsLock, "any text"}})
	require.NoError(t, err)
	require.Len(t, c.MissingLocks(), 1)
	require.Contains(t, c.MissingLocks()[0], "Linux 6.12")
}
