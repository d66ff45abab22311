// Package cluster lets tests use and disturb the Kubernetes cluster of scripts/cluster.sh.
// A test that kills a node must not run beside another on the cluster.
package cluster

import (
	"bytes"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Volume makes the volume that a claim of that name will get, and returns its folder on this machine.
// The end of the test deletes the whole namespace.
func Volume(t testing.TB, namespace, claim string) string {
	t.Helper()
	t.Cleanup(func() { script(t, "remove", namespace) })
	return script(t, "volume", namespace, claim)
}

// Expose takes the address of a TCP listener on 127.0.0.1, and returns the one at which pods reach it.
func Expose(t testing.TB, address string) string {
	t.Helper()
	_, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	return script(t, "expose", port)
}

// KillNode ends node1 or node2 as a power cut would. The end of the test revives it, if revive has not.
func KillNode(t testing.TB, name string) (revive func()) {
	t.Helper()
	revive = func() { script(t, "revive", name) } // It can be repeated.
	t.Cleanup(revive)
	script(t, "kill", name)
	return revive
}

func script(t testing.TB, verb string, args ...string) string {
	t.Helper()
	// With -trimpath, runtime.Caller does not know the checkout.
	root := output(t, "go", "list", "-m", "-f", "{{.Dir}}")
	return output(t, root+"/scripts/cluster.sh", append([]string{verb}, args...)...)
}

func output(t testing.TB, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	text, err := cmd.Output()
	require.NoError(t, err, "%s: %s", cmd, &stderr)
	return strings.TrimSpace(string(text))
}
