package kubernetes

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox"
)

func TestAConfirmedStopNeedsNoAPIServer(t *testing.T) {
	s := newServer(t)
	r := s.runtime()
	c, err := r.Start(t.Context(), testSpec())
	require.NoError(t, err)
	require.NoError(t, r.Sweep(t.Context()))
	require.Len(t, s.names(), 1, "a pod in use is not swept")

	s.setDown(true)
	require.NoError(t, c.Close())
	assert.NoError(t, c.Wait().Err)
	r.work.Wait()
	s.setDown(false)
	require.NoError(t, r.Sweep(t.Context()))
	assert.Empty(t, s.names())
}

func TestTheNodeIsAskedAboutAGuestThatNeverConfirms(t *testing.T) {
	s := newServer(t)
	r := s.runtime()
	r.timing.confirm = time.Millisecond
	c, err := r.Start(t.Context(), testSpec())
	require.NoError(t, err)
	guest := <-s.guests
	guest.silent.Store(true)
	s.change(guest.pod, func(p *corev1.Pod) { end(p, "OOMKilled") })

	require.NoError(t, c.Close())
	assert.True(t, c.Wait().OutOfMemory, "only the node knew that")
}

func TestAnEndThatTheNodeReportsHasItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*corev1.Pod)
		text   string
	}{
		"out of memory": {change: func(p *corev1.Pod) { end(p, "OOMKilled") }},
		"evicted": {text: "(Evicted: The node was low on resource: memory)", change: func(p *corev1.Pod) {
			end(p, "Error")
			p.Status.Reason, p.Status.Message = "Evicted", "The node was low on resource: memory."
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			container, err := s.runtime().Start(t.Context(), testSpec())
			require.NoError(t, err)
			guest := <-s.guests
			guest.exit(137)
			s.change(guest.pod, c.change)
			exit := container.Wait()
			if assert.Equal(t, c.text == "", exit.OutOfMemory); c.text != "" {
				assert.ErrorIs(t, exit.Err, sandbox.ErrTakenAway)
				assert.ErrorContains(t, exit.Err, c.text)
			}
		})
	}
}

func TestACommandThatWasTerminatedByAnEvictionSaysSo(t *testing.T) {
	s := newServer(t)
	c, err := s.runtime().Start(t.Context(), testSpec())
	require.NoError(t, err)
	guest := <-s.guests
	s.change(guest.pod, func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Message: "Eviction API: evicting"}}
	})
	require.NoError(t, wire.Send(guest.control, wire.Ended{Code: 143}))
	guest.exit(wire.ExitStopped)
	assert.ErrorIs(t, c.Wait().Err, sandbox.ErrTakenAway)
	assert.ErrorContains(t, c.Wait().Err, "(Eviction API: evicting)")
}

func TestWithoutProofOfTheEndTheGuestsDeadlineIsWaitedOut(t *testing.T) {
	var cases sync.WaitGroup // They wait together, which t.Parallel allows only for as many as there are cores.
	defer cases.Wait()
	for name, c := range map[string]struct {
		lose func(*server, *guestEnd)
		kind error
		text string
	}{
		"the node is lost, which the server reports as success": {
			lose: func(_ *server, g *guestEnd) { g.exit(0) }, kind: sandbox.ErrTakenAway, text: "node1, on which the agent's pod ran, stopped answering",
		},
		"the API server is lost": {
			lose: func(s *server, g *guestEnd) { s.setDown(true); _ = g.conn.Close() }, kind: sandbox.ErrUnavailable, text: "API server cannot be reached",
		},
		"the deletion is forced": {
			lose: func(s *server, g *guestEnd) { s.record("DELETED", s.pod(g.pod)); _ = g.conn.Close() }, kind: sandbox.ErrTakenAway, text: "it was deleted",
		},
		"only the control plane says that it failed": {
			lose: func(s *server, g *guestEnd) {
				s.change(g.pod, func(p *corev1.Pod) { p.Status.Phase, p.Status.Reason = corev1.PodFailed, "NodeLost" })
				_ = g.conn.Close()
			},
			kind: sandbox.ErrTakenAway, text: "NodeLost",
		},
	} {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) {
				s := newServer(t)
				r := s.runtime()
				r.timing.end = 5 * time.Second // It also bounds the look at the pod that finds the cause.
				container, err := r.Start(t.Context(), testSpec())
				require.NoError(t, err)
				deadline := time.Now().Add(r.timing.end)
				c.lose(s, <-s.guests)
				exit := container.Wait()
				assert.True(t, time.Now().After(deadline))
				require.ErrorIs(t, exit.Err, c.kind)
				shown, _ := errors.AsType[*sandbox.Error](exit.Err)
				assert.Contains(t, shown.Text, c.text)
				assert.NoError(t, container.Close(), "the end is certain")
			})
		})
	}
}

