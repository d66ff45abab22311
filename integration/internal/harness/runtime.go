package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"
)

// A Runtime is a value of the setting `runtime`.
type Runtime string

const (
	OnDocker     Runtime = "docker"
	OnKubernetes Runtime = "kubernetes"
)

// ChosenRuntime is where the containers of a Fixture run, unless its Options name a Runtime.
func ChosenRuntime() Runtime {
	return cmp.Or(Runtime(os.Getenv("DISCLAW_TEST_RUNTIME")), OnDocker)
}

// OCIRuntime is the setting `oci_runtime` of every Fixture, or empty.
func OCIRuntime() string { return os.Getenv("DISCLAW_TEST_OCI_RUNTIME") }

// containers is a Runtime seen from outside the program, through the runtime's own command.
type containers interface {
	// settings are lines for disclaw.yaml, and env joins the program's environment.
	settings() string
	env() []string
	// emptyWorkspaces returns an empty folder that containers can mount.
	emptyWorkspaces() string
	list(workspace string) []string
	running(workspace string) []string
	exec(id string, command []string) string
	inspect(id string) string
	kill(id string)
}

func (f *Fixture) chooseRuntime(opts Options) {
	f.T.Helper()
	switch f.Runtime = cmp.Or(opts.Runtime, ChosenRuntime()); f.Runtime {
	case OnDocker:
		f.containers = dockerContainers{f.T}
	case OnKubernetes:
		f.Cluster = newCluster(f.T, cmp.Or(opts.NetworkLock, "interface"))
		f.containers = f.Cluster
	default:
		require.FailNow(f.T, "DISCLAW_TEST_RUNTIME must be docker or kubernetes", "it is %q", f.Runtime)
	}
	f.Workspaces = f.containers.emptyWorkspaces()
}

// SetSettings replaces disclaw.yaml. The lines that choose the runtime are added.
func (f *Fixture) SetSettings(text string) {
	f.T.Helper()
	text += "\n" + f.containers.settings()
	if name := OCIRuntime(); name != "" {
		text += "oci_runtime: " + name + "\n"
	}
	f.WriteFile(filepath.Join(f.Dir, "disclaw.yaml"), text)
}

// Move gives the Fixture empty folders with only a .env, as on a new machine.
func (f *Fixture) Move() {
	f.Dir, f.Workspaces = f.T.TempDir(), f.containers.emptyWorkspaces()
	f.SetVariables()
}

// Containers lists the ids of this Fixture's containers for an agent, stopped ones included.
func (f *Fixture) Containers(agent string) []string { return f.containers.list(f.Path(agent, "")) }

// Running lists those of an agent's containers in which something runs.
func (f *Fixture) Running(agent string) []string { return f.containers.running(f.Path(agent, "")) }

// AwaitStopped waits until nothing runs in any container of an agent.
func (f *Fixture) AwaitStopped(agent string) {
	f.T.Helper()
	for ctx := f.Context(); len(f.Running(agent)) > 0; Pause(100 * time.Millisecond) {
		require.NoError(f.T, ctx.Err(), "a container of %s keeps running", agent)
	}
}

// Exec runs a command in a container, and returns what it printed.
func (f *Fixture) Exec(id string, command ...string) string { return f.containers.exec(id, command) }

// Inspect returns all that the runtime tells its other users about a container.
func (f *Fixture) Inspect(id string) string { return f.containers.inspect(id) }

// KillContainer ends a container behind the program's back.
func (f *Fixture) KillContainer(id string) { f.containers.kill(id) }
