package tokens

import (
	"context"
	"sync/atomic"
	"time"
)

// maxTime limits one call, and maxSharedTime all the calls that share a budget.
const maxTime, maxSharedTime = time.Second, 3 * time.Second

type spentKey struct{}

// WithBudget returns a context whose calls share a limit of time, such as those for one request.
func WithBudget(ctx context.Context) context.Context {
	return context.WithValue(ctx, spentKey{}, new(atomic.Int64))
}

// timed sets the deadline of one call. Cancelling it charges the time to the budget, if there is one.
func timed(ctx context.Context) (context.Context, context.CancelFunc) {
	spent, ok := ctx.Value(spentKey{}).(*atomic.Int64)
	if !ok {
		return context.WithTimeout(ctx, maxTime)
	}
	began := time.Now()
	// The code within a text is charged as a part of the text.
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, spentKey{}, nil), min(maxTime, maxSharedTime-time.Duration(spent.Load())))
	return ctx, func() {
		cancel()
		spent.Add(int64(time.Since(began)))
	}
}
