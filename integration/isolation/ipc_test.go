//go:build integration

package isolation_test

import (
	"fmt"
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
		// The lookups are by key, since gVisor has no /proc/sysvipc.
		const script = `perl -e 'print join(" ", map { defined $_ ? 1 : 0 } scalar shmget(7, 4096, %[1]s), scalar semget(7, 1, %[1]s), scalar msgget(7, %[1]s)), " seen\n"'` + "\n"
		create, count := fmt.Sprintf(script, "01600"), fmt.Sprintf(script, "0")
		f := newFixture(t, "", "")
		f.NewAgent(owner, "small")
		f.WriteFile(f.Path(owner, "own.sh"), prelude+"{ "+create+"} >/dev/null\nhold\n"+count)
		owning := f.Begin(owner, harness.Shell("bash own.sh"))
		require.Eventually(t, func() bool {
			_, err := os.Stat(f.Path(owner, "held"))
			return err == nil || owning.Over()
		}, 10*time.Minute, 20*time.Millisecond)

		// Both run as one user.
		f.WriteFile(f.Path(intruder, "look.sh"), count)
		answer, _ := f.Begin(intruder, box.runs("bash look.sh")).End("✅")
		assert.Contains(t, answer, "0 0 0 seen")

		f.WriteFile(f.Path(owner, "released"), "")
		answer, _ = owning.End("✅")
		assert.Contains(t, answer, "1 1 1 seen")
	})
}
