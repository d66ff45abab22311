//go:build bench && linux

package bench_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/app"
	"github.com/disclaw/disclaw/internal/app/logging"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/sandbox"
)

const (
	// guestsVariable names the socket of the simulated guests, and makes the test binary serve as DisClaw.
	guestsVariable = "BENCH_GUESTS"
	// profileVariable names a folder for that process's profiles.
	profileVariable = "BENCH_PROFILE"
)

// serveSimulated is `disclaw serve` on a simRuntime.
func serveSimulated(socket string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	cfg, err := config.Load(config.Source{WorkDir: dir, Env: os.Environ(), Needs: config.Needs{Discord: true, Credential: true}})
	if err != nil {
		return err
	}
	log := logging.New(os.Stderr, cfg.LogLevel, cfg.Secrets)
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	go func() { <-asked; exitOn(writeProfiles(os.Getenv(profileVariable))) }()
	return app.RunOn(ctx, cfg, log, simRuntime{socket: socket, root: cfg.WorkspacesRoot, log: log})
}

func writeProfiles(folder string) error {
	cpu, err := os.Create(filepath.Join(folder, "cpu.pprof"))
	heap, heapErr := os.Create(filepath.Join(folder, "heap.pprof"))
	if err := errors.Join(err, heapErr, pprof.StartCPUProfile(cpu)); err != nil {
		return err
	}
	<-time.After(stepTime)
	pprof.StopCPUProfile()
	return errors.Join(pprof.WriteHeapProfile(heap), cpu.Close(), heap.Close())
}

// A simRuntime's containers are connections to simGuests, which are in another process.
type simRuntime struct {
	socket, root string
	log          *slog.Logger
}

func (r simRuntime) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	workspace, err := sandbox.PrepareWorkspace(r.root, spec.Agent)
	if err != nil {
		return nil, err
	}
	return sandbox.Launch(ctx, spec, workspace, simInstance{r.socket, workspace}, r.log)
}

func (simRuntime) Sweep(context.Context) error            { return nil }
func (simRuntime) Check(context.Context) error            { return nil }
func (simRuntime) Close() error                           { return nil }
func (simRuntime) Ping(context.Context) error             { return nil }
func (r simRuntime) Root(context.Context) (string, error) { return r.root, nil }

func (simRuntime) Image(_ context.Context, recipe images.Recipe, _ func(string)) (string, error) {
	return recipe.Base, nil
}

type simInstance struct{ socket, workspace string }

func (i simInstance) Create(ctx context.Context) (io.WriteCloser, func(stdout, stderr io.Writer) error, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", i.socket)
	if err != nil {
		return nil, nil, err
	}
	return conn, func(stdout, _ io.Writer) error { _, err := io.Copy(stdout, conn); return err }, wire.Send(conn, i.workspace)
}

func (simInstance) Start(context.Context) error { return nil }
func (simInstance) Stop() (sandbox.Exit, error) { return sandbox.Exit{}, nil }
