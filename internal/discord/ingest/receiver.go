// Package ingest turns the gateway's events into calls of the orchestrator.
//
// A live message passes events.go, queue.go and message.go, which reads it with parts.go and view.go, and submits it.
// Discord never replays what the bot missed, so gaps.go and catchup.go fetch that from history, in order,
// and unchecked.go finds what has become of the messages that were waiting.
package ingest

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// At shutdown, fetching from Discord is cut off first. That leaves time to store each message
	// without what it was waiting for.
	fetchGrace = 2 * time.Second
	storeGrace = 5 * time.Second
)

// Chat is the bot's sending side. A Receiver uses it directly only when the database fails.
type Chat interface {
	Put(ctx context.Context, post orchestrator.Post) (id string, err error)
	React(ctx context.Context, channelID, message string, shown, wanted store.Reaction) error
	// ManagementChannel fails until the guild is set up.
	ManagementChannel() (string, error)
}

// A Receiver handles the gateway's events. Set all exported fields before Run.
type Receiver struct {
	Client    *client.Client
	Directory *client.Directory
	Core      *orchestrator.Orchestrator
	Tasks     *task.Service
	Chat      Chat
	Queue     Queue
	Unchecked *Unchecked
	Log       *slog.Logger

	// Joined is closed once the guild and its owner are known, and Ready once the guild is set up.
	// Interactions wait for the first, and messages for the second.
	Joined, Ready <-chan struct{}
	// StallLimit is how long a download may bring nothing.
	StallLimit time.Duration
	// MaxBacklog is how many missed messages, from people with access, an agent takes in one catch-up.
	MaxBacklog int
	// Patience is how long messages wait, for the sake of their order, behind something that cannot be read or stored.
	Patience time.Duration

	OnInteraction       func(context.Context, client.Interaction, orchestrator.Person)
	OnChannelDeleted    func(ctx context.Context, channelID string) error
	OnManagementDeleted func(context.Context) error
	// OnAttachments, if set, is told which ones a message has after a change.
	OnAttachments func(ctx context.Context, agent store.Agent, messageID string, now []orchestrator.Attachment) error

	workers sync.WaitGroup
	jobs    jobQueues
	// running ends when the bot is told to stop. fetching ends fetchGrace later, and storing storeGrace later.
	running, fetching, storing context.Context
	// gap is the latest one. Only the gateway's goroutine changes it.
	gap     atomic.Pointer[gap]
	feeds   sync.Map // channel id to *feed
	unsaved sync.Map // cursorKey to cursor
	// openings caches the message that each grew from, by thread.
	openings *lru.Cache[string, citation]
}

// Run listens until ctx ends or Discord refuses for good, and then finishes the work in hand.
func (r *Receiver) Run(ctx context.Context, mayIdentify client.IdentifyGate) error {
	ctx, stop := context.WithCancel(ctx)
	r.running, r.fetching, r.storing = ctx, withGrace(ctx, fetchGrace), withGrace(ctx, storeGrace)
	r.jobs = jobQueues{slots: make(chan struct{}, maxJobs), last: map[string]chan struct{}{}}
	r.openings = client.NewCache[citation](maxOpenings)
	r.gap.Store(newGap(0, client.Guild{}))
	r.workers.Go(r.catchUpNewChannels)
	r.workers.Go(func() {
		for retry.Sleep(ctx, saveCursorsEvery) {
			r.saveCursors()
		}
	})
	err := r.Client.Listen(ctx, r.Log, func(ctx context.Context, limit discordgo.SessionInformation) error {
		r.suspendUnchecked()
		return mayIdentify(ctx, limit)
	}, r.dispatch)
	stop()
	r.workers.Wait()
	r.saveCursors()
	return err
}

// awaitReady reports false if the bot was stopped before the guild was set up.
func (r *Receiver) awaitReady() bool {
	select {
	case <-r.Ready:
		return true
	case <-r.running.Done():
		_, err := r.Chat.ManagementChannel()
		return err == nil
	}
}

func (r *Receiver) isManagement(channelID string) bool {
	id, err := r.Chat.ManagementChannel()
	return err == nil && id == channelID
}

// retryBriefly repeats work through a passing fault of the database or of Discord.
func retryBriefly(ctx context.Context, work func() error) error {
	policy := client.Retry
	policy.Permanent = isPermanent
	return policy.Do(ctx, func() error { return client.CatchPanic(work) })
}

func isPermanent(err error) bool {
	return client.IsRefused(err) || orchestrator.IsProblem(err) || errors.Is(err, store.ErrNotFound) || errors.Is(err, client.ErrPanic)
}

// withGrace returns a context that ends a while after ctx does.
func withGrace(ctx context.Context, grace time.Duration) context.Context {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return late
}
