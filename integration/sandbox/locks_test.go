//go:build integration

package sandbox_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/sandbox"
)

func TestLocks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	neighbour := filepath.Join(f.root, "beta", "neighbours-file")
	require.NoError(t, os.Mkdir(filepath.Dir(neighbour), 0o777))
	require.NoError(t, os.WriteFile(neighbour, nil, 0o666))
	onHost, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer onHost.Close()

	checks := []struct{ script, strict, standard string }{
		{`test $(id -u) != 0 && echo $PWD $PPID`, "/workspace 1", ""},
		{`grep -E '^(CapEff|CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2 | xargs`, "0000000000000000 0000000000000000 1 2", ""},
		{`tail -n +3 /proc/net/dev | cut -d: -f1 | xargs`, "lo", ""},
		{`echo >/dev/tcp/` + strings.Replace(onHost.Addr().String(), ":", "/", 1), "refused", ""},
		{`touch /var/tmp/file`, "refused", ""},
		{`ls /workspace/../beta/neighbours-file || ls '` + neighbour + `'`, "refused", ""},
		{`readlink /proc/1/fd/0`, "refused", ""},
		{`unshare --user true`, "refused", ""},
		{`ipcmk --queue >/dev/null && echo made`, "refused", "made"},
		{`head -c 5M /dev/zero >/tmp/big`, "refused", ""},
		{`rm /tmp/big; echo kept >file && cat file`, "kept", ""},
		{`cp /bin/echo /tmp && /tmp/echo ran`, "refused", "ran"},
		{`ln -sf file link && echo linked`, "refused", "linked"},
		{`mkfifo fifo && echo made`, "refused", "made"},
		{`getent ahosts localhost | cut -d' ' -f1 | uniq`, "127.0.0.1", ""},
		{`getent ahosts localhost.test`, "refused", ""},
	}
	for _, list := range []string{"strict", "standard"} {
		var script strings.Builder
		for _, check := range checks {
			fmt.Fprintf(&script, "(%s) || echo refused\n", check.script)
		}
		spec := f.spec(script.String())
		spec.Seccomp, spec.Shell = list, list == "standard"
		output, exit := f.run(spec)
		lines := strings.Split(output, "\n")
		require.Len(t, lines, len(checks), "%s\n%+v", output, exit)
		require.NotContains(t, exit.Stderr, "command not found")
		for i, check := range checks {
			want := check.strict
			if spec.Shell && check.standard != "" {
				want = check.standard
			}
			assert.Equal(t, want, lines[i], "%s: %s", list, check.script)
		}
	}
	assert.Equal(t, []string{"fifo", "file", "link"}, f.files("alpha"))
}

func TestDockerSeesTheLocksButNotTheEnvironment(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	spec := f.spec("")
	spec.Command, spec.Env = []string{"cat", "/proc/self/environ", "-"}, []string{"ONLY=for-the-command"}
	c := f.start(spec)

	seen, err := f.docker.ContainerInspect(t.Context(), f.containers()[0].ID)
	require.NoError(t, err)
	assert.True(t, seen.HostConfig.ReadonlyRootfs)
	assert.EqualValues(t, "none", seen.HostConfig.NetworkMode)
	assert.Equal(t, "none", seen.HostConfig.LogConfig.Type)
	assert.EqualValues(t, 64<<20, seen.HostConfig.Memory)
	assert.EqualValues(t, 64, *seen.HostConfig.PidsLimit)
	assert.EqualValues(t, 1e9, seen.HostConfig.NanoCPUs)
	assert.Equal(t, "alpha", seen.Config.Labels["disclaw.agent"])
	require.Len(t, seen.Mounts, 1)
	assert.Equal(t, "/workspace", seen.Mounts[0].Destination)
	whole, err := json.Marshal(seen)
	require.NoError(t, err)
	assert.NotContains(t, string(whole), "for-the-command")

	output, exit := f.finish(c)
	assert.Equal(t, "ONLY=for-the-command\x00", output)
	assert.Equal(t, sandbox.Exit{}, exit)
}

func TestMemoryHogIsKilled(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	_, exit := f.run(f.spec("head -c 500M /dev/zero | tail"))
	assert.True(t, exit.OutOfMemory, "%+v", exit)
	assert.Equal(t, 137, exit.Code)
}

func TestWrongMountIsRefused(t *testing.T) {
	t.Parallel()
	first, second, link := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "root")
	require.NoError(t, os.Symlink(first, link))
	f := newFixtureAt(t, link, "test-"+filepath.Base(filepath.Dir(first)))
	require.NoError(t, sandbox.Prove(t.Context(), f, f.image))
	require.Equal(t, []string{"alpha"}, f.files("."))

	// From here on, this process and Docker mean different folders.
	require.NoError(t, os.Remove(link))
	require.NoError(t, os.Symlink(second, link))
	require.NoError(t, os.Mkdir(filepath.Join(second, "alpha"), 0o750))

	_, err := f.Start(t.Context(), f.spec("touch ran"))
	require.ErrorIs(t, err, sandbox.ErrMount)
	assert.NoFileExists(t, filepath.Join(first, "alpha", "ran"))
	assert.Empty(t, f.files("alpha"))
	require.ErrorIs(t, sandbox.Prove(t.Context(), f, f.image), sandbox.ErrMount)
	require.NoError(t, f.Close())
	assert.Empty(t, f.containers())
}
