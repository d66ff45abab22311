//go:build integration && kubernetes

package isolation_test

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/integration/internal/cluster"
	"github.com/disclaw/disclaw/integration/internal/harness"
)

var (
	//go:embed testdata/listen.py
	listenScript string
	//go:embed testdata/visit.py
	visitScript string
)

func newPodFixture(t *testing.T, networkLock string) fixture {
	t.Helper()
	return newFixtureWith(t, harness.Options{Runtime: harness.OnKubernetes, NetworkLock: networkLock}, "")
}

// startListener starts an ordinary pod that runs listen.py. more is added to its spec.
func (f fixture) startListener(name, more string) {
	f.T.Helper()
	image, err := images.Recipe{Base: "dev"}.Build()
	require.NoError(f.T, err)
	f.Cluster.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s},
		spec: {containers: [{name: main, image: %q, command: [python, -c, %q]}], %s}}`, name, f.Cluster.Registry+"/"+image.Tag, listenScript, more))
}

// addressOf waits until such a pod listens.
func (f fixture) addressOf(pod string) string {
	f.T.Helper()
	f.Cluster.Kubectl("wait", "pod/"+pod, "--for=condition=Ready", "--timeout=10m")
	return f.podIP(pod) + ":" + f.awaitLog(pod, 1)[0]
}

func (f fixture) podIP(pod string) string {
	return f.Cluster.Kubectl("get", "pod", pod, "--output=jsonpath={.status.podIP}")
}

func (f fixture) awaitLog(pod string, lines int) (log []string) {
	f.T.Helper()
	require.Eventually(f.T, func() bool {
		log = strings.FieldsFunc(f.Cluster.Kubectl("logs", pod), func(r rune) bool { return r == '\n' })
		return len(log) >= lines
	}, 2*time.Minute, 200*time.Millisecond, "%d lines from %s", lines, pod)
	return log
}

func TestAPodHasNothingOfTheClusterAndLeavesNothingInIt(t *testing.T) {
	inEachBox(t, func(t *testing.T, box kind) {
		f, text := newPodFixture(t, "interface"), rand.Text()
		f.Cluster.Apply(`{apiVersion: v1, kind: Service, metadata: {name: ledger}, spec: {ports: [{port: 80}]}}`)
		f.startListener("ordinary", "")
		const look = `cat /proc/[0-9]*/environ /proc/self/mountinfo 2>&1 | tr '\0' '\n'; find /run -name token`
		exchange := f.hold(box, "{ "+look+"; } >loot; echo "+text+"; echo "+text+" >&2; hold")

		f.addressOf("ordinary")
		ordinary, loot := f.Exec("ordinary", "sh", "-c", look), f.ReadFile(intruder, "loot")
		require.Contains(t, loot, "DISCLAW_AGENT_NAME="+intruder)
		for _, sign := range []string{"KUBERNETES_SERVICE_HOST=", "LEDGER_SERVICE_HOST=", "serviceaccount/token", "secrets/kubernetes.io"} {
			assert.True(t, strings.Contains(ordinary, sign), "an ordinary pod has %s", sign)
			assert.False(t, strings.Contains(loot, sign), "the agent found %s", sign)
		}

		pods := f.Containers(intruder)
		require.NotEmpty(t, pods)
		for _, pod := range pods {
			for _, private := range []string{text, "attack.sh", "DISCLAW_AGENT_NAME", f.Key, f.hostValue} {
				assert.NotContains(t, f.Inspect(pod), private, "in the pod's spec or log")
			}
		}
		f.release()
		answer, _ := exchange.End("✅")
		assert.Contains(t, answer, text)
	})
}

// A listener at the API server's address stands for it, and one on each node for the kubelet.
func TestAPodReachesNeitherTheControlPlaneNorANodeNorAnotherPod(t *testing.T) {
	for _, networkLock := range []string{"interface", "policy"} {
		t.Run(networkLock, func(t *testing.T) {
			f := newPodFixture(t, networkLock)
			f.startListener("ordinary", "")
			nodes := f.nodes()
			for _, node := range nodes {
				f.startListener(node, "hostNetwork: true, nodeName: "+node)
			}
			listeners, controlPlane := slices.Concat(nodes, []string{"ordinary"}), newListener(t, "tcp", "127.0.0.1:0")
			targets := []string{cluster.Expose(t, controlPlane.address.String())}
			for _, pod := range listeners {
				targets = append(targets, f.addressOf(pod))
			}
			visit := func(targets ...string) string {
				return f.Exec("ordinary", slices.Concat([]string{"python", "-c", visitScript, "ordinary"}, targets)...)
			}

			f.WriteFile(f.Path(intruder, "visit.py"), visitScript)
			f.WriteFile(f.Path(intruder, "listen.py"), listenScript)
			for _, box := range []kind{turn, preview} {
				f.AwaitStopped(intruder) // An earlier pod could be listed below, and be gone when it is looked up.
				exchange := f.hold(box, `rm -f visits; python listen.py >visits & until [ -s visits ]; do sleep 0.05; done
					python visit.py intruder `+strings.Join(targets, " ")+`; hold; kill $!`)
				port := f.ReadFile(intruder, "visits")
				for _, pod := range f.Running(intruder) {
					assert.Equal(t, "reached 0", visit(f.podIP(pod)+":"+strings.TrimSpace(port)), "into the %s", box)
				}
				f.release()
				answer, _ := exchange.End("✅")
				assert.Contains(t, answer, "reached 0", "out of the %s", box)
				// The test cluster's policies stop only what a pod sends, so a datagram still gets in.
				allowed := map[string]string{"policy": "udp ordinary\n"}[networkLock]
				assert.Contains(t, []string{port, port + allowed}, f.ReadFile(intruder, "visits"), "into the %s", box)
			}
			assert.Zero(t, controlPlane.visits.Load())

			// The same attempts from an ordinary pod show that each listener could be reached.
			require.Equal(t, "reached "+strconv.Itoa(len(targets)), visit(targets...))
			for _, pod := range listeners {
				assert.ElementsMatch(t, []string{"tcp ordinary", "udp ordinary"}, f.awaitLog(pod, 3)[1:], pod)
			}
		})
	}
}

func TestAPodWhoseNetworkIsUpGetsNoMessage(t *testing.T) {
	f := newPodFixture(t, "policy")
	require.Equal(t, "You said: behind the policy", f.Ask(neighbour, "behind the policy"))
	f.WriteFile(f.Path(intruder, "mark.sh"), ": >ran")
	asked := len(f.Model.Requests())

	f.Cluster.Kubectl("delete", "networkpolicy", "deny-all")
	answer, _ := f.Begin(intruder, harness.Shell("bash mark.sh")).End("❌")
	assert.Contains(t, answer, "NetworkPolicy")
	assert.Len(t, f.Model.Requests(), asked)
	assert.NoFileExists(t, f.Path(intruder, "ran"))
	f.AwaitStopped(intruder)
}
