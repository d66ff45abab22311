package box

import (
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
)

// A memoryRuntime's guests run in this process, and only answer their launch.
type memoryRuntime struct {
	sandbox.Runtime

	root string
	// beforeSpare, if set, holds up or fails the start of a spare.
	beforeSpare func(sandbox.Spec) error
	guests      []*memoryGuest
}

func (*memoryRuntime) Image(_ context.Context, recipe images.Recipe, _ func(string)) (string, error) {
	return recipe.Base, nil
}

func (r *memoryRuntime) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	if spec.Spare && r.beforeSpare != nil {
		if err := r.beforeSpare(spec); err != nil {
			return nil, err
		}
	}
	g := &memoryGuest{}
	r.guests = append(r.guests, g)
	var err error
	g.container, err = sandbox.Launch(ctx, spec, filepath.Join(r.root, spec.Agent), g, slog.New(slog.DiscardHandler))
	return g.container, err
}

type memoryGuest struct {
	conn      net.Conn
	container *sandbox.Container
	refusal   wire.Refusal
	stopErr   error
	stopped   atomic.Bool
}

func (g *memoryGuest) Create(context.Context) (io.WriteCloser, func(stdout, stderr io.Writer) error, error) {
	var near net.Conn
	near, g.conn = net.Pipe()
	session, err := wire.Guest(g.conn, g.conn, func() { _ = g.conn.Close() })
	go func() {
		control, err := session.Accept()
		if err == nil && wire.Expect(control, wire.ControlStream) == nil && wire.Receive(control, new(wire.Launch)) == nil {
			_ = wire.Send(control, wire.Launched{Refusal: g.refusal})
		}
	}()
	return near, func(stdout, _ io.Writer) error { _, err := io.Copy(stdout, near); return err }, err
}

func (*memoryGuest) Start(context.Context) error { return nil }

func (g *memoryGuest) Stop() (sandbox.Exit, error) {
	g.stopped.Store(true)
	return sandbox.Exit{}, g.stopErr
}

type spareFixture struct {
	*testing.T
	*memoryRuntime

	engine *Engine
	plan   orchestrator.Plan
	// drop ends the context of KeepSpare, and kept gets its result.
	drop context.CancelFunc
	kept chan error
	// waiting gets an element when a spare has started, or is held up.
	waiting chan struct{}
}

// Write takes the engine's log.
func (f *spareFixture) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "spare container started") {
		f.waiting <- struct{}{}
	}
	return len(line), nil
}

func withSpares(t *testing.T, name string, test func(f *spareFixture)) {
	t.Run(name, func(t *testing.T) {
		runtime := &memoryRuntime{root: t.TempDir()}
		for _, agent := range []string{"scout", "other"} {
			require.NoError(t, os.Mkdir(filepath.Join(runtime.root, agent), 0o750))
		}
		builtin, err := profiles.Builtin()
		require.NoError(t, err)
		profile, _ := builtin.Get("sandboxed")
		f := &spareFixture{
			T: t, memoryRuntime: runtime, plan: orchestrator.Plan{Agent: "scout", Profile: profile},
			kept: make(chan error, 1), waiting: make(chan struct{}, 1),
		}
		log := slog.New(slog.NewTextHandler(f, &slog.HandlerOptions{Level: slog.LevelDebug}))
		f.engine = &Engine{options: Options{Runtime: runtime, Images: runtime, Log: log}}
		test(f)
	})
}

func (f *spareFixture) keep() {
	var ctx context.Context
	ctx, f.drop = context.WithCancel(f.Context())
	go func() { f.kept <- f.engine.KeepSpare(ctx, f.plan) }()
	<-f.waiting
}

func (f *spareFixture) spec() sandbox.Spec {
	spec := containerFor(f.plan, "minimal")
	spec.Command = []string{"claude"}
	return spec
}

// launch returns which container, in the order of their starts, got the command.
func (f *spareFixture) launch(spec sandbox.Spec) int {
	c, err := f.engine.start(f.Context(), spec)
	require.NoError(f, err)
	f.Cleanup(func() { assert.NoError(f, c.Close()) })
	return slices.IndexFunc(f.guests, func(g *memoryGuest) bool { return g.container == c })
}

