package discord

import (
	"context"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
)

// watchConnection shows a gateway that stays down as stuck. Posts need no gateway, so the admins may still hear of it.
func (s *service) watchConnection(ctx context.Context) {
	const key, needsPersonAfter = "connection", 15 * time.Minute
	for lastSeen := time.Now(); retry.Sleep(ctx, s.offlineLimit/10); {
		if s.Connected() {
			lastSeen = time.Now()
			s.orch.ClearStuck(key)
		} else if away := time.Since(lastSeen); away >= s.offlineLimit {
			s.orch.SetStuck(key, orchestrator.Stuck{
				What: notice.Markdown("The connection to Discord"), EndsByItself: away < needsPersonAfter,
				Why: notice.Markdown("The bot hears no messages or commands. It keeps trying, and then reads the messages that it missed. " +
					"If this lasts, check https://discordstatus.com, and that the network and any proxy allow WebSockets."),
			})
		}
	}
}
