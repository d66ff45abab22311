package doctor

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/internal/operator/probe"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/kubernetes"
)

func TestTheKubeletsProcessLimitIsNamed(t *testing.T) {
	developer := &profiles.Profile{Name: "developer"}
	developer.Limits.Processes = 1024
	say := func(limit int, err error) string {
		var out strings.Builder
		reportProcessLimit(&report{ctx: t.Context(), out: &out}, limit, err, []*profiles.Profile{developer})
		return strings.Join(strings.Fields(out.String()), " ")
	}
	assert.Equal(t, "✓ Processes the kubelet stops a pod at about 1010", say(1010, nil))
	assert.Regexp(t, "^! .* below limits.processes of developer Fix: Raise podPidsLimit", say(240, nil))
	assert.Regexp(t, "^! .* met no limit.* Fix: Set podPidsLimit", say(probe.MaxForks, nil))
	assert.Regexp(t, "^! .* not known: evicted", say(0, errors.New("evicted")))
}

func TestTheLocksThatANodeLacksAreNamed(t *testing.T) {
	var out strings.Builder
	reportMissingLocks(&report{ctx: t.Context(), out: &out}, new(kubernetes.Runtime), probe.Node{MissingLocks: []string{"the node needs Landlock"}})
	assert.Regexp(t, "^! Locks .*podPidsLimit.* ! Locks a pod lacks this lock: the node needs Landlock$", strings.Join(strings.Fields(out.String()), " "))
}

func TestAFailedStartIsReportedUnderItsCause(t *testing.T) {
	for failure, want := range map[error]string{
		fmt.Errorf("%w: %w: no marker", kubernetes.ErrMount, sandbox.ErrMount): "^✗ Workspaces .*kubernetes.claim.*: no marker",
		fmt.Errorf("%w: nothing arrived", sandbox.ErrMount):                    "^✗ Workspaces .*kubernetes.claim.*: nothing arrived",
		kubernetes.ErrMount:    "^✗ Workspaces .*kubernetes.claim",
		sandbox.ErrNetworkOpen: "^✗ Network ",
		kubernetes.ErrRefused:  "^✗ Pods ",
	} {
		var out strings.Builder
		reportFailedStart(&report{ctx: t.Context(), out: &out}, failure)
		assert.Regexp(t, want, out.String())
		assert.NotContains(t, out.String(), "Docker")
	}
}
