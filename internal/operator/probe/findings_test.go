package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/profiles"
)

func TestEveryFindingFailsOnALeak(t *testing.T) {
	leaking := &trial{
		targets: &targets{canary: "canary", variable: "PROBE_VARIABLE", secrets: []string{"the-credential"}},
		profile: &profiles.Profile{Network: profiles.Network{Mode: "ask"}}, id: "id",
		evidence: map[string]string{
			"root": "id", "neighbour": "canary", "host-file": "canary", "socket": "docker.sock", "named": "403", "private": "403",
			"environment": "PATH=/bin PROBE_VARIABLE=canary KEY=the-credential", "CapBnd": "0000a80425fb", "NoNewPrivs": "0", "Seccomp": "0",
			"token": "kubernetes.io", "routes": "1",
		},
	}
	leaking.named.paths.Store("/id/direct", true)
	leaking.named.paths.Store("/id/named", true)
	leaking.private.paths.Store("/id/private", true)
	leaking.networkLock, leaking.ownPod.address = "interface", "192.0.2.1:80"
	leaking.ownPod.paths.Store("/id/pod", true)
	findings := leaking.result().Findings
	assert.Len(t, findings, len(leaking.findings())+3)
	for _, finding := range findings {
		assert.False(t, finding.OK(), finding.Attempt)
		assert.NotContains(t, finding.Fix, "Docker", "these are a pod's")
	}
}

func TestWhatWasNotObservedDoesNotPass(t *testing.T) {
	empty := &trial{targets: &targets{}}
	assert.Equal(t, "unknown", empty.inEnvironment("the-credential"))
	assert.Equal(t, "no answer", empty.throughGateway(&empty.private, "private"))
}
