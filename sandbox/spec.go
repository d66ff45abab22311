package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
)

// Spec describes one container.
type Spec struct {
	Agent   string // the folder under Runtime.Root that is mounted at wire.Workspace
	Image   string // from Images
	Seccomp string // "strict" or "standard"
	Shell   bool   // programs in /tmp may run, and /dev/shm exists
	Limits  Limits
	// Spare starts only the guest, and writes nothing to the workspace. Container.Launch starts a command later.
	Spare bool
	// Progress, if set, gets a sentence on Start's goroutine whenever a slow start waits for something new.
	Progress func(step string)

	// The rest belongs to the launch, and a spare ignores it.

	Folder  string // where Command starts, relative to the workspace; empty for its top
	Command []string
	Env     []string // the command's whole environment; only the guest sees it
	// Gateway serves every connection to wire.GatewayURL, and may hijack it. Its requests are cancelled
	// when the container ends. If it is nil, all are refused.
	Gateway http.Handler
	// TunnelNames lets a client that knows no proxy reach the Gateway: every host name resolves to a
	// loopback address, and a connection there arrives as a CONNECT for that name and port.
	TunnelNames bool
	// AwaitBackground keeps the container up after Command has succeeded, until all that it started has ended.
	AwaitBackground bool
	// Alone is set if Command runs no program of an agent, a project or an operator. Close then need not wait for its exit.
	Alone bool
	// BeforeStart, if set, is called once the workspace is as the command will find it, since a
	// start may change the owner of its files. It is called again if the start is tried again.
	BeforeStart func()
}

// Fits reports whether both would get the same container, whatever is launched in it.
func (s Spec) Fits(other Spec) bool {
	return s.Agent == other.Agent && s.Image == other.Image && s.Seccomp == other.Seccomp && s.Shell == other.Shell && s.Limits == other.Limits
}

// Limits bound a container. All must be above zero.
type Limits struct {
	MemoryMB  int
	CPUs      float64
	Processes int // threads count too
	TmpMB     int
}

// Validate refuses a Spec that would open a lock.
func (s Spec) Validate() error {
	switch l := s.Limits; {
	case s.Agent == "." || !filepath.IsLocal(s.Agent) || strings.ContainsAny(s.Agent, `/\`):
		return fmt.Errorf("%w: %q is not the name of a folder", ErrNoWorkspace, s.Agent)
	case s.Folder != "" && !fs.ValidPath(s.Folder):
		return fmt.Errorf("%q is not a folder within the workspace", s.Folder)
	case len(s.Command) == 0 && !s.Spare:
		return fmt.Errorf("%w: the command is empty", ErrNoCommand)
	case s.Image == "":
		return errors.New("a container needs an image")
	case l.MemoryMB <= 0 || !(l.CPUs > 0) || l.Processes <= 0 || l.TmpMB <= 0:
		// Docker reads zero as "no limit".
		return fmt.Errorf("every limit of a container must be above zero, but they are %+v", l)
	}
	return nil
}
