package kubernetes

import (
	"crypto/sha256"
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox"
)

const (
	// The deny-all NetworkPolicy selects pods by labelName.
	labelName, agentPods = "app.kubernetes.io/name", "disclaw-agent"

	labelInstall   = "disclaw.install"
	labelAgent     = "disclaw.agent"
	labelTemporary = "disclaw.temporary"

	agentContainer = "agent"
	gracePeriod    = 1 // seconds; the guest has nothing to save

	// terminationLog is a writable file on the node's disk, which every container gets. Only root can enter its folder.
	terminationLog = "/root/termination-log"

	sharedMemoryMB = 64 // as under Docker
	// A pod asks for about what a CLI takes while it waits for the model, which is most of the time.
	requestedMemoryMB, requestedMilliCPUs = 256, 100
)

// translate puts a valid Spec, and every lock, into a pod. Whoever may list pods can read it, so the
// command and its environment are not in it: they go through the pipe.
func translate(name string, spec sandbox.Spec, opts Options, cluster *facts, avoid []string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, OwnerReferences: cluster.owners,
			Labels: map[string]string{labelName: agentPods, labelInstall: labelValue(opts.Install), labelAgent: labelValue(spec.Agent)},
		},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			TerminationGracePeriodSeconds: new(int64(gracePeriod)),
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			Hostname:                      "sandbox",
			DNSPolicy:                     corev1.DNSNone,
			DNSConfig:                     &corev1.PodDNSConfig{Nameservers: []string{"127.0.0.1"}},
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(cluster.user.UID)), RunAsGroup: new(int64(cluster.user.GID)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				Sysctls:        []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}}, // The guest answers for names.
			},
			Volumes: []corev1.Volume{
				{Name: "workspaces", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: opts.Claim}}},
				inMemory("tmp", spec.Limits.TmpMB),
				inMemory("shm", sharedMemoryMB),
			},
			NodeSelector: opts.NodeSelector,
			Affinity:     avoiding(avoid),
		},
	}
	agent := guest(agentContainer, wire.ModePod, spec)
	agent.VolumeMounts = []corev1.VolumeMount{
		{Name: "workspaces", MountPath: wire.Workspace, SubPath: spec.Agent},
		{Name: "tmp", MountPath: "/tmp"},
		{Name: "shm", MountPath: "/dev/shm", ReadOnly: !spec.Shell},
	}
	pod.Spec.Containers = []corev1.Container{agent}
	if opts.NetworkLock == LockInterface {
		isolate := guest("isolate", wire.ModeIsolate, spec)
		locks := isolate.SecurityContext
		locks.Capabilities.Add = []corev1.Capability{"NET_ADMIN"}
		locks.RunAsUser, locks.RunAsNonRoot = new(int64(0)), new(false) // No other user gets an added capability.
		pod.Spec.InitContainers = []corev1.Container{isolate}
	}
	if opts.Temporary {
		pod.Labels[labelTemporary] = "true"
	}
	if opts.RuntimeClass != "" {
		pod.Spec.RuntimeClassName = &opts.RuntimeClass
	}
	for _, secret := range opts.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: secret})
	}
	for _, t := range opts.Tolerations {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
			Key: t.Key, Operator: corev1.TolerationOperator(t.Operator), Value: t.Value, Effect: corev1.TaintEffect(t.Effect),
		})
	}
	return pod
}

// guest is a locked container without mounts.
func guest(name, mode string, spec sandbox.Spec) corev1.Container {
	milliCPUs := int64(math.Ceil(spec.Limits.CPUs * 1000))
	return corev1.Container{
		Name: name, Image: spec.Image, Command: []string{wire.GuestPath, mode},
		ImagePullPolicy:          corev1.PullIfNotPresent, // A tag is a hash of the content.
		TerminationMessagePath:   terminationLog,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError, // The log has only the guest's own errors.
		SecurityContext: &corev1.SecurityContext{
			ReadOnlyRootFilesystem: new(true), AllowPrivilegeEscalation: new(false),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		Resources: corev1.ResourceRequirements{
			Limits:   resources(spec.Limits.MemoryMB, milliCPUs),
			Requests: resources(min(spec.Limits.MemoryMB, requestedMemoryMB), min(milliCPUs, requestedMilliCPUs)),
		},
	}
}

func resources(memoryMB int, milliCPUs int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceMemory: *megabytes(memoryMB), corev1.ResourceCPU: *resource.NewMilliQuantity(milliCPUs, resource.DecimalSI)}
}

func megabytes(n int) *resource.Quantity {
	return resource.NewQuantity(int64(n)<<20, resource.BinarySI)
}

func inMemory(name string, sizeMB int) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
		EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: megabytes(sizeMB)},
	}}
}

// avoiding has the scheduler prefer any other nodes. It takes a dead one for ready for most of a minute.
func avoiding(nodes []string) *corev1.Affinity {
	if len(nodes) == 0 {
		return nil
	}
	term := corev1.PreferredSchedulingTerm{Weight: 100}
	for _, node := range nodes {
		term.Preference.MatchFields = append(term.Preference.MatchFields,
			corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpNotIn, Values: []string{node}})
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{term}}}
}

// labelValue returns a name as it is if a label can hold it, and otherwise its hash.
func labelValue(name string) string {
	if len(validation.IsValidLabelValue(name)) == 0 {
		return name
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(name)))
}

// MissingLocks names what a container under Docker has, and a pod cannot be given.
func (r *Runtime) MissingLocks() []string {
	missing := []string{
		"A profile's limit of processes does not apply: only the kubelet's podPidsLimit does, which is off by default.",
		"/tmp cannot be mounted noexec. Without a shell, the guest keeps programs there from starting if the node has Landlock.",
		"/dev/shm exists in every pod. Without a shell it is read-only.",
	}
	if r.opts.NetworkLock == LockPolicy {
		missing = append(missing, "A pod keeps its network interface. It shows that it cannot reach DisClaw's address; "+
			"the rest is up to the network plugin, and many let a pod reach its own node.")
	}
	if r.opts.RuntimeClass != "" {
		missing = append(missing, "If the RuntimeClass "+r.opts.RuntimeClass+" is gVisor, a command can open the guest's pipe through /proc, "+
			"and so disturb or imitate its own run.")
	}
	return missing
}
