package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/audit"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/feature/consent"
	"github.com/disclaw/disclaw/internal/feature/delegate"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/internal/feature/upkeep"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var errDead = errors.New("the process is dead")

// A process is DisClaw from one start to its exit.
//
// Goroutines cannot be killed. After a crash they wind down, while the store, the chat and the engine refuse all that they try.
type process struct {
	*world
	db   *store.Store
	core *orchestrator.Orchestrator
	features

	ctx   context.Context
	stop  context.CancelFunc
	parts sync.WaitGroup
	// arrived wakes the delivery of what people do, and calls counts their commands in progress.
	arrived retry.Signal
	calls   int
	// fuse, unless it is 0, counts the effects that are left before a crash.
	fuse              int
	isDead, hasExited bool
	// containers are those of boxes and spares that have not exited, the oldest first.
	containers []*container
	startedAt  time.Time
}

type features struct {
	agentService *agents.Service
	checkpoints  *checkpoint.Service
	delegation   *delegate.Service
	schedules    *schedule.Service
	tasks        *task.Service
}

// worlds holds each world by the path of its database, so that it can fail that one's commits.
var worlds sync.Map

func init() {
	sqlite.RegisterConnectionHook(func(conn sqlite.ExecQuerierContext, address string) error {
		path, options, _ := strings.Cut(strings.TrimPrefix(address, "file:"), "?")
		// A backup's connection only reads the database.
		if w, known := worlds.Load(filepath.FromSlash(path)); known && strings.Contains(options, "journal_mode") {
			conn.(sqlite.HookRegisterer).RegisterCommitHook(w.(*world).commit)
		}
		return nil
	})
}

func (w *world) commit() (rollBack int32) {
	defer w.lock()()
	if p := w.process; p != nil && (!p.survives() || w.has(storeDown) || w.has(storeFlaky) && w.luck.IntN(4) == 0) {
		return 1
	}
	return 0
}

// survives comes before every effect on the world, and reports whether the process lives to have it.
func (p *process) survives() bool {
	if p.fuse > 0 {
		if p.fuse--; p.fuse == 0 {
			p.crash()
		}
	}
	return !p.isDead
}

func (p *process) crash() {
	p.note("DisClaw crashes")
	p.total.faults["crashes"]++
	p.isDead, p.fuse = true, 0
	p.stop()
}

// up returns the process if it takes messages and commands.
func (w *world) up() *process {
	if w.process == nil || w.process.ctx.Err() != nil {
		return nil
	}
	return w.process
}

func (w *world) start() {
	w.note("DisClaw starts")
	p := &process{world: w, arrived: retry.NewSignal(), startedAt: time.Now()}
	p.ctx, p.stop = context.WithCancel(context.Background())
	var workers []func(context.Context)
	var interrupted []store.Message
	w.outside(func() {
		var err error
		p.db, err = store.Open(p.ctx, w.database())
		require.NoError(w.t, err)
		interrupted, err = p.db.RunningMessages(p.ctx)
		require.NoError(w.t, err)
		workers = p.wire()
	})
	w.cutOff(interrupted)
	w.process = p

	p.parts.Go(func() {
		err := p.core.Run(p.ctx)
		defer p.lock()()
		if failure, ok := errors.AsType[*sqlite.Error](err); err != nil && !p.isDead && (!ok || failure.Code() != sqlite3.SQLITE_CONSTRAINT_COMMITHOOK) {
			p.violate("start", nil, "%v", err)
		}
		p.stop()
	})
	for _, work := range append(workers, p.deliver) {
		p.parts.Go(func() { work(p.ctx) })
	}
	go p.exit()
}

