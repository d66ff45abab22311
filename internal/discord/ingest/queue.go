package ingest

import (
	"context"
	"sync"

	"github.com/disclaw/disclaw/internal/discord/client"
)

// maxJobs is how many jobs may wait before the gateway waits too.
const maxJobs = 4096

// jobQueues run the jobs of one key in order, and different keys side by side.
type jobQueues struct {
	// slots has a token for each job that waits or runs.
	slots chan struct{}

	mu sync.Mutex
	// last has, for each key with jobs, a channel that is closed when the latest of them is done.
	last map[string]chan struct{}
}

// enqueue runs a job after all earlier ones of its channel and that channel's threads. The job's
// context outlasts a shutdown by storeGrace. failure is logged if the job fails.
func (r *Receiver) enqueue(channelID, failure string, job func(context.Context) error) {
	q := &r.jobs
	select {
	case q.slots <- struct{}{}:
	case <-r.storing.Done():
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	// A thread whose channel is not known yet gets its own key, and keeps it until its jobs are done.
	key := channelID
	if channel, known := r.Directory.Channels.Get(channelID); known && q.last[channelID] == nil {
		key = channel.RootID()
	}
	previous, done := q.last[key], make(chan struct{})
	q.last[key] = done
	r.workers.Go(func() {
		defer q.finish(key, done)
		if previous != nil {
			<-previous
		}
		if !r.awaitReady() {
			return
		}
		if err := client.CatchPanic(func() error { return job(r.storing) }); err != nil {
			r.Log.Error(failure, "channel", channelID, "error", err)
		}
	})
}

func (q *jobQueues) finish(key string, done chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.last[key] == done {
		delete(q.last, key)
	}
	close(done)
	<-q.slots
}
