package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
)

// soon is a limit that a test waits out. It is long enough for a few calls on a busy machine.
const soon = 500 * time.Millisecond

func forbidden(reason string) *apierrors.StatusError {
	return apierrors.NewForbidden(corev1.Resource("pods"), "disclaw-x", errors.New(reason))
}

func unschedulable(reason string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: reason}}
	}
}

func held(reason, message string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		setState(pod, corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
	}
}

func TestAFailedStartNamesItsCauseAndLeavesNoPod(t *testing.T) {
	for name, c := range map[string]struct {
		refusal *apierrors.StatusError
		change  func(*corev1.Pod)
		event   corev1.Event
		kind    error
		text    string
		waits   bool // the start fails only at its time limit
	}{
		"quota":        {refusal: forbidden("exceeded quota: small, requested: pods=1"), kind: sandbox.ErrNoRoom, text: "(exceeded quota: small, requested: pods=1)", waits: true},
		"Pod Security": {refusal: forbidden(`violates PodSecurity "baseline:latest": non-default capabilities`), kind: ErrRefused, text: "set kubernetes.network_lock to policy"},
		"RuntimeClass": {refusal: forbidden(`pod rejected: RuntimeClass "runsc" not found`), kind: ErrRefused, text: "correct oci_runtime"},
		"LimitRange":   {refusal: forbidden("maximum cpu usage per Container is 1"), kind: ErrRefused, text: "maximum cpu usage"},
		"RBAC":         {refusal: forbidden(`User "u" cannot create resource "pods" in API group ""`), kind: ErrNoAccess, text: "Role"},
		"webhook down": {refusal: apierrors.NewInternalError(errors.New(`failed calling webhook "w"`)), kind: sandbox.ErrNoRoom, text: `webhook "w"`, waits: true},
		"server down":  {refusal: apierrors.NewServiceUnavailable("etcd"), kind: sandbox.ErrUnavailable, text: "API server cannot be reached"},
		"full nodes": {
			change: unschedulable("0/2 nodes are available: 2 Insufficient memory. preemption: 0/2 nodes are available"),
			kind:   sandbox.ErrNoRoom, text: "(0/2 nodes are available: 2 Insufficient memory)", waits: true,
		},
		"no claim":      {change: unschedulable(`0/2 nodes are available: persistentvolumeclaim "workspaces" not found.`), kind: ErrNoClaim, text: "kubernetes.claim"},
		"no image":      {change: held("ErrImagePull", "failed to resolve reference: not found"), kind: ErrNoImage, text: "`disclaw push registry.example/team`"},
		"registry down": {change: held("ErrImagePull", "connection refused"), kind: sandbox.ErrNoRoom, text: "connection refused", waits: true},
		"no mount": {
			change: held("ContainerCreating", ""), event: corev1.Event{Type: "Warning", Reason: "FailedMount", Message: "mount.nfs: timed out"},
			kind: sandbox.ErrNoRoom, text: "mount.nfs: timed out", waits: true,
		},
		"refused by the node": {
			change: func(p *corev1.Pod) { p.Status.Reason, p.Status.Message = "OutOfpods", "Node is full" },
			kind:   sandbox.ErrNoRoom, text: "OutOfpods: Node is full",
		},
		"guest fails": {change: func(p *corev1.Pod) { end(p, "StartError") }, kind: ErrRefused, text: "StartError"},
		"sidecar": {
			change: func(p *corev1.Pod) { run(p); p.Spec.Containers = append(p.Spec.Containers, corev1.Container{}) },
			kind:   ErrUnsafe, text: "admission webhook",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			s.event, s.admit = c.event, func(pod *corev1.Pod) *apierrors.StatusError {
				if c.change != nil {
					c.change(pod)
				}
				return c.refusal
			}
			r := s.runtime()
			if c.waits {
				r.timing.placement = soon
			}
			_, err := r.Start(t.Context(), testSpec())
			require.ErrorIs(t, err, c.kind)
			shown, _ := errors.AsType[*sandbox.Error](err)
			assert.Contains(t, shown.Text, c.text)
			assert.Equal(t, errors.Is(c.kind, sandbox.ErrUnavailable), errors.Is(err, sandbox.ErrUnavailable), "only an outage pauses everybody")
			require.NoError(t, r.Close())
			assert.Empty(t, s.names())
			assert.Empty(t, s.guests)
		})
	}
}