func leftPod(name, install string, change func(*corev1.Pod)) *corev1.Pod {
	pod := translate(name, testSpec(), Options{Install: install}, &facts{}, nil)
	pod.CreationTimestamp = metav1.NewTime(time.Now().Add(-time.Hour))
	change(pod)
	return pod
}

func TestAfterARestartAnAgentWaitsForItsOldPod(t *testing.T) {
	s := newServer(t)
	s.put(leftPod("old", "ours", run))
	require.NoError(t, os.Mkdir(filepath.Join(s.root, "beta"), 0o750))
	r, spec := s.runtime(), testSpec()

	spec.Agent = "beta"
	_, err := r.Start(t.Context(), spec)
	require.NoError(t, err, "another agent does not wait")

	ctx, cancel := context.WithTimeout(t.Context(), soon)
	defer cancel()
	_, err = r.Start(ctx, testSpec())
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.NoError(t, r.Sweep(t.Context()))
	require.NotNil(t, s.pod("old"), "the next process must find it too")

	s.change("old", func(pod *corev1.Pod) { end(pod, "Error") })
	_, err = r.Start(t.Context(), testSpec())
	require.NoError(t, err)
	require.NoError(t, r.Close())
	assert.Empty(t, s.names())
}

func TestEndLeftoversWaitsForEveryOldPod(t *testing.T) {
	s := newServer(t)
	s.put(leftPod("old", "ours", run))
	r := s.runtime()
	require.NoError(t, r.Ping(t.Context()))

	ctx, cancel := context.WithTimeout(t.Context(), soon)
	defer cancel()
	require.ErrorIs(t, r.EndLeftovers(ctx), context.DeadlineExceeded)

	s.change("old", func(pod *corev1.Pod) { end(pod, "Error") })
	require.NoError(t, r.EndLeftovers(t.Context()))
}

func TestAnOldPodOnALostNodeIsWaitedOutAndRemoved(t *testing.T) {
	s := newServer(t)
	s.put(leftPod("old", "ours", run))
	r := s.runtime()
	r.timing.end = soon
	deadline := time.Now().Add(soon)
	_, err := r.Start(t.Context(), testSpec())
	require.NoError(t, err)
	assert.True(t, time.Now().After(deadline))
	require.NoError(t, r.Close())
	assert.Empty(t, s.names())
}

func TestSweepLeavesOtherInstallationsAlone(t *testing.T) {
	s := newServer(t)
	ended := func(pod *corev1.Pod) { end(pod, "Error") }
	s.put(leftPod("our-ended", "ours", ended))
	s.put(leftPod("our-pending", "ours", unschedulable("full")))
	s.put(leftPod("their-ended", "theirs", ended))
	s.put(leftPod("their-running", "theirs", run))
	s.put(leftPod("temporary-ended", "doctor", func(pod *corev1.Pod) { ended(pod); pod.Labels[labelTemporary] = "true" }))
	s.put(leftPod("temporary-running", "doctor", func(pod *corev1.Pod) { run(pod); pod.Labels[labelTemporary] = "true" }))
	require.NoError(t, s.runtime().Sweep(t.Context()))
	assert.Equal(t, []string{"temporary-running", "their-ended", "their-running"}, s.names())
}
