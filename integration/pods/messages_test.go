//go:build integration && kubernetes

package pods_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func awaitText(f *harness.Fixture, text string) {
	f.Await(text, func() bool { return strings.Contains(strings.Join(f.Texts("alpha"), "\n"), text) })
}

func TestAMessageWaitsForQuotaAndSaysSo(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Runtime: harness.OnKubernetes})
	f.Serve().AwaitOutput("sandbox proved")
	f.NewAgent("alpha", "sandboxed")
	f.Cluster.Kubectl("create", "quota", "none", "--hard=pods=0")
	f.Cluster.Kubectl("wait", "quota/none", "--for=jsonpath={.status.hard.pods}=0")

	message := f.Say("alpha", "hello")
	awaitText(f, "quota has no room for the agent's pod (exceeded quota: none")
	f.Cluster.Kubectl("delete", "quota", "none")
	assert.Equal(t, "✅", f.Outcome(message))
	assert.Equal(t, []string{"You said: hello"}, f.Texts("alpha"))
}

func TestAnEvictionAfterAToolIsReportedWithItsCause(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Runtime: harness.OnKubernetes, Script: func(_ context.Context, request simmodel.Request) simmodel.Reply {
		if request.Step() == 0 {
			return simmodel.Call("Write", harness.File{Path: "/workspace/once.md", Content: "once"})
		}
		return simmodel.Say("Half a thought").ThenHang()
	}})
	f.Serve().AwaitOutput("sandbox proved")
	f.NewAgent("alpha", "sandboxed")
	message := f.Say("alpha", "work")
	awaitText(f, "Half a thought")

	pod, eviction := f.Running("alpha")[0], filepath.Join(t.TempDir(), "eviction.json")
	require.NoError(t, os.WriteFile(eviction, []byte(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+pod+`"}}`), 0o600))
	f.Cluster.Kubectl("create", "--raw", "/api/v1/namespaces/"+f.Cluster.Namespace+"/pods/"+pod+"/eviction", "--filename", eviction)
	assert.Equal(t, "❌", f.Outcome(message))
	awaitText(f, "The cluster ended the agent's pod (Eviction API: evicting).")
}
