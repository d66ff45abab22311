package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/disclaw/disclaw/sandbox"
)

// awaitRunning follows a new pod until its guest runs, and reports why that takes long.
func (r *Runtime) awaitRunning(ctx context.Context, pod *corev1.Pod, report func(string)) (*corev1.Pod, error) {
	var following sync.WaitGroup
	defer following.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes, failed, name := make(chan *corev1.Pod), make(chan error, 1), pod.Name
	following.Go(func() {
		failed <- r.api.follow(ctx, name, func(changed *corev1.Pod) bool {
			select {
			case changes <- changed:
			case <-ctx.Done():
			}
			return false
		})
	})
	look := time.NewTicker(r.timing.look)
	defer look.Stop()
	since, limit := time.Now(), r.timing.placement
	for {
		select {
		case changed := <-changes:
			if changed.Spec.NodeName != pod.Spec.NodeName {
				since = time.Now()
			}
			pod = changed
			if err := r.failure(pod); err != nil || agentStatus(pod).State.Running != nil {
				return pod, err
			}
		case err := <-failed:
			if errors.Is(err, errDeleted) {
				err = reasoned(sandbox.ErrNoRoom, "the agent's pod was deleted before it started")
			}
			return nil, err
		case <-look.C:
			if pod.Spec.NodeName != "" && pod.Status.StartTime == nil && time.Since(since) > r.timing.node {
				return nil, cmp.Or(r.api.ping(ctx), r.lose(pod.Spec.NodeName))
			}
			isPulling, reason := r.delay(ctx, pod)
			switch {
			case isPulling:
				limit = r.timing.pull
			case reason == nil && pod.Status.StartTime != nil && time.Since(since) > r.timing.node:
				// A busy node can take a minute to unpack an image.
				limit = max(limit, 3*r.timing.placement)
				reason = reasoned(sandbox.ErrNoRoom, "the node %s is slow to start the agent's pod", pod.Spec.NodeName)
			}
			if time.Since(since) > limit {
				return nil, cmp.Or(reason, reasoned(sandbox.ErrNoRoom, "the cluster has not started the agent's pod in %v", limit))
			}
			if reason != nil {
				report(waiting(reason))
			}
		}
	}
}

// failure returns why a pod will never run, or nil if it still may.
func (r *Runtime) failure(pod *corev1.Pod) error {
	if reason := disruption(pod); reason != "" {
		return reasoned(sandbox.ErrNoRoom, "the agent's pod lost its place before it started (%s)", reason)
	}
	if reason := unscheduled(pod); strings.Contains(reason, fmt.Sprintf("persistentvolumeclaim %q not found", r.opts.Claim)) {
		return ErrNoClaim
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if ended := status.State.Terminated; ended != nil && (ended.ExitCode != 0 || status.Name == agentContainer) {
			return reasoned(ErrRefused, "the container %s of the agent's pod ended as it started (%s): "+
				"check that the nodes can run the image, and oci_runtime", status.Name, brief(cmp.Or(ended.Message, ended.Reason)))
		}
		switch held := cmp.Or(status.State.Waiting, &corev1.ContainerStateWaiting{}); held.Reason {
		case "ErrImagePull", "ImagePullBackOff":
			if image := pod.Spec.Containers[0].Image; notInRegistry.MatchString(held.Message) {
				return r.missingImage(image, held.Message)
			}
		case "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError":
			return reasoned(ErrRefused, "the node %s cannot make the agent's container (%s): check the kubernetes settings", pod.Spec.NodeName, brief(held.Message))
		}
	}
	return nil
}

// delay returns why a pod does not run yet, or nil if it is only starting.
func (r *Runtime) delay(ctx context.Context, pod *corev1.Pod) (isPulling bool, reason error) {
	if why := unscheduled(pod); why != "" {
		why, _, _ = strings.Cut(why, " preemption:")
		return false, reasoned(sandbox.ErrNoRoom, "no node can take the agent's pod (%s)", brief(why))
	}
	node := pod.Spec.NodeName
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if held := status.State.Waiting; held != nil && held.Message != "" {
			return false, reasoned(sandbox.ErrNoRoom, "the node %s cannot start the agent's pod yet (%s)", node, brief(held.Message))
		}
	}
	switch event := r.api.latestEvent(ctx, pod.Name); {
	case event.Reason == "Pulling":
		return true, reasoned(sandbox.ErrNoRoom, "the node %s is pulling the agent's image", node)
	case event.Type == corev1.EventTypeWarning && event.Reason != "FailedScheduling":
		return false, reasoned(sandbox.ErrNoRoom, "the node %s cannot start the agent's pod yet (%s)", node, brief(event.Message))
	}
	return false, nil
}

// unscheduled returns why the scheduler has found no node, if it has tried.
func unscheduled(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return cmp.Or(condition.Message, condition.Reason)
		}
	}
	return ""
}

// disruption returns why the cluster has taken a pod's place away, if it has.
func disruption(pod *corev1.Pod) string {
	if pod.Status.Reason != "" { // a node's own eviction or refusal
		return brief(pod.Status.Reason + ": " + pod.Status.Message)
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue {
			return brief(cmp.Or(condition.Message, condition.Reason))
		}
	}
	if pod.DeletionTimestamp != nil {
		return "it was deleted"
	}
	return ""
}

func agentStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == agentContainer {
			return status
		}
	}
	return corev1.ContainerStatus{}
}
