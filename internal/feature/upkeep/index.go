package upkeep

import (
	"context"
	"time"

	"github.com/disclaw/disclaw/internal/retry"
)

// indexInterval can be long, since a search first indexes what is left.
const indexInterval = 10 * time.Minute

// indexMessages keeps the index for search nearly up to date, and builds it after an upgrade.
func (s *Service) indexMessages(ctx context.Context) {
	for pause := time.Minute; retry.Sleep(ctx, pause); { // not at once: messages may be waiting
		began := time.Now()
		waiting, err := s.opts.Store.IndexMessages(ctx)
		if pause = indexInterval; err == nil && waiting > 0 {
			pause = pauseFactor * time.Since(began)
		} else if err != nil && ctx.Err() == nil {
			s.opts.Log.Warn("cannot index messages for search", "error", err)
		}
	}
}
