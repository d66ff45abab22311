// Package clock has the one way of waiting that ends with a context.
package clock

import (
	"context"
	"time"
)

// Sleep reports whether all of d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
