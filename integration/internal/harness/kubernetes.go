package harness

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/cluster"
)

// A Cluster is one Fixture's part of the test cluster: a namespace, with a claim on a folder that
// this machine and the nodes share. The program itself runs on this machine.
type Cluster struct {
	Namespace string
	// Registry is the setting of that name.
	Registry string

	t                               testing.TB
	kubeconfig, folder, networkLock string
	// ownAddress is where pods reach the program, if they need to.
	ownAddress string
}

// The volume and the claim name each other, so that no test's claim binds another's volume.
const clusterObjects = `
{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: NAME}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany],
  hostPath: {path: "FOLDER"}, claimRef: {namespace: NAME, name: workspaces}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: workspaces}, spec: {volumeName: NAME, storageClassName: "",
  accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
`

const denyAll = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny-all},
  spec: {podSelector: {matchLabels: {app.kubernetes.io/name: disclaw-agent}}, policyTypes: [Ingress, Egress]}}`

// probePort is where the program listens for the pods that prove a policy.
const probePort = "17879"

func newCluster(t testing.TB, networkLock string) *Cluster {
	t.Helper()
	variable := func(name string) string {
		require.NotEmpty(t, os.Getenv(name), "%s is not set: see the tests on Kubernetes in docs/development.md", name)
		return os.Getenv(name)
	}
	name := "test-" + strings.ToLower(rand.Text()[:10])
	if networkLock == "policy" {
		name = "enforced-" + name // The test cluster enforces policies only in such namespaces.
	}
	c := &Cluster{
		Namespace: name, Registry: variable("DISCLAW_TEST_REGISTRY"), t: t, networkLock: networkLock,
		kubeconfig: variable("KUBECONFIG"), folder: filepath.Join(variable("DISCLAW_TEST_SHARED"), name),
	}
	require.NoError(t, os.Mkdir(c.folder, 0o755))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("in the namespace %s:\n%s\n%s", name, c.Kubectl("get", "pods"), c.Kubectl("get", "events", "--field-selector=type=Warning"))
		}
		c.Kubectl("delete", "pods", "--all", "--now") // It waits, so nothing writes in the folder afterwards.
		c.Kubectl("delete", "namespace/"+name, "persistentvolume/"+name, "--wait=false")
		require.NoError(t, os.RemoveAll(c.folder))
	})
	c.Apply(strings.NewReplacer("NAME", name, "FOLDER", c.folder).Replace(clusterObjects))
	c.Kubectl("wait", "persistentvolumeclaim/workspaces", "--for=jsonpath={.status.phase}=Bound", "--timeout="+maxWait.String())
	if networkLock == "policy" {
		c.Apply(denyAll)
		c.ownAddress, _, _ = strings.Cut(cluster.Expose(t, "127.0.0.1:"+probePort), ":")
	}
	return c
}

// Kubectl runs kubectl in the namespace, and returns its standard output.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	return c.kubectl("", args...)
}

// Apply makes or changes the objects of a manifest.
func (c *Cluster) Apply(manifest string) {
	c.t.Helper()
	c.kubectl(manifest, "apply", "--server-side", "--validate=false", "--filename=-")
}

func (c *Cluster) kubectl(input string, args ...string) string {
	c.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("kubectl", append([]string{"--namespace", c.Namespace}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stderr = CleanEnv(filepath.Dir(c.kubeconfig), c.env()...), strings.NewReader("---\n"+input), &stderr
	output, err := cmd.Output()
	require.NoError(c.t, err, "kubectl %s: %s%s", strings.Join(args, " "), output, &stderr)
	return strings.TrimSpace(string(output))
}

// Get decodes the API server's answer for a path.
func (c *Cluster) Get(path string, into any) {
	c.t.Helper()
	require.NoError(c.t, json.Unmarshal([]byte(c.Kubectl("get", "--raw", path)), into))
}

func (c *Cluster) settings() string {
	return fmt.Sprintf("runtime: kubernetes\nkubernetes: {namespace: %s, claim: workspaces, registry: %q, network_lock: %s}\n", c.Namespace, c.Registry, c.networkLock)
}

// env hides Docker, so that no test passes because the program has used that instead.
func (c *Cluster) env() []string {
	return []string{"KUBECONFIG=" + c.kubeconfig, "POD_IP=" + c.ownAddress, "DOCKER_HOST=unix://" + filepath.Join(c.folder, "no-docker")}
}

// emptyWorkspaces empties the one claim, since restored settings still name it.
func (c *Cluster) emptyWorkspaces() string {
	entries, err := os.ReadDir(c.folder)
	require.NoError(c.t, err)
	for _, entry := range entries {
		require.NoError(c.t, os.RemoveAll(filepath.Join(c.folder, entry.Name())))
	}
	return c.folder
}

type pod struct {
	Metadata struct{ Name, DeletionTimestamp string }
	Spec     struct {
		Containers []struct{ VolumeMounts []struct{ SubPath string } }
	}
	Status struct{ Phase string }
}

// pods names the pods that mount a workspace, and of which something is true.
func (c *Cluster) pods(workspace string, wanted func(pod) bool) (names []string) {
	var list struct{ Items []pod }
	c.Get("/api/v1/namespaces/"+c.Namespace+"/pods", &list)
	for _, p := range list.Items {
		for _, mount := range p.Spec.Containers[0].VolumeMounts {
			if mount.SubPath == filepath.Base(workspace) && wanted(p) {
				names = append(names, p.Metadata.Name)
			}
		}
	}
	return names
}

// list leaves out the pods that have been deleted, which the cluster shows for some seconds more.
func (c *Cluster) list(workspace string) []string {
	return c.pods(workspace, func(p pod) bool { return p.Metadata.DeletionTimestamp == "" })
}

func (c *Cluster) running(workspace string) []string {
	return c.pods(workspace, func(p pod) bool { return p.Status.Phase == "Running" })
}

func (c *Cluster) exec(id string, command []string) string {
	return c.Kubectl(append([]string{"exec", id, "--"}, command...)...)
}

func (c *Cluster) inspect(id string) string {
	return c.Kubectl("get", "pod", id, "--output=json") + c.Kubectl("logs", id, "--all-containers")
}

func (c *Cluster) kill(id string) { c.Kubectl("delete", "pod", id, "--now") }