func TestAStartReportsEachWaitOnce(t *testing.T) {
	s := newServer(t)
	var hasQuota atomic.Bool
	s.event, s.admit = corev1.Event{Reason: "Pulling"}, func(pod *corev1.Pod) *apierrors.StatusError {
		if !hasQuota.Load() {
			return forbidden("exceeded quota: small")
		}
		unschedulable("2 Insufficient cpu")(pod)
		return nil
	}
	var steps []string
	spec := testSpec()
	spec.Command = append(spec.Command, strings.Repeat("long ", 20_000))
	spec.Progress = func(step string) {
		switch steps = append(steps, step); len(steps) {
		case 1:
			hasQuota.Store(true)
		case 2:
			s.change(s.lastCreated().Name, func(pod *corev1.Pod) { run(pod); held("ContainerCreating", "")(pod) })
		case 3:
			s.change(s.lastCreated().Name, run)
		}
	}
	c, err := s.runtime().Start(t.Context(), spec)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"Waiting, because the namespace's quota has no room for the agent's pod (exceeded quota: small).",
		"Waiting, because no node can take the agent's pod (2 Insufficient cpu).",
		"Waiting, because the node node1 is pulling the agent's image.",
	}, steps)
	assert.Equal(t, spec.Command, (<-s.guests).launch.Command)
	assert.NoError(t, c.Close())
}

func TestACancelledStartLeavesNoPod(t *testing.T) {
	s := newServer(t)
	s.admit = func(pod *corev1.Pod) *apierrors.StatusError { unschedulable("full")(pod); return nil }
	ctx, cancel := context.WithCancel(t.Context())
	r, spec := s.runtime(), testSpec()
	spec.Progress = func(string) { cancel() }
	_, err := r.Start(ctx, spec)
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, r.Close())
	assert.Empty(t, s.names())
}

func TestANodeThatSaysNothingIsAvoided(t *testing.T) {
	s := newServer(t)
	s.admit = func(pod *corev1.Pod) *apierrors.StatusError {
		if pod.Spec.NodeName = "node2"; pod.Spec.Affinity != nil {
			run(pod)
		}
		return nil
	}
	r := s.runtime()
	r.timing.node = soon
	_, err := r.Start(t.Context(), testSpec())
	require.ErrorIs(t, err, sandbox.ErrNoRoom)
	assert.ErrorContains(t, err, "node2")

	_, err = r.Start(t.Context(), testSpec())
	require.NoError(t, err)
	assert.Equal(t, avoiding([]string{"node2"}), s.lastCreated().Spec.Affinity)
}

func TestAnAgentsOwnImageIsTriedBeforeItIsUsed(t *testing.T) {
	s := newServer(t)
	s.admit = func(pod *corev1.Pod) *apierrors.StatusError {
		held("ErrImagePull", "manifest unknown")(pod)
		return nil
	}
	r := s.runtime()
	name, err := r.Image(t.Context(), images.Recipe{Base: "dev"}, nil)
	require.NoError(t, err)
	assert.Regexp(t, `^registry\.example/team/disclaw-agent:dev-[0-9a-f]{12}$`, name)

	_, err = r.Image(t.Context(), (&profiles.Profile{Name: "ops", Image: profiles.Image{Base: "dev"}}).AgentRecipe([]string{"jq", "sox"}), nil)
	require.ErrorIs(t, err, ErrNoImage)
	assert.ErrorContains(t, err, "disclaw push registry.example/team --packages ops=jq,sox")
}

func TestPodsBelongToOurPodAndMustFailToReachIt(t *testing.T) {
	s := newServer(t)
	s.put(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "bot", UID: "uid"}, Status: corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: "127.0.0.1"}}}})
	_, err := s.runtime(func(o *Options) { o.PodName, o.NetworkLock = "bot", LockPolicy }).Start(t.Context(), testSpec())
	require.NoError(t, err)
	assert.Equal(t, []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "bot", UID: "uid"}}, s.lastCreated().OwnerReferences)
	probe := (<-s.guests).launch.Pod.Probe
	require.Len(t, probe, 1)
	conn, err := net.Dial("tcp", fmt.Sprint(probe[0]))
	require.NoError(t, err, "the listener is up")
	assert.NoError(t, conn.Close())

	_, err = s.runtime(func(o *Options) { o.Install, o.NetworkLock = "outside", LockPolicy }).Start(t.Context(), testSpec())
	assert.ErrorIs(t, err, ErrNoProbe)
}

func TestCheckNamesWhatIsMissing(t *testing.T) {
	s := newServer(t)
	s.denied = []string{"watch pods", "get pods/exec"}
	err := s.runtime().Check(t.Context())
	require.ErrorIs(t, err, ErrNoAccess)
	assert.ErrorContains(t, err, "may not watch pods, get pods/exec in the namespace team")

	s = newServer(t)
	s.noClaim = true
	assert.ErrorIs(t, s.runtime().Check(t.Context()), ErrNoClaim)

	s = newServer(t)
	r := s.runtime()
	assert.NoError(t, r.Check(t.Context()))
	s.Close()
	assert.ErrorIs(t, r.Ping(t.Context()), sandbox.ErrUnavailable)

	_, err = New(Options{Install: "a", Root: s.root, Claim: "c", Registry: "r", Kubeconfig: s.root + "/none"})
	assert.ErrorIs(t, err, ErrNoCluster)
}
