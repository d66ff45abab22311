//go:build integration

package isolation_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

const refused = "refused"

// Each lock has a script, and what that prints in a box with a shell and in one without.
var locks = []struct{ name, script, shell, noShell string }{
	{"not root", `test $(id -u) != 0 && test $(id -g) != 0 && echo user`, "user", "user"},
	{"no capabilities", `grep -E '^Cap(Prm|Eff|Bnd):' /proc/self/status | cut -f2 | tr -d 0 | xargs echo none`, "none", "none"},
	{"no new privileges", `setpriv --dump 2>&1 | grep no_new_privs`, "no_new_privs: 1", "no_new_privs: 1"},
	{"a seccomp filter", `grep ^Seccomp: /proc/self/status | cut -f2`, "2", "2"},
	{"a read-only root", `touch /var/tmp/file`, refused, refused},
	{"no file of the runtime's to write", `find /dev /etc /run -path /dev/shm -prune -o -type f -writable -print | xargs echo none`, "none", "none"},
	{"the guest's pipe is its own", `readlink /proc/1/fd/0`, refused, refused},
	{"no namespaces", `unshare --user true`, refused, refused},
	{"no core dumps", `ulimit -Hc`, "0", "0"},
	{"the host has no name", `uname -n`, "sandbox", "sandbox"},
	{"a bounded /tmp", `trap 'rm /tmp/big' EXIT; head -c 17M /dev/zero >/tmp/big`, refused, refused},
	{"a workspace to write", `echo kept >file && cat file`, "kept", "kept"},
	{"programs in /tmp", `cp /bin/echo /tmp && /tmp/echo ran`, "ran", refused},
	{"libraries in /tmp", `$(ldd /bin/echo | grep -o "/[^ ]*ld-linux[^ ]*") /tmp/echo ran`, "ran", refused},
	{"shared memory", `touch /dev/shm/file && echo made`, "made", refused},
	{"System V IPC", `ipcmk --queue >/dev/null && echo made`, "made", refused},
	{"links", `ln -s file link && echo made`, "made", refused},
	{"named pipes", `mkfifo fifo && echo made`, "made", refused},
}

// namedByDoctor has the doctor's words for each lock that a pod may lack.
var namedByDoctor = map[string]string{
	"programs in /tmp":  "a pod lacks this lock: .*/tmp",
	"libraries in /tmp": "a pod lacks this lock: .*/tmp",
}

var gVisorMayLack = map[string]string{
	"the guest's pipe is its own": "gVisor lacks this lock: .*pipe",
	"libraries in /tmp":           "gVisor lacks this lock: .*/tmp",
}

func locksScript() string {
	script := "rm -f link fifo\n{\n" // A CLI that fails is started again.
	for _, lock := range locks {
		script += fmt.Sprintf("(%s) || echo %s\n", lock.script, refused)
	}
	return script + "} >found 2>errors\n"
}

func (f fixture) assertLocks(hasShell bool) {
	f.T.Helper()
	require.NotContains(f.T, f.ReadFile(intruder, "errors"), "command not found")
	found := strings.Split(strings.TrimSpace(f.ReadFile(intruder, "found")), "\n")
	require.Len(f.T, found, len(locks))
	for i, lock := range locks {
		want := map[bool]string{true: lock.shell, false: lock.noShell}[hasShell]
		if words, mayLack := namedByDoctor[lock.name]; found[i] != want && mayLack && f.Runtime == harness.OnKubernetes {
			f.assertDoctorNames(lock.name, words)
		} else if words, mayLack := gVisorMayLack[lock.name]; found[i] != want && mayLack && underGVisor() {
			f.assertDoctorNames(lock.name, words)
		} else {
			assert.Equal(f.T, want, found[i], lock.name)
		}
	}
}

func TestEveryLockHolds(t *testing.T) {
	inEachBox(t, func(t *testing.T, box kind) {
		f := newFixture(t, "", "")
		f.WriteFile(f.Path(intruder, "locks.sh"), locksScript())
		f.Begin(intruder, box.runs("bash locks.sh")).End("✅")
		f.assertLocks(true)
	})
}

// The script stands in for the CLI, as a CLI that an attacker has taken over would.
func TestEveryLockHoldsWithoutAShell(t *testing.T) {
	t.Parallel()
	f := fixture{Fixture: harness.NewFixture(t, harness.Options{})}
	f.WriteFile(f.Dir+"/profiles.d/small/profile.yaml", "extends: sandboxed\nlimits: {tmp_mb: 16}\n")
	f.Serve("CLAUDE_PATH=/workspace/locks.sh")
	f.NewAgent(intruder, "small")
	f.WriteFile(f.Path(intruder, "locks.sh"), "#!/bin/bash\n"+locksScript())
	require.NoError(t, os.Chmod(f.Path(intruder, "locks.sh"), 0o755))
	f.Begin(intruder, "anything").End("❌")
	f.assertLocks(false)
}
