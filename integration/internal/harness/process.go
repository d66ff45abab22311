package harness

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// Checkout returns the root of the repository.
var Checkout = sync.OnceValue(func() string {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(string(module))
})

// build keeps the binary in one place for all test packages, so that only the first one links it.
var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(os.TempDir(), fmt.Sprintf("disclaw-test-%.4x", sha256.Sum256([]byte(Checkout()))))
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/disclaw")
	cmd.Dir, cmd.Env = Checkout(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})

// Binary returns the path of the program, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	require.NoError(t, err)
	return path
}

// CleanEnv is an environment with the way to Docker, and no credential or proxy of this machine.
func CleanEnv(home string, more ...string) []string {
	env := []string{"HOME=" + home}
	if realHome, err := os.UserHomeDir(); err == nil {
		env = append(env, "DOCKER_CONFIG="+filepath.Join(realHome, ".docker"))
	}
	for _, name := range []string{"PATH", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return append(env, more...)
}

// A Process is one start of the program.
type Process struct {
	fixture *Fixture
	cmd     *exec.Cmd
	ended   context.Context

	mu      sync.Mutex
	output  bytes.Buffer
	written chan struct{}
}

// Launch starts the program in the Fixture's folder, with more variables, and does not wait.
func (f *Fixture) Launch(args []string, env ...string) *Process {
	f.T.Helper()
	program := f.Program
	if program == "" {
		program = Binary(f.T)
	}
	p := &Process{fixture: f, cmd: exec.Command(program, args...), written: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = f.Dir, p, p
	p.cmd.Env = slices.Concat(CleanEnv(f.Dir, "DISCLAW_WORKSPACES="+f.Workspaces), f.containers.env(), env)
	require.NoError(f.T, p.cmd.Start())
	var end context.CancelFunc
	p.ended, end = context.WithCancel(context.Background())
	go func() {
		defer end()
		_ = p.cmd.Wait() // Wait reports the exit code
	}()
	f.T.Cleanup(func() {
		if f.T.Failed() {
			f.T.Logf("disclaw %s wrote:\n%s", strings.Join(args, " "), p.Output())
		}
		p.Stop()
	})
	return p
}

// Serve starts the bot and waits until it is ready for messages.
func (f *Fixture) Serve(env ...string) *Process {
	f.T.Helper()
	session := f.Discord.Identifies() + 1
	p := f.Launch([]string{"serve"}, env...)
	f.alive = p.ended
	p.AwaitOutput(`"msg":"ready"`)
	f.AwaitSession(session)
	return p
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.written)
	p.written = make(chan struct{})
	return p.output.Write(data)
}

// Output is all that the program has written so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Count says how often the program has written text.
func (p *Process) Count(text string) int { return strings.Count(p.Output(), text) }

// AwaitOutput waits until the program has written text.
func (p *Process) AwaitOutput(text string) {
	p.fixture.T.Helper()
	p.AwaitCount(text, 1)
}

// AwaitCount waits until the program has written text at least n times.
func (p *Process) AwaitCount(text string, n int) {
	p.fixture.T.Helper()
	ctx, cancel := context.WithTimeout(p.ended, maxWait)
	defer cancel()
	for {
		p.mu.Lock()
		written := p.written
		p.mu.Unlock()
		over := ctx.Err() != nil
		if count := p.Count(text); over || count >= n {
			require.GreaterOrEqual(p.fixture.T, count, n, "how often the program wrote %q", text)
			return
		}
		select {
		case <-written:
		case <-ctx.Done():
		}
	}
}

// Wait returns the program's exit code once it has ended.
func (p *Process) Wait() int {
	p.fixture.T.Helper()
	ctx, cancel := context.WithTimeout(p.ended, maxWait)
	defer cancel()
	<-ctx.Done()
	if p.ended.Err() == nil {
		_ = p.cmd.Process.Kill()
		require.Fail(p.fixture.T, "the program did not end")
	}
	if p.fixture.alive == p.ended {
		p.fixture.alive = p.fixture.T.Context()
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop ends the program as Docker would, and returns its exit code.
func (p *Process) Stop() int { return p.end(syscall.SIGTERM) }

// Kill ends the program as a crash would.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

// Goroutines ends the program with a dump of its goroutines, and counts them.
func (p *Process) Goroutines() int {
	p.end(syscall.SIGQUIT)
	return p.Count("\ngoroutine ") - p.Count("\ngoroutine 0 ") // 0 stands for a thread's own stack
}

// PID is the program's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the program has ended, and does not wait.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

func (p *Process) end(signal os.Signal) int {
	p.Signal(signal)
	return p.Wait()
}
