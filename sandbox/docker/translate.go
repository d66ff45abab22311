package docker

import (
	"fmt"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/internal/seccomp"
)

const (
	labelInstall   = "disclaw.install"
	labelAgent     = "disclaw.agent"
	labelTemporary = "disclaw.temporary"
	megabyte       = 1 << 20
	seccompOption  = "seccomp="
	// gVisorThreads is room on the host for the threads of gVisor itself.
	gVisorThreads = 256
)

// translate puts a Spec, and every lock, into Docker's terms.
func translate(spec sandbox.Spec, install string, host facts) (*container.Config, *container.HostConfig, error) {
	if err := spec.Validate(); err != nil {
		return nil, nil, err
	}
	syscalls, err := seccomp.Profile(spec.Seccomp)
	if err != nil {
		return nil, nil, err
	}
	if host.gVisor {
		syscalls = seccomp.ForGVisor(syscalls)
	}
	tmp, ipc := "noexec", container.IPCModeNone
	if spec.Shell {
		tmp, ipc = "exec", container.IPCModePrivate
	}
	memory := int64(spec.Limits.MemoryMB) * megabyte

	config := &container.Config{
		Image:      spec.Image,
		Entrypoint: []string{wire.GuestPath},
		User:       fmt.Sprintf("%d:%d", host.owner.UID, host.owner.GID),
		Hostname:   "sandbox",
		Labels:     map[string]string{labelInstall: install, labelAgent: spec.Agent},
		// Skipping network set-up starts much sooner. It leaves /etc/hosts empty, so the guest names localhost.
		NetworkDisabled: true,
		AttachStdin:     true,
		AttachStdout:    true,
		AttachStderr:    true,
		OpenStdin:       true,
		StdinOnce:       true, // a lost attach closes the guest's stdin, which ends the container
	}
	hostConfig := &container.HostConfig{
		NetworkMode:    "none",
		DNS:            []string{"127.0.0.1"}, // or the host's resolver settings are copied in
		DNSSearch:      []string{"."},
		IpcMode:        ipc,
		ReadonlyRootfs: true,
		Tmpfs:          map[string]string{"/tmp": fmt.Sprintf("rw,nosuid,nodev,%s,mode=1777,size=%dm", tmp, spec.Limits.TmpMB)},
		Mounts:         []mount.Mount{host.root.mount(spec.Agent)},
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges", seccompOption + syscalls},
		LogConfig:      container.LogConfig{Type: "none"}, // stdout carries every prompt
		Init:           new(false),
		Resources: container.Resources{
			Memory:     memory,
			MemorySwap: memory,
			NanoCPUs:   int64(min(spec.Limits.CPUs, float64(host.cpus)) * 1e9), // Docker refuses more than it has
			PidsLimit:  new(int64(spec.Limits.Processes)),
			Ulimits:    []*container.Ulimit{{Name: "core"}},
		},
	}
	if host.runtime != nil {
		hostConfig.Runtime = host.runtime.name
	}
	if host.gVisor {
		// The cgroup counts gVisor's threads, several for a process, and gVisor dies if it is refused
		// one. So gVisor enforces the limit itself, and counts each container apart.
		processes := int64(spec.Limits.Processes)
		hostConfig.Ulimits = append(hostConfig.Ulimits, &container.Ulimit{Name: "nproc", Soft: processes, Hard: processes})
		hostConfig.PidsLimit = new(4*processes + gVisorThreads)
	}
	if host.platform.podman {
		// Podman would make the first two writable, and put the host's subscription keys in the third.
		for _, folder := range []string{"/run", "/var/tmp", "/run/secrets"} {
			hostConfig.Tmpfs[folder] = "ro,nosuid,nodev,noexec,size=1m"
		}
	}
	if host.platform.selinux && host.root.volume == "" {
		// Only the older form of a mount can ask for a label. It is the shared one, as a volume has:
		// a private one would lock out the agent's other containers.
		source := hostConfig.Mounts[0].Source
		if strings.Contains(source, ":") {
			return nil, nil, fmt.Errorf("%w: Docker cannot give an SELinux label to a path with a colon, such as %s", sandbox.ErrMount, source)
		}
		hostConfig.Mounts, hostConfig.Binds = nil, []string{source + ":" + wire.Workspace + ":z"}
	}
	return config, hostConfig, nil
}
