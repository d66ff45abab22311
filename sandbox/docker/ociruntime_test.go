package docker

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/sandbox/internal/seccomp"
)

func TestARuntimeThatCannotBeUsedIsNamed(t *testing.T) {
	for _, c := range []struct {
		name, flag string
		podman     bool
		want       error
		text       string
	}{
		{"runsc", "--ignore-cgroups=false", false, nil, ""},
		{"runsc", "--overlay2=root:self", false, nil, ""},
		{"runc", "", true, nil, ""},
		{"kata", "", false, ErrOCIRuntime, `it is "kata", and the engine has runc, runsc`},
		{"runsc", "", true, ErrOCIRuntime, "containers.conf"},
		{"runsc", "--ignore-cgroups", false, ErrGVisor, "has --ignore-cgroups"},
		{"runsc", "-overlay2 all:memory", false, ErrGVisor, "has --overlay2 all:memory"},
	} {
		f, s := newFakeDaemon(t)
		s.opts.OCIRuntime, f.info.DefaultRuntime = c.name, "runc"
		f.info.Runtimes = map[string]system.RuntimeWithStatus{"runc": {}, "runsc": {Runtime: system.Runtime{Args: strings.Fields("--oci-seccomp " + c.flag)}}}
		if c.podman {
			f.version.Components = []types.ComponentVersion{{Name: "Podman Engine"}}
		}
		err := s.Check(t.Context())
		require.ErrorIs(t, err, c.want, "%+v", c)
		if c.want != nil {
			assert.ErrorContains(t, err, c.text)
		}
	}
}

func TestOnlyTheKernelsAnswerShowsGVisor(t *testing.T) {
	const gVisor, linux = "Linux version 4.4.0 #1 SMP Sun Jan 10 15:06:54 PST 2016\n", "Linux version 6.1.0 (gcc 12) #1 SMP\n"
	for _, c := range []struct {
		name, answer string
		gVisor       bool
		err          error
	}{
		{"runsc", gVisor + "Seccomp:\t2\n", true, nil},
		{"other", gVisor + "Seccomp:\t2\n", true, nil},
		{"other", linux + "Seccomp:\t2\n", false, nil},
		{"runsc", linux + "Seccomp:\t2\n", false, ErrOCIRuntime},
		{"runsc", gVisor + "Seccomp:\t0\n", false, ErrGVisor},
		{"other", linux + "Seccomp:\t0\n", false, ErrUnsafe},
	} {
		o, err := chooseRuntime("", system.Info{DefaultRuntime: c.name}, false)
		require.NoError(t, err)
		require.False(t, o.known)
		found, err := o.judge(c.answer)
		require.ErrorIs(t, err, c.err, "%+v", c)
		assert.Equal(t, c.gVisor, found, "%+v", c)
	}
}

func TestGVisorGetsClone3AndCountsProcessesItself(t *testing.T) {
	list, err := seccomp.Profile("strict")
	require.NoError(t, err)
	host := twoCores
	host.runtime = &ociRuntime{name: "runsc", namedGVisor: true}
	_, config, err := translate(goodSpec(), "home", host)
	require.NoError(t, err)
	assert.Contains(t, config.SecurityOpt, "seccomp="+list, "a name opens nothing")

	host.gVisor = true
	_, config, err = translate(goodSpec(), "home", host)
	require.NoError(t, err)
	assert.Equal(t, "runsc", config.Runtime)
	assert.Contains(t, config.SecurityOpt, "seccomp="+seccomp.ForGVisor(list))
	assert.Contains(t, config.Ulimits, &container.Ulimit{Name: "nproc", Soft: 99, Hard: 99})
}

func TestPodmanGetsTheSeccompListByItsOwnPath(t *testing.T) {
	ours := t.TempDir()
	options, remove, err := seccompAsFile([]string{"no-new-privileges", "seccomp={}"}, ours, location{path: "/on/the/host"})
	require.NoError(t, err)
	folder, name := path.Split(options[1])
	assert.Equal(t, []string{"no-new-privileges", "seccomp=/on/the/host/"}, []string{options[0], folder})
	written, err := os.ReadFile(filepath.Join(ours, name))
	require.NoError(t, err)
	assert.Equal(t, "{}", string(written))
	remove()
	assert.NoFileExists(t, filepath.Join(ours, name))
}
