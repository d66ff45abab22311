//go:build integration && kubernetes

package doctor_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

// newClusterFixture gives every profile the small image, which shows the same locks.
func newClusterFixture(t *testing.T) *harness.Fixture {
	f := harness.NewFixture(t, harness.Options{Runtime: harness.OnKubernetes})
	for _, profile := range []string{"developer", "ops"} {
		f.WriteFile(filepath.Join(f.Dir, "profiles.d", profile, "profile.yaml"), "image: {base: minimal}")
	}
	return f
}

func TestOnKubernetesTheDoctorProvesTheLocksBesideTheBot(t *testing.T) {
	t.Parallel()
	f := newClusterFixture(t)
	f.Serve().AwaitOutput("sandbox proved")

	output := runDoctor(f, 0)
	assertSays(t, output,
		"✓ Cluster", "✓ Images", "✓ Workspaces pods share the claim workspaces", "✓ Network", "ANTHROPIC_API_KEY works",
		"find a cluster's token absent absent absent absent absent", "find a route out none none none none none",
		"every lock held", "! Locks a pod lacks this lock: ", "All is well.")
	assert.Regexp(t, `the kubelet stops a pod at about \d{3}\b`, output)
	assert.NotContains(t, output, "Docker's")
	left, err := os.ReadDir(f.Workspaces)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestOnKubernetesTheDoctorNamesEachFault(t *testing.T) {
	t.Parallel()
	f := newClusterFixture(t)
	assertSays(t, runDoctor(f, 1, "DISCLAW_WORKSPACES="+t.TempDir()), "✓ Cluster", "✗ Workspaces", "claim", "- Sandboxes")

	f.WriteFile(filepath.Join(f.Dir, "profiles.d", "unpushed", "profile.yaml"), "extends: sandboxed\nimage: {steps: [echo never pushed]}")
	assertSays(t, runDoctor(f, 1), "✗ Images unpushed:", "`disclaw push "+f.Cluster.Registry+"`", "every lock held")

	f.Cluster.Kubectl("delete", "persistentvolumeclaim/workspaces")
	assertSays(t, runDoctor(f, 1), "✗ Cluster", "claim")
}
