package app

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/disclaw/disclaw/internal/retry"
)

// returnMemory gives the system back what the start or a burst of work has left behind, once the process is
// quiet. By itself Go would keep room for twice the live heap, and take minutes to free the rest.
func returnMemory(ctx context.Context) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	allocated := func() uint64 { metrics.Read(sample); return sample[0].Value.Uint64() }
	whenQuiet(ctx, allocated, debug.FreeOSMemory)
}

// whenQuiet calls free each time that much has been allocated, and then little.
func whenQuiet(ctx context.Context, allocated func() uint64, free func()) {
	const period, little, much = 2 * time.Second, 256 << 10, 8 << 20
	var before, freedAt uint64
	for retry.Sleep(ctx, period) {
		now := allocated()
		if now-before < little && now-freedAt > much {
			free()
			freedAt = now
		}
		before = now
	}
}
