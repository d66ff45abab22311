package kubernetes

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// checkAdmitted refuses a pod in which admission has changed what a lock rests on. Where it runs,
// what it requests and which mirror has its image are the cluster's to change.
func checkAdmitted(sent, admitted *corev1.Pod) error {
	if part := changedPart(sent, admitted); part != "" {
		return reasoned(ErrUnsafe, "the cluster changed the %s of the agent's pod, so it got no message: "+
			"exempt pods with the label %s=%s from the admission webhook or policy that does this", part, labelName, agentPods)
	}
	return nil
}

// A comparison is of one part of a pod.
type comparison struct {
	part   string
	isSame bool
}

func firstChanged(comparisons []comparison) string {
	for _, c := range comparisons {
		if !c.isSame {
			return c.part
		}
	}
	return ""
}

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

func changedPart(sent, admitted *corev1.Pod) string {
	a, b := sent.Spec, admitted.Spec
	if part := firstChanged([]comparison{
		{"labels", equality.Semantic.DeepDerivative(sent.Labels, admitted.Labels)},
		{"containers", len(a.Containers) == len(b.Containers) && len(a.InitContainers) == len(b.InitContainers) && len(b.EphemeralContainers) == 0},
		{"volumes", same(a.Volumes, b.Volumes)},
		{"security context", same(a.SecurityContext, b.SecurityContext)},
		{"namespaces", !b.HostNetwork && !b.HostPID && !b.HostIPC && (b.ShareProcessNamespace == nil || !*b.ShareProcessNamespace)},
		{"service account token", same(a.AutomountServiceAccountToken, b.AutomountServiceAccountToken)},
		{"service links", same(a.EnableServiceLinks, b.EnableServiceLinks)},
		{"restart policy", a.RestartPolicy == b.RestartPolicy},
		{"RuntimeClass", a.RuntimeClassName == nil || same(a.RuntimeClassName, b.RuntimeClassName)},
		{"devices", len(b.ResourceClaims) == 0},
		{"networks", admitted.Annotations["k8s.v1.cni.cncf.io/networks"] == ""}, // A NetworkPolicy covers only the first.
	}); part != "" {
		return part
	}
	for _, lists := range [][2][]corev1.Container{{a.InitContainers, b.InitContainers}, {a.Containers, b.Containers}} {
		for i := range lists[0] {
			if part := changedInContainer(lists[0][i], lists[1][i]); part != "" {
				return part
			}
		}
	}
	return ""
}

func changedInContainer(a, b corev1.Container) string {
	image, _, _ := strings.Cut(b.Image, "@") // Some policies pin a digest.
	return firstChanged([]comparison{
		{"containers", a.Name == b.Name},
		{"image", path.Base(a.Image) == path.Base(image)},
		{"command", same(a.Command, b.Command) && len(b.Args) == 0},
		{"environment", len(b.EnvFrom) == 0 && !takesSecret(b.Env)},
		{"mounts", same(a.VolumeMounts, b.VolumeMounts) && len(b.VolumeDevices) == 0 && a.TerminationMessagePath == b.TerminationMessagePath},
		{"security context", same(a.SecurityContext, b.SecurityContext)},
		{"limits", within(a.Resources.Limits, b.Resources.Limits)},
		{"restart policy", b.RestartPolicy == nil},
		// These run programs beside the guest, without its seccomp list.
		{"hooks or probes", b.Lifecycle == nil && b.LivenessProbe == nil && b.ReadinessProbe == nil && b.StartupProbe == nil},
	})
}

// takesSecret lets plain variables pass, such as a cluster's proxy settings. The command inherits none.
func takesSecret(environment []corev1.EnvVar) bool {
	for _, variable := range environment {
		if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
			return true
		}
	}
	return false
}

func within(wanted, got corev1.ResourceList) bool {
	for name, most := range wanted {
		if limit := got[name]; limit.IsZero() || limit.Cmp(most) > 0 {
			return false
		}
	}
	return true
}
