package kubernetes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/internal/seccomp"
)

const (
	// launchTimeout bounds the time from a running pod to a running command.
	launchTimeout = time.Minute
	// avoidFor is longer than the cluster takes to mark a dead node.
	avoidFor = 2 * time.Minute
)

// Start implements sandbox.Runtime. It waits a minute for quota and a node, and longer for a pull.
// Then its error wraps sandbox.ErrNoRoom.
func (r *Runtime) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if _, err := seccomp.Profile(spec.Seccomp); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.work.Context(), cancel)()
	cluster, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	report := changesTo(spec.Progress)
	if err := r.awaitLeftovers(ctx, spec.Agent, report); err != nil {
		return nil, err
	}
	// This comes before the pod, whose node would make a missing folder as root's.
	workspace, err := sandbox.PrepareWorkspace(r.opts.Root, spec.Agent)
	if err != nil {
		return nil, err
	}
	i := &instance{runtime: r, user: cluster.user}
	i.Own(workspace)

	if err := r.work.Add(); err != nil {
		return nil, err
	}
	// We choose the name, so that even a pod whose creation timed out can be deleted.
	name := "disclaw-" + strings.ToLower(rand.Text()[:16])
	r.tracked.Store(name, true)
	var c *sandbox.Container
	pod, err := r.place(ctx, translate(name, spec, r.opts, cluster, r.nodesToAvoid()), report)
	if err == nil {
		r.pulled.Store(spec.Image, true)
		i.name, i.node = name, pod.Spec.NodeName
		c, err = r.launch(ctx, spec, workspace, i, cluster)
	}
	go func() {
		defer r.work.Done()
		defer r.release(name)
		if c != nil {
			defer context.AfterFunc(r.work.Context(), func() { _ = c.Close() })()
			c.Wait()
		}
	}()
	if err != nil && ctx.Err() != nil { // A call that the caller's deadline cut short is no outage.
		return nil, ctx.Err()
	}
	return c, err
}

func (r *Runtime) launch(ctx context.Context, spec sandbox.Spec, workspace string, pod *instance, cluster *facts) (*sandbox.Container, error) {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	c, err := sandbox.LaunchPod(ctx, spec, workspace, pod, cluster.probe, r.opts.Log)
	switch {
	case errors.Is(err, sandbox.ErrMount):
		return nil, fmt.Errorf("%w: %w", ErrMount, err)
	case err == nil:
		return c, nil
	case errors.Is(pod.cause, sandbox.ErrUnavailable):
		return nil, fmt.Errorf("%w: %w", pod.cause, err)
	case pod.cause != nil && !errors.As(err, new(*sandbox.Error)) || errors.Is(err, sandbox.ErrSilent):
		return nil, fmt.Errorf("%w: %w", reasoned(sandbox.ErrNoRoom, "the start was cut short (%v)", cmp.Or(pod.cause, err)), err)
	}
	return nil, err
}

// place creates a pod and returns it once its guest runs.
func (r *Runtime) place(ctx context.Context, wanted *corev1.Pod, report func(string)) (*corev1.Pod, error) {
	began := time.Now()
	admitted, err := r.create(ctx, wanted)
	for errors.Is(err, sandbox.ErrNoRoom) && time.Since(began) < r.timing.placement {
		report(waiting(err))
		if !retry.Sleep(ctx, r.timing.look) {
			return nil, ctx.Err()
		}
		admitted, err = r.create(ctx, wanted)
	}
	if err != nil {
		return nil, err
	}
	if err := checkAdmitted(wanted, admitted); err != nil {
		return nil, err
	}
	running, err := r.awaitRunning(ctx, admitted, report)
	if err != nil {
		return nil, err
	}
	return running, checkAdmitted(wanted, running) // A controller may have changed it since.
}

func (r *Runtime) create(ctx context.Context, wanted *corev1.Pod) (*corev1.Pod, error) {
	// The server goes on with a creation that we cancel, and our deletion would then come too early.
	creating, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()
	admitted, err := r.api.create(creating, wanted)
	if err != nil {
		return nil, explainRefusal(err)
	}
	return admitted, nil
}

// changesTo passes on each step that differs from the one before. progress may be nil.
func changesTo(progress func(step string)) func(step string) {
	var last string
	return func(step string) {
		if progress != nil && step != last {
			last = step
			progress(step)
		}
	}
}

func waiting(reason error) string { return "Waiting, because " + reason.Error() + "." }

// lose notes that a node does not answer, and returns the reason for a wait.
func (r *Runtime) lose(node string) error {
	r.lostNodes.Store(node, time.Now())
	return reasoned(sandbox.ErrNoRoom, "the node %s, which was given the agent's pod, does not answer", node)
}

func (r *Runtime) nodesToAvoid() (nodes []string) {
	for node, lost := range r.lostNodes.Range {
		if time.Since(lost.(time.Time)) < avoidFor {
			nodes = append(nodes, node.(string))
		} else {
			r.lostNodes.CompareAndDelete(node, lost)
		}
	}
	slices.Sort(nodes)
	return nodes
}
