package docker

import (
	"math"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/internal/owner"
	"github.com/disclaw/disclaw/sandbox/internal/seccomp"
)

var twoCores = facts{cpus: 2, owner: owner.Owner{UID: 1001, GID: 1002}, root: location{path: "/srv/workspaces"}}

func goodSpec() sandbox.Spec {
	return sandbox.Spec{
		Agent: "alpha", Image: "image", Command: []string{"claude"}, Env: []string{"A=b"}, Seccomp: "strict",
		Limits: sandbox.Limits{MemoryMB: 512, CPUs: 8, Processes: 99, TmpMB: 7},
	}
}

func TestTranslate(t *testing.T) {
	for _, c := range []struct {
		list     string
		shell    bool
		tmp, ipc string
	}{
		{"strict", false, "rw,nosuid,nodev,noexec,mode=1777,size=7m", "none"},
		{"standard", true, "rw,nosuid,nodev,exec,mode=1777,size=7m", "private"},
	} {
		spec := goodSpec()
		spec.Seccomp, spec.Shell = c.list, c.shell
		config, host, err := translate(spec, "home", twoCores)
		require.NoError(t, err)
		syscalls, err := seccomp.Profile(c.list)
		require.NoError(t, err)

		assert.Equal(t, &container.Config{
			Image: "image", Entrypoint: []string{"/usr/local/bin/disclaw-guest"}, User: "1001:1002", Hostname: "sandbox",
			Labels:      map[string]string{"disclaw.install": "home", "disclaw.agent": "alpha"},
			AttachStdin: true, AttachStdout: true, AttachStderr: true, OpenStdin: true, StdinOnce: true,
			NetworkDisabled: true,
		}, config)
		assert.Equal(t, &container.HostConfig{
			NetworkMode: "none", DNS: []string{"127.0.0.1"}, DNSSearch: []string{"."}, IpcMode: container.IpcMode(c.ipc),
			ReadonlyRootfs: true, Tmpfs: map[string]string{"/tmp": c.tmp},
			Mounts:  []mount.Mount{{Type: "bind", Source: "/srv/workspaces/alpha", Target: "/workspace"}},
			CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges", "seccomp=" + syscalls},
			LogConfig: container.LogConfig{Type: "none"}, Init: new(false),
			Resources: container.Resources{
				Memory: 512 << 20, MemorySwap: 512 << 20, NanoCPUs: 2e9, PidsLimit: new(int64(99)),
				Ulimits: []*container.Ulimit{{Name: "core"}},
			},
		}, host)
	}
}

func TestTranslateRefusesWhatWouldOpenALock(t *testing.T) {
	for name, change := range map[string]func(*sandbox.Spec){
		"the root itself":  func(s *sandbox.Spec) { s.Agent = "" },
		"above the root":   func(s *sandbox.Spec) { s.Agent = ".." },
		"a deeper folder":  func(s *sandbox.Spec) { s.Agent = `alpha\link` },
		"a start outside":  func(s *sandbox.Spec) { s.Folder = "../tmp" },
		"no seccomp":       func(s *sandbox.Spec) { s.Seccomp = "unconfined" },
		"no memory limit":  func(s *sandbox.Spec) { s.Limits.MemoryMB = 0 },
		"no CPU limit":     func(s *sandbox.Spec) { s.Limits.CPUs = math.NaN() },
		"no process limit": func(s *sandbox.Spec) { s.Limits.Processes = -1 },
		"no /tmp limit":    func(s *sandbox.Spec) { s.Limits.TmpMB = 0 },
	} {
		spec := goodSpec()
		change(&spec)
		_, _, err := translate(spec, "home", twoCores)
		assert.Error(t, err, name)
	}
}