// wire follows internal/app/features.go.
func (p *process) wire() (workers []func(context.Context)) {
	const reserveMB = 1
	log, root := p.logger(), filepath.Join(p.home, "workspaces")
	workspaces := simcore.Workspaces(p.t, root)
	p.core = orchestrator.New(orchestrator.Options{
		Store: p.db, Engine: engine{p}, Chat: chat{p}, Workspaces: workspaces, Profiles: p.profiles, Log: log,
		Access: orchestrator.Access{Admins: []string{admin.ID}, Members: []string{member.ID}}, ManagementName: management,
		MaxConcurrent: p.slots, WarmBoxes: p.warm.setting, MemoryMB: func() int { return p.warm.memoryMB },
		SilenceLimit: silenceLimit, RunLimit: time.Hour, Streaming: p.streaming, Grace: p.grace,
	})
	daily := store.Budget{Runs: p.dailyRuns, Tokens: int64(p.dailyTokens)}
	budgets := budget.Plug(p.core, budget.Options{Store: p.db, Daily: daily, MessagesPerMinute: p.perMinute, Location: time.UTC, Log: log})
	cleanup := upkeep.Plug(p.core, upkeep.Options{
		Store: p.db, Workspaces: workspaces, Images: engine{p}, Home: p.home, WorkspacesRoot: root, Free: p.free, ReserveMB: reserveMB, Log: log,
	})
	p.agentService = agents.Plug(p.core, agents.Options{
		Store: p.db, Workspaces: workspaces, Chat: chat{p}, Budget: budgets, DailyBudget: daily, ReserveMB: reserveMB,
		RemoveCheckpoints: func(agentID int64) error { return p.checkpoints.Remove(agentID) }, Log: log,
	})
	audit.Plug(p.core, p.db)
	consent.Plug(p.core, p.db, func(store.Agent) bool { return false }, workspaces.Link)
	uploads := files.Plug(p.core, files.Options{Store: p.db, Workspaces: workspaces, Log: log})
	p.delegation = delegate.Plug(p.core, delegate.Options{Store: p.db, Files: uploads, Log: log})
	p.schedules = schedule.Plug(p.core, schedule.Options{Store: p.db, Location: time.UTC, Log: log})
	p.checkpoints = checkpoint.Plug(p.core, checkpoint.Options{
		Store: p.db, Dir: filepath.Join(p.home, "checkpoints"), WorkspacesRoot: root, Free: p.free, ReserveMB: reserveMB, Log: log,
	})
	p.tasks = task.Plug(p.core, task.Options{
		Store: p.db, Workspaces: workspaces, Checkpoints: p.checkpoints, Log: log,
		Instructions: func(context.Context, *orchestrator.Run) ([]string, error) { return []string{"CLAUDE.md"}, nil },
	})
	workspaces.SetRecorder(p.checkpoints.RecordOwnWrite)
	p.core.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeRun: p.noteRun}})
	return []func(context.Context){uploads.Run, p.agentService.Run, cleanup.Run, p.delegation.Run, p.schedules.Run, p.checkpoints.Run, p.tasks.Run}
}

// free leaves too little for upkeep's spare file, which is slow to write.
func (p *process) free(string) (int64, error) {
	defer p.lock()()
	if p.has(diskFull) {
		return 0, nil
	}
	return 16 << 20, nil
}

func (p *process) exit() {
	p.parts.Wait()
	err := p.db.Close()
	defer p.lock()()
	if err != nil || len(p.containers) > 0 {
		p.violate("exit", nil, "%d containers are left, and closing the store gave %v", len(p.containers), err)
	}
	p.hasExited = true
}

// shutDown returns once DisClaw has exited.
func (w *world) shutDown() {
	if p := w.process; p != nil {
		for p.stop(); !p.hasExited; {
			w.outside(func() { time.Sleep(time.Second) })
		}
	}
	w.process = nil
}

// call runs a person's command beside whatever else happens. done gets its result, unless the process dies first.
func (p *process) call(what string, command func(context.Context) error, done func(error)) {
	p.note("%s", what)
	p.calls++
	p.parts.Go(func() {
		err := command(p.ctx)
		defer p.lock()()
		if p.calls--; err != nil {
			p.note("%s: %v", what, err)
		}
		if done != nil && !p.isDead {
			done(err)
		}
	})
}

// logger adds DisClaw's log to a history that is printed whole.
func (p *process) logger() *slog.Logger {
	if *history > 0 {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(logWriter{p}, nil))
}

type logWriter struct{ *process }

func (l logWriter) Write(entry []byte) (int, error) {
	defer l.lock()()
	if _, text, _ := strings.Cut(strings.TrimSpace(string(entry)), " "); !l.isDead {
		l.note("%s", fmt.Sprint("    ", text))
	}
	return len(entry), nil
}
