package kubernetes

import (
	"context"
	"errors"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/disclaw/disclaw/sandbox"
)

// A leftover is a pod of an earlier process, in which a command may still run.
type leftover struct {
	agent string // as in its label
	ended chan struct{}
}

// Sweep implements sandbox.Runtime.
func (r *Runtime) Sweep(ctx context.Context) error {
	sandbox.RemoveLeftovers(r.opts.Root)
	if r.facts.Load() == nil {
		_, err := r.connect(ctx) // which sweeps
		return err
	}
	return r.sweep(ctx)
}

func (r *Runtime) sweep(ctx context.Context) error {
	var found corev1.PodList
	if err := call(ctx, r.api.request(http.MethodGet, "pods").Param("labelSelector", labelName+"="+agentPods)).Into(&found); err != nil {
		return explain("listing pods", err)
	}
	var failures []error
	for _, pod := range found.Items {
		isOurs := pod.Labels[labelInstall] == labelValue(r.opts.Install)
		if _, inUse := r.tracked.Load(pod.Name); inUse || !isOurs && !isAbandoned(&pod) {
			continue
		}
		r.opts.Log.Info("removing a leftover pod", "agent", pod.Labels[labelAgent], "pod", pod.Name, "phase", pod.Status.Phase)
		// After the first sweep, a pod that is not in use is one that we stopped and failed to delete.
		if isOurs && r.facts.Load() == nil && pod.Spec.NodeName != "" && ending(&pod) == nil {
			failures = append(failures, r.retire(pod.Name, pod.Labels[labelAgent]))
		} else {
			failures = append(failures, r.api.remove(ctx, pod.Name))
		}
	}
	return errors.Join(failures...)
}

// isAbandoned reports whether a pod is left from a temporary installation. Those that ran end by themselves.
func isAbandoned(pod *corev1.Pod) bool {
	const longestStart = 15 * time.Minute
	return pod.Labels[labelTemporary] != "" && pod.Status.Phase != corev1.PodRunning && time.Since(pod.CreationTimestamp.Time) > longestStart
}

// retire ends a leftover in the background. Its pipe was cut before this process began, so its guest's
// deadline counts from now at the latest.
func (r *Runtime) retire(name, agent string) error {
	if err := r.work.Add(); err != nil {
		return err
	}
	left := &leftover{agent, make(chan struct{})}
	r.tracked.Store(name, true)
	r.leftovers.Store(name, left)
	go func() {
		defer r.work.Done()
		ctx, cancel := context.WithTimeout(r.work.Context(), r.timing.end)
		defer cancel()
		_ = r.api.terminate(ctx, name) // It only hastens the end.
		_, _ = r.awaitEnd(ctx, name)
		if r.work.Context().Err() == nil {
			r.leftovers.Delete(name)
			close(left.ended)
			r.release(name)
		}
	}()
	return nil
}

// EndLeftovers returns once nothing of an earlier process runs in any workspace.
func (r *Runtime) EndLeftovers(ctx context.Context) error {
	if _, err := r.connect(ctx); err != nil {
		return err
	}
	for _, value := range r.leftovers.Range {
		select {
		case <-value.(*leftover).ended:
		case <-r.work.Context().Done():
			return errClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// awaitLeftovers returns once nothing of an earlier process runs in an agent's workspace.
func (r *Runtime) awaitLeftovers(ctx context.Context, agent string, report func(string)) error {
	for _, value := range r.leftovers.Range {
		if left := value.(*leftover); left.agent == labelValue(agent) {
			report("Waiting for the agent's pod from before DisClaw's restart to end.")
			select {
			case <-left.ended:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

// release deletes a tracked pod in which no command runs. If that fails, the next Sweep takes it.
func (r *Runtime) release(name string) {
	defer r.tracked.Delete(name)
	if err := r.api.remove(context.Background(), name); err != nil {
		r.opts.Log.Warn("a pod is left for the next sweep", "pod", name, "error", err)
	}
}
