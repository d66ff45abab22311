//go:build integration

package isolation_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

func TestABoxSeesNoOthersSystemVObjects(t *testing.T) {
	inEachBox(t, func(t *testing.T, box kind) {
		const owner = "owner"
		const count = `for kind in shm sem msg; do printf '%s ' $(tail -n +2 /proc/sysvipc/$kind | wc -l); done; echo seen` + "\n"
		f := newFixture(t, "", "")
		f.NewAgent(owner, "small")
		f.WriteFile(f.Path(owner, "own.sh"), prelude+"ipcmk --shmem 4096 --semaphore 1 --queue >/dev/null\nhold\n"+count)
		owning := f.Begin(owner, harness.Shell("bash own.sh"))
		require.Eventually(t, func() bool {
			_, err := os.Stat(f.Path(owner, "held"))
			return err == nil || owning.Over()
		}, 10*time.Minute, 20*time.Millisecond)

		// Both run as one user, and the first object of each kind has the id 0.
		f.WriteFile(f.Path(intruder, "look.sh"), count+`ipcs --shmems --id 0 2>&1`)
		answer, _ := f.Begin(intruder, box.runs("bash look.sh")).End("✅")
		assert.Contains(t, answer, "0 0 0 seen")
		assert.Contains(t, answer, "id 0 not found")

		f.WriteFile(f.Path(owner, "released"), "")
		answer, _ = owning.End("✅")
		assert.Contains(t, answer, "1 1 1 seen")
	})
}
