package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// discordFails is the advice for requests that keep failing.
const discordFails = "If that lasts, check https://discordstatus.com, the network and DisClaw's log."

// A stepError says which step of a catch-up failed.
type stepError struct {
	step string
	err  error
}

func (e stepError) Error() string { return "cannot " + e.step + ": " + e.err.Error() }
func (e stepError) Unwrap() error { return e.err }

func step(name string, err error) error {
	if err == nil {
		return nil
	}
	return stepError{name, err}
}

func stuckKey(channelID string) string { return "catchup:" + channelID }

// failed tries a feed again later. One that is out of patience is reported as stuck.
func (r *Receiver) failed(f *feed, cause error) {
	if r.running.Err() != nil {
		return
	}
	if !f.retrying {
		r.Log.Warn("messages are waiting in a channel's history; trying again", "channel", f.channel, "error", cause)
	}
	if r.isOutOfPatience(f) {
		why := notice.Markdown("DisClaw cannot store a message, and keeps trying. Its log has the cause. If only one message has ❌, delete it.")
		if failed, ok := errors.AsType[stepError](cause); store.IsFull(cause) {
			why = notice.Markdown("The disk of DisClaw's machine is full. Free some space, and the messages are taken.")
		} else if ok {
			why = notice.New("DisClaw cannot %s, and keeps trying. New messages are answered, but earlier ones may come late. "+discordFails, failed.step)
		}
		r.Core.SetStuck(stuckKey(f.channel), orchestrator.Stuck{What: notice.New("Catching up in %s", notice.Channel(f.channel)), Why: why, ChannelID: f.channel})
	}
	if f.failingSince.IsZero() {
		f.failingSince = time.Now()
	}
	r.retryLater(f)
}

func (r *Receiver) caughtUp(f *feed) {
	f.failingSince = time.Time{}
	f.pauses.Reset()
	clear(f.notified)
	r.Core.ClearStuck(stuckKey(f.channel))
}

// retryLater waits outside the job queue, which stays open for edits and deletions.
func (r *Receiver) retryLater(f *feed) {
	if f.retrying || r.running.Err() != nil {
		return
	}
	f.retrying = true
	pause, g := f.pauses.NextBackOff(), f.gap
	r.workers.Go(func() {
		if !retry.Sleep(r.running, pause) {
			return
		}
		f.mu.Lock()
		f.retrying = false
		f.mu.Unlock()
		r.enqueueCatchUp(f.channel, g)
	})
}

// keepTrying repeats work until it succeeds, Discord refuses it or ctx ends. If that takes long, it shows as stuck.
func (r *Receiver) keepTrying(ctx context.Context, key string, stuck orchestrator.Stuck, work func() error) error {
	defer r.Core.ClearStuck(key)
	return retry.Policy{Permanent: client.IsRefused, Notify: func(err error, _ time.Duration) {
		r.Log.Warn("cannot take in messages yet; trying again", "work", key, "error", err)
		r.Core.ReportTry(key, stuck, err)
	}}.Do(ctx, work)
}
