// Package orchestrator is the core of DisClaw: agents and access, the queue, a run's life and the outbox.
// It knows neither Discord nor Docker, which stand behind Chat and Engine. Features take part through Hooks.
//
// A message passes submit.go, queue.go, run.go, outcome.go and outbox.go, in that order. It is stored
// before anything else happens, and its outcome is stored together with the posts that tell of it.
// So whatever stops the process, the next one finds in the store what is left to do.
package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// Options are an Orchestrator's parts and settings. All but Secrets and CredentialID are required.
type Options struct {
	Store      *store.Store
	Engine     Engine
	Chat       Chat
	Workspaces Workspaces
	Profiles   *profiles.Set
	Log        *slog.Logger
	Access     Access
	// Secrets are masked in all text that is posted, shown or stored.
	Secrets *secret.Set
	// CredentialID tells the model's credential from any other, and may be stored. A change lifts the old one's limits.
	CredentialID func() string
	// ManagementName is the name of the management channel, which no new agent may take.
	ManagementName string
	// GitHubURL is where a repository that is given as owner/name lies. The default is github.com.
	GitHubURL string

	// MaxConcurrent is how many runs work at once.
	MaxConcurrent int
	// WarmBoxes is how many boxes may wait, started ahead of their message, or WarmByMemory.
	WarmBoxes int
	// MemoryMB is that of the machine that runs the boxes, or 0 on a cluster. It must be quick. Only WarmByMemory needs it.
	MemoryMB func() int
	// SilenceLimit ends a run that shows no sign of life, and RunLimit one that goes on too long.
	SilenceLimit, RunLimit time.Duration
	// Streaming shows an answer, and a status line, while the run lasts.
	Streaming bool
	// Grace is how long runs may go on once Run's context has ended.
	Grace time.Duration
}

// An Orchestrator serves agents. Its methods are safe for concurrent use, and may be called before Run.
type Orchestrator struct {
	opts       Options
	store      *store.Store
	log        *slog.Logger
	hooks      []Hooks
	tools      []Tool
	buttons    map[string]ButtonHandler
	performers map[store.MessageKind]Performer
	// settings are read in place of the same fields of opts.
	settings atomic.Pointer[Settings]

	queue    queue
	outbox   outbox
	warm     warmPool
	uses     treeUses
	pauses   pauseList
	stuck    stuckList
	permits  permitCache
	servings servings
	pace     func() *sharedPace
	// questions holds each open question by its id.
	questions sync.Map

	creatingChannel sync.Mutex
	readerChanges   retry.Signal
	queueMoved      retry.Signal
	newChannels     chan string
	// A clone that outlasts its caller holds cloning for reading, and ends with lifetime, as Run's context does.
	cloning     sync.RWMutex
	lifetime    context.Context
	endLifetime context.CancelFunc
	// Whatever was stored before startedAt is an earlier process's work.
	startedAt time.Time
}

// New returns an Orchestrator that does nothing until Run.
func New(opts Options) *Orchestrator {
	o := &Orchestrator{opts: opts, store: opts.Store, log: opts.Log, readerChanges: retry.NewSignal(), startedAt: time.Now().Truncate(time.Microsecond)}
	o.settings.Store(opts.settings())
	o.newChannels = make(chan string, maxNewChannels)
	o.lifetime, o.endLifetime = context.WithCancel(context.Background())
	if opts.Secrets != nil {
		opts.Store.Mask(opts.Secrets)
	}
	o.queue = queue{Orchestrator: o, locks: newTreeLocks(opts.MaxConcurrent)}
	o.pauses = pauseList{byModel: map[string]pause{}, added: retry.NewSignal()}
	o.stuck = stuckList{byKey: map[string]Stuck{}, told: map[string]*toldStuck{}, changed: retry.NewSignal()}
	o.pace = sync.OnceValue(func() *sharedPace { return newSharedPace(opts.Chat.Pace()) })
	o.outbox.Orchestrator = o
	o.warm, o.queueMoved = warmPool{log: opts.Log, starts: make(chan struct{}, maxWarmStarts)}, retry.NewSignal()
	o.hooks = []Hooks{{BeforeMessage: o.admitFromPrivateThread, BeforeRun: o.runInPrivateThread}}
	o.performers = map[store.MessageKind]Performer{}
	o.buttons = map[string]ButtonHandler{
		answerVerb: o.answerQuestion, stopVerb: o.stopPressed, continueVerb: o.onMessage(o.continueClicked),
		freshVerb: o.onMessage(o.freshClicked), runVerb: o.closeOffer(store.Accept, "run"), skipVerb: o.closeOffer(store.Cancel, "skipped"),
		approveVerb: o.onPlan(o.approveClicked), reviseVerb: o.onPlan(o.reviseClicked), discardVerb: o.onPlan(o.discardClicked),
	}
	return o
}

// Run recovers what an earlier process left unfinished, then works until ctx ends. After that it
// starts nothing new, gives runs their grace period, delivers what it can, and returns.
func (o *Orchestrator) Run(ctx context.Context) error {
	defer o.warm.close() // A feature may have started a box ahead, also if the start-up fails.
	// Start-up is brief and must not be left half done.
	starting := context.WithoutCancel(ctx)
	agents, err := o.store.Agents(starting)
	err = errors.Join(err, o.endInterrupted(starting), o.closeOldQuestions(starting), o.renewOffers(starting), o.restoreStuck(starting), o.restorePauses(starting))
	if err != nil {
		return fmt.Errorf("recover what was left unfinished: %w", err)
	}
	if err := o.outbox.start(starting); err != nil {
		return fmt.Errorf("start the outbox: %w", err)
	}
	defer o.outbox.stop()

	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { o.ResumeCreation(ctx, agents) })
	background.Go(func() { o.watchPauses(ctx) })
	background.Go(func() { o.tellOfStuck(ctx) })
	background.Go(func() { o.lookAhead(ctx) })
	background.Go(func() { <-ctx.Done(); o.warm.close() })
	background.Go(func() { <-ctx.Done(); o.endClones() })
	o.queue.run(ctx)
	return nil
}

// Secrets is for text that a feature cuts short or does not store. The store masks all the rest.
func (o *Orchestrator) Secrets() *secret.Set { return o.opts.Secrets }

// SetFact keeps a small value for a surface or a feature, across restarts.
func (o *Orchestrator) SetFact(ctx context.Context, key, value string) error {
	return o.store.SetFact(ctx, key, value)
}

// Fact returns what SetFact kept under a key, or "".
func (o *Orchestrator) Fact(ctx context.Context, key string) (string, error) {
	return o.store.Fact(ctx, key)
}
