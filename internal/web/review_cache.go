package web

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/diff"
)

// Each kept review has at most diff.MaxSetBytes of hunks.
const maxKeptReviews, keepReviewsFor = 3, 5 * time.Minute

// changes are a loaded review.
type changes struct {
	diff.Set
	git     []string
	agentID int64
}

// A reviewCache keeps the latest reviews while they are read, since a task's takes a container to make.
type reviewCache struct {
	// loading makes an agent's requests wait for the review that one of them loads.
	loading keyLocks

	mu     sync.Mutex
	kept   []changes
	expiry *time.Timer
}

// get returns this version if it is kept, and otherwise the present one.
func (c *reviewCache) get(ctx context.Context, source reviewSource, version string) (changes, error) {
	if found, ok := c.find(source.agentID, version); ok {
		return found, nil
	}
	defer c.loading.lock(source.head.Agent)()
	if found, ok := c.find(source.agentID, version); ok {
		return found, nil
	}
	loaded, err := source.load(ctx)
	if err != nil {
		return changes{}, err
	}
	if loaded.agentID = source.agentID; len(loaded.Files) > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.keep(loaded)
	}
	return loaded, nil
}

func (c *reviewCache) find(agentID int64, version string) (changes, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, kept := range c.kept {
		if kept.agentID == agentID && kept.Version == version {
			c.keep(kept)
			return kept, true
		}
	}
	return changes{}, false
}

// keep puts a review first. The caller holds mu.
func (c *reviewCache) keep(newest changes) {
	others := slices.DeleteFunc(c.kept, func(kept changes) bool { return kept.agentID == newest.agentID && kept.Version == newest.Version })
	c.kept = append([]changes{newest}, others[:min(len(others), maxKeptReviews-1)]...)
	if c.expiry != nil {
		c.expiry.Stop()
	}
	c.expiry = time.AfterFunc(keepReviewsFor, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.kept = nil
	})
}
