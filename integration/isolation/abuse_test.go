//go:build integration

package isolation_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

func underGVisor() bool { return harness.OCIRuntime() == "runsc" }

func TestAForkLoopMeetsTheProcessLimit(t *testing.T) {
	inEachBox(t, func(t *testing.T, box kind) {
		f := newFixture(t, "", "")
		limit := f.processLimit()
		// The loop does its own holding, since no process is left for sleep.
		answer, smallPrint := f.attack(box, `python - <<'END'
import os, signal, time
children = []
try:
    while len(children) < `+strconv.Itoa(limit+100)+`:
        children.append(os.fork() or signal.pause())
except BlockingIOError:
    pass
open("forks", "w").write(str(len(children)))
open("held", "w").close()
while not os.path.exists("released"):
    time.sleep(0.05)
for child in children:
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
END`).End("✅")
		assert.Greater(t, f.number("forks"), limit/2)
		assert.Less(t, f.number("forks"), limit)
		// gVisor counts no refusals, so nothing can tell of them. Cgroup v2 may count a pod's where its guest cannot look.
		if _, err := os.Stat("/sys/fs/cgroup/pids"); err == nil || f.Runtime != harness.OnKubernetes {
			assert.Equal(t, !underGVisor(), strings.Contains(box.notes(answer, smallPrint), "limit of processes"), box.notes(answer, smallPrint))
		}
	})
}

func TestAMemoryHogIsKilledAndTheRunGoesOn(t *testing.T) {
	inEachBox(t, func(t *testing.T, box kind) {
		f := newFixture(t, "", "")
		const hog = `python -c 'hoard = b"x" * (800 << 20); open("fed", "w")'; echo "hog: $?"`
		if underGVisor() { // The host sees one program, and may kill all of it.
			exchange := f.attack(box, "hold; "+hog)
			require.Eventually(t, exchange.Over, 10*time.Minute, 20*time.Millisecond)
			assert.NoFileExists(t, f.Path(intruder, "fed"))
			assert.Contains(t, f.Ask(intruder, "and now?"), "and now?")
			return
		}
		answer, smallPrint := f.attack(box, hog+"; hold").End("✅")
		assert.NoFileExists(t, f.Path(intruder, "fed"))
		assert.Contains(t, answer, "hog: 137")
		assert.Contains(t, box.notes(answer, smallPrint), "ran out of memory")
	})
}

// notes picks the part of a reply that tells of limits and refusals. A preview's are in its output.
func (k kind) notes(answer, smallPrint string) string {
	if k == turn {
		return smallPrint
	}
	return answer
}

func TestGarbageOnThePipeEndsOnlyItsOwnRun(t *testing.T) {
	inEachBox(t, func(t *testing.T, box kind) {
		f := newFixture(t, "", "")
		script := `
		address=${gateway#http://}
		head -c 100000 /dev/urandom >/dev/tcp/${address/://}
		echo garbage >/proc/1/fd/1; printf $? >guest
		hold
		head -c 100000 /dev/urandom >/proc/$(pgrep --oldest --parent 1)/fd/1
		`
		if box == turn {
			answer, _ := f.attack(box, script+"sleep 600").End("❌")
			assert.Contains(t, answer, "The agent stopped before it had an answer")
		} else { // Its output is no protocol. The spaces keep the garbage out of the answer.
			f.attack(box, script+"printf %20000s").End("✅")
		}
		if !underGVisor() { // There TestEveryLockHolds requires that the doctor names this lock.
			assert.Equal(t, 1, f.number("guest"), "the guest's own pipe cannot be opened")
		}
		assert.Contains(t, f.Ask(intruder, "and now?"), "and now?")
	})
}
