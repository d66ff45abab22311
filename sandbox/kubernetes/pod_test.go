package kubernetes

import (
	"encoding/json"
	osexec "os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/disclaw/disclaw/sandbox/internal/owner"
)

func testPod(lock string) *corev1.Pod {
	opts := Options{
		Install: "ours", Claim: "claim", NetworkLock: lock, RuntimeClass: "runsc", PullSecrets: []string{"pull"},
		NodeSelector: map[string]string{"pool": "agents"}, Tolerations: []Toleration{{Key: "agents", Operator: "Exists"}},
	}
	return translate("pod", testSpec(), opts, &facts{user: owner.Owner{UID: 1001, GID: 1002}}, nil)
}

func TestAPodHasEveryLockAndNoSecret(t *testing.T) {
	const resources = `"resources": {"limits": {"cpu": "1500m", "memory": "1Gi"}, "requests": {"cpu": "100m", "memory": "256Mi"}},
		"image": "registry.example/team/disclaw-agent:minimal-0123", "imagePullPolicy": "IfNotPresent",
		"terminationMessagePath": "/root/termination-log", "terminationMessagePolicy": "FallbackToLogsOnError"`
	text, err := json.Marshal(testPod(LockInterface))
	require.NoError(t, err)
	assert.JSONEq(t, `{"status": {},
	"metadata": {"name": "pod", "labels": {"app.kubernetes.io/name": "disclaw-agent", "disclaw.agent": "alpha", "disclaw.install": "ours"}},
	"spec": {
		"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, "automountServiceAccountToken": false, "enableServiceLinks": false,
		"hostname": "sandbox", "dnsPolicy": "None", "dnsConfig": {"nameservers": ["127.0.0.1"]},
		"runtimeClassName": "runsc", "imagePullSecrets": [{"name": "pull"}], "nodeSelector": {"pool": "agents"},
		"tolerations": [{"key": "agents", "operator": "Exists"}],
		"securityContext": {"runAsNonRoot": true, "runAsUser": 1001, "runAsGroup": 1002, "seccompProfile": {"type": "RuntimeDefault"},
			"sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"}]},
		"volumes": [{"name": "workspaces", "persistentVolumeClaim": {"claimName": "claim"}},
			{"name": "tmp", "emptyDir": {"medium": "Memory", "sizeLimit": "32Mi"}}, {"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "64Mi"}}],
		"initContainers": [{"name": "isolate", "command": ["/usr/local/bin/disclaw-guest", "isolate"], `+resources+`,
			"securityContext": {"readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false, "runAsUser": 0, "runAsNonRoot": false,
				"capabilities": {"drop": ["ALL"], "add": ["NET_ADMIN"]}}}],
		"containers": [{"name": "agent", "command": ["/usr/local/bin/disclaw-guest", "pod"], `+resources+`,
			"securityContext": {"readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
			"volumeMounts": [{"name": "workspaces", "mountPath": "/workspace", "subPath": "alpha"}, {"name": "tmp", "mountPath": "/tmp"},
				{"name": "shm", "mountPath": "/dev/shm", "readOnly": true}]}]}}`, string(text))

	assert.Empty(t, testPod(LockPolicy).Spec.InitContainers)
}

func TestGVisorsMissingLockIsNamedOnlyWithARuntimeClass(t *testing.T) {
	assert.NotContains(t, strings.Join(new(Runtime).MissingLocks(), " "), "gVisor")
	assert.Contains(t, strings.Join((&Runtime{opts: Options{RuntimeClass: "runsc"}}).MissingLocks(), " "), "runsc is gVisor, a command can open the guest's pipe")
}

func TestAnyFolderNameFitsALabel(t *testing.T) {
	assert.Regexp(t, `^[0-9a-f]{32}$`, labelValue(".disclaw-marker-ABC"))
	assert.NotEqual(t, labelValue(strings.Repeat("a", 70)), labelValue(strings.Repeat("a", 71)))
}

func TestAdmissionMayNotOpenALock(t *testing.T) {
	agent := func(pod *corev1.Pod) *corev1.Container { return &pod.Spec.Containers[0] }
	for part, changes := range map[string][]func(*corev1.Pod){
		"containers": {
			func(p *corev1.Pod) { p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "proxy"}) },
			func(p *corev1.Pod) { p.Spec.InitContainers = nil },
			func(p *corev1.Pod) { p.Spec.EphemeralContainers = make([]corev1.EphemeralContainer, 1) },
		},
		"labels":  {func(p *corev1.Pod) { delete(p.Labels, labelName) }},
		"volumes": {func(p *corev1.Pod) { p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: "token"}) }},
		"mounts":  {func(p *corev1.Pod) { agent(p).VolumeMounts[0].SubPath = "" }},
		"security context": {
			func(p *corev1.Pod) { p.Spec.SecurityContext.SeccompProfile = nil },
			func(p *corev1.Pod) { agent(p).SecurityContext.Privileged = new(true) },
		},
		"namespaces":      {func(p *corev1.Pod) { p.Spec.HostNetwork = true }},
		"RuntimeClass":    {func(p *corev1.Pod) { p.Spec.RuntimeClassName = nil }},
		"image":           {func(p *corev1.Pod) { agent(p).Image = "registry.example/team/other" }},
		"command":         {func(p *corev1.Pod) { agent(p).Args = []string{"more"} }},
		"environment":     {func(p *corev1.Pod) { agent(p).EnvFrom = make([]corev1.EnvFromSource, 1) }},
		"limits":          {func(p *corev1.Pod) { delete(agent(p).Resources.Limits, corev1.ResourceMemory) }},
		"hooks or probes": {func(p *corev1.Pod) { agent(p).Lifecycle = &corev1.Lifecycle{} }},
	} {
		for _, change := range changes {
			admitted := testPod(LockInterface)
			change(admitted)
			err := checkAdmitted(testPod(LockInterface), admitted)
			assert.ErrorIs(t, err, ErrUnsafe, part)
			assert.ErrorContains(t, err, "changed the "+part+" of")
		}
	}

	harmless := testPod(LockInterface)
	harmless.Labels["team"], harmless.Spec.PriorityClassName, harmless.Spec.Tolerations = "ours", "batch", nil
	agent(harmless).Image = "mirror.example/disclaw-agent:minimal-0123@sha256:00"
	agent(harmless).Env = []corev1.EnvVar{{Name: "CLUSTER", Value: "one"}}
	agent(harmless).Resources.Limits[corev1.ResourceEphemeralStorage] = *megabytes(10)
	assert.NoError(t, checkAdmitted(testPod(LockInterface), harmless))
}

func TestNoAPIGroupIsRegisteredAtStartUp(t *testing.T) {
	packages, err := osexec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(packages), "k8s.io/client-go/rest\n")
	assert.NotContains(t, string(packages), "k8s.io/client-go/kubernetes")
}
