package discord

import (
	"context"
	"log/slog"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	// identifyWindow is Discord's 5 seconds, plus some for a socket that is slow to open.
	identifyWindow = 5500 * time.Millisecond
	// spareIdentifies of the day's sessions are left unused: Discord resets the token of a bot that uses them all.
	spareIdentifies = 20
	identifyKey     = "discord/identifies"
)

// An identifyPacer spaces new gateway sessions as Discord asks, also across restarts.
type identifyPacer struct {
	core interface {
		orchestrator.Memory
		SetStuck(key string, s orchestrator.Stuck)
		ClearStuck(key string)
	}
	log  *slog.Logger
	last time.Time
}

// wait returns when a new session may begin. Once half of the day's sessions are used, the rest are spread over
// what is left of the day. It ignores a database failure, since a bot that is offline could not report it.
func (p *identifyPacer) wait(ctx context.Context, limit discordgo.SessionInformation) error {
	if p.last.IsZero() {
		stored, err := p.core.Fact(ctx, identifyKey)
		if err != nil {
			p.log.Warn("cannot recall when the bot last connected", "error", err)
		}
		p.last, _ = time.Parse(time.RFC3339Nano, stored) // no record means long ago
	}
	elapsed := max(time.Since(p.last), 0) // the clock may have been set back
	wait := identifyWindow/time.Duration(max(limit.MaxConcurrency, 1)) - elapsed
	if limit.Remaining < limit.Total/2 {
		share := time.Duration(limit.ResetAfter) * time.Millisecond
		if usable := limit.Remaining - spareIdentifies; usable > 0 {
			share = share/time.Duration(usable) - elapsed
		}
		wait = max(wait, share)
	}
	if wait > identifyWindow {
		p.core.SetStuck("sessions", orchestrator.Stuck{What: notice.Markdown("Connecting to Discord"), Why: notice.New(
			"The bot has connected %d times today, and Discord resets its token at %d. The next try is at %s. "+
				"Find out from the log why DisClaw restarts or reconnects so often, and whether another program uses its token.",
			limit.Total-limit.Remaining, limit.Total, notice.At(time.Now().Add(wait)))})
		defer p.core.ClearStuck("sessions")
		p.log.Warn("the bot has connected very often; waiting, so that Discord does not reset its token", "wait", wait.Round(time.Second))
	}
	if !retry.Sleep(ctx, wait) {
		return ctx.Err()
	}
	p.last = time.Now()
	if err := p.core.SetFact(ctx, identifyKey, p.last.UTC().Format(time.RFC3339Nano)); err != nil {
		p.log.Warn("cannot record when the bot connected", "error", err)
	}
	return ctx.Err()
}
