package discord

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
)

type fakeMemory map[string]string

func (fakeMemory) SetStuck(string, orchestrator.Stuck)                  {}
func (fakeMemory) ClearStuck(string)                                    {}
func (n fakeMemory) Fact(_ context.Context, key string) (string, error) { return n[key], nil }
func (n fakeMemory) SetFact(_ context.Context, key, value string) error {
	n[key] = value
	return nil
}

func TestCrashLoopKeepsToDiscordsLimitsOnSessions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory, began, remaining := fakeMemory{}, time.Now(), 1000
		var last time.Time
		start := func(life time.Duration) bool {
			ctx, kill := context.WithTimeout(t.Context(), life)
			defer kill()
			limit := discordgo.SessionInformation{Total: 1000, Remaining: remaining, MaxConcurrency: 1, ResetAfter: int((24*time.Hour - time.Since(began)).Milliseconds())}
			if (&identifyPacer{core: memory, log: slog.New(slog.DiscardHandler)}).wait(ctx, limit) != nil {
				return false
			}
			require.Greater(t, time.Since(last), 5*time.Second)
			last, remaining = time.Now(), remaining-1
			return true
		}
		memory[identifyKey] = time.Now().AddDate(1, 0, 0).Format(time.RFC3339) // the clock was set back
		for range 500 {
			require.True(t, start(6*time.Second), "a restart waits only for the 5 seconds")
		}
		for time.Since(began) < 24*time.Hour-time.Minute {
			start(7 * time.Second)
			require.Less(t, time.Since(last), 4*time.Minute)
		}
		require.InDelta(t, spareIdentifies, remaining, 1)
		remaining = spareIdentifies
		require.False(t, start(30*time.Second), "the spare ones stay unused")
	})
}

func TestARestartIsNotRefusedForIdentifyingTooSoon(t *testing.T) {
	w := newFixture(t, simdiscord.Options{RateLimits: true})
	first := w.start()
	w.awaitLog("connected to Discord")
	// Discord counts from the arrival of the first one, which on a busy machine is long after the bot's record of it.
	stored, err := w.db.Fact(t.Context(), identifyKey)
	require.NoError(t, err)
	recorded, err := time.Parse(time.RFC3339Nano, stored)
	require.NoError(t, err)
	w.Advance(time.Since(recorded))
	first.stop()
	w.start()
	w.awaitLog("connected to Discord")
	require.Equal(t, 2, w.Identifies())
}

func TestFatalCodeEndsTheBotAndFewSessionsLeftMakeItWait(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	w.InsteadOfReady(simdiscord.CloseWith(4014))
	first := w.start()
	require.ErrorIs(t, <-first.ended, errIntentOff)
	first.stop()

	w.UseIdentifies(599)
	w.start()
	w.awaitLog("connected very often")
	require.Contains(t, w.core.AllStuck()[0].Why.Error(), "connected 600 times today")
	require.Equal(t, 600, w.Identifies())
}

func TestHealthIsDownUntilTheSessionIsResumed(t *testing.T) {
	w := running(t)
	require.True(t, w.bot.Connected())
	w.InsteadOfReady(simdiscord.Reconnect)
	end := w.Outage()
	w.awaitLog("no connection to Discord")
	require.False(t, w.bot.Connected())
	end()
	w.awaitLog("resumed=true")
	require.True(t, w.bot.Connected())
	require.Equal(t, 1, w.Identifies())
}