func TestASpareServesItsAgentsNextBox(t *testing.T) {
	withSpares(t, "once", func(f *spareFixture) {
		f.keep()
		require.Equal(f, 0, f.launch(f.spec()))
		require.NoError(f, <-f.kept)
		f.drop()
		require.Equal(f, 1, f.launch(f.spec()))
		require.False(f, f.guests[0].stopped.Load())
	})
	withSpares(t, "and no other agent's", func(f *spareFixture) {
		f.keep()
		spec := f.spec()
		spec.Agent = "other"
		require.Equal(f, 1, f.launch(spec))
		require.Empty(f, f.kept)
	})
	withSpares(t, "which is told what the start still waits for", func(f *spareFixture) {
		told := make(chan string)
		f.beforeSpare = func(spec sandbox.Spec) error {
			spec.Progress("Waiting for quota.")
			spec.Progress("Waiting for a node.")
			f.waiting <- struct{}{}
			assert.Equal(f, "Waiting for a node.", <-told)
			return nil
		}
		f.keep()
		spec := f.spec()
		spec.Progress = func(step string) { told <- step }
		require.Equal(f, 0, f.launch(spec))
		require.NoError(f, <-f.kept)
	})
}

func TestAWaitThatIsOverIsNotReported(t *testing.T) {
	withSpares(t, "by a spare", func(f *spareFixture) {
		f.beforeSpare = func(spec sandbox.Spec) error { spec.Progress("Waiting for quota."); return nil }
		spec := f.spec()
		spec.Progress = func(step string) { assert.Fail(f, "the box was told of a wait", step) }
		for i := range 10 { // A select chooses at random.
			f.keep()
			require.Equal(f, i, f.launch(spec))
			require.NoError(f, <-f.kept)
		}
	})
}

// A fullRuntime has room for nothing.
type fullRuntime struct{ sandbox.Runtime }

func (fullRuntime) Start(_ context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	spec.Progress("Waiting for quota.")
	return nil, sandbox.ErrNoRoom
}

func TestAJobSaysThatItWaitsForRoom(t *testing.T) {
	withSpares(t, "so that spares can go", func(f *spareFixture) {
		waited := false
		f.engine.options.Runtime, f.plan.Progress = fullRuntime{}, func(string) { waited = true }
		_, err := f.engine.RunJob(f.Context(), f.plan, orchestrator.Job{Command: []string{"git"}, Timeout: time.Hour})
		require.ErrorIs(f, err, sandbox.ErrNoRoom)
		require.True(f, waited)
	})
}

func TestABoxGetsANewContainerInPlaceOfASpare(t *testing.T) {
	for name, spoil := range map[string]func(*spareFixture, *sandbox.Spec){
		"that was dropped":    func(f *spareFixture, _ *sandbox.Spec) { f.drop(); <-f.guests[0].container.Done() },
		"that died":           func(f *spareFixture, _ *sandbox.Spec) { _ = f.guests[0].conn.Close() },
		"that no longer fits": func(_ *spareFixture, spec *sandbox.Spec) { spec.Limits.MemoryMB++ },
		"that refuses":        func(f *spareFixture, _ *sandbox.Spec) { f.guests[0].refusal = wire.WrongMount },
	} {
		withSpares(t, name, func(f *spareFixture) {
			f.keep()
			spec := f.spec()
			spoil(f, &spec)
			require.Equal(f, 1, f.launch(spec))
			require.Error(f, <-f.kept)
			require.True(f, f.guests[0].stopped.Load())
		})
	}
	withSpares(t, "whose start fails meanwhile", func(f *spareFixture) {
		taken := make(chan string)
		f.beforeSpare = func(spec sandbox.Spec) error {
			spec.Progress("Waiting for quota.")
			f.waiting <- struct{}{}
			<-taken
			return sandbox.ErrNoRoom
		}
		f.keep()
		spec := f.spec()
		spec.Progress = func(step string) { taken <- step }
		require.Equal(f, 0, f.launch(spec))
		require.ErrorIs(f, <-f.kept, sandbox.ErrNoRoom)
	})
}

func TestNoSecondCommandStartsBesideOneThatMayRun(t *testing.T) {
	withSpares(t, "the stop is not confirmed", func(f *spareFixture) {
		f.keep()
		f.guests[0].refusal, f.guests[0].stopErr = wire.NoCommand, context.DeadlineExceeded
		_, err := f.engine.start(f.Context(), f.spec())
		require.ErrorIs(f, err, sandbox.ErrUnavailable)
		require.Len(f, f.guests, 1)
		require.Error(f, <-f.kept)
	})
}
