//go:build integration

package isolation_test

import (
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

// doctor holds the report of one run. It is about the runtime, which all tests share.
var doctor struct {
	sync.Mutex
	report string
}

// assertDoctorNames is for a lock that a test has found missing. The operator must be told of it.
func (f fixture) assertDoctorNames(lock, pattern string) {
	f.T.Helper()
	doctor.Lock()
	defer doctor.Unlock()
	if doctor.report == "" {
		run := f.Launch([]string{"doctor"})
		require.Zero(f.T, run.Wait(), run.Output())
		doctor.report = run.Output()
	}
	f.T.Logf("%s lacks the lock on %s", f.Runtime, lock)
	assert.Regexp(f.T, pattern, doctor.report, "the doctor does not name the missing lock on %s", lock)
}

// processLimit is the profile's, except in a pod, where only the kubelet can set one.
func (f fixture) processLimit() (limit int) {
	f.T.Helper()
	if f.Runtime != harness.OnKubernetes {
		return mostProcesses
	}
	f.assertDoctorNames("a profile's processes", "a pod lacks this lock: .*processes")
	for _, node := range f.nodes() {
		var settings struct{ KubeletConfig struct{ PodPidsLimit int } }
		f.Cluster.Get("/api/v1/nodes/"+node+"/proxy/configz", &settings)
		require.Positive(f.T, settings.KubeletConfig.PodPidsLimit, "the kubelet of %s needs a podPidsLimit", node)
		limit = max(limit, settings.KubeletConfig.PodPidsLimit)
	}
	return limit
}

func (f fixture) nodes() []string {
	return strings.Fields(f.Cluster.Kubectl("get", "nodes", "--output=jsonpath={.items[*].metadata.name}"))
}
