package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/internal/owner"
)

const exitKilled = 128 + 9

// instance implements sandbox.Instance for a pod that runs already.
type instance struct {
	runtime    *Runtime
	name, node string
	user       owner.Owner
	exec       *exec
	cause      error // why the pod ended, if Stop found that the guest did not end it
}

// Own implements sandbox.Owner.
func (i *instance) Own(workspace string) { _ = owner.TakeFromRoot(workspace, i.user) }

func (i *instance) Create(ctx context.Context) (_ io.WriteCloser, _ func(stdout, stderr io.Writer) error, err error) {
	if i.exec, err = i.runtime.api.exec(ctx, i.name, i.runtime.timing.confirm, wire.GuestPath, wire.ModeConnect); err == nil {
		return i.exec, i.exec.copyOutput, nil
	}
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || errors.Is(ctx.Err(), context.Canceled) {
		return nil, nil, explain("connecting to a pod", err)
	}
	if down := i.runtime.api.ping(ctx); down != nil {
		return nil, nil, down
	}
	_ = i.runtime.lose(i.node)
	return nil, nil, reasoned(sandbox.ErrNoRoom, "the API server cannot connect to the agent's pod on the node %s (%s)", i.node, brief(err.Error()))
}

func (*instance) Start(context.Context) error { return nil }

// Stop never fails: without word from the guest or its node, it waits out the guest's own deadline.
func (i *instance) Stop() (sandbox.Exit, error) {
	switch i.exec.finish() {
	case wire.ExitStopped:
		return sandbox.Exit{Code: exitKilled}, nil
	case wire.ExitStoppedOutOfMemory:
		return sandbox.Exit{Code: exitKilled, OutOfMemory: true}, nil
	}
	exit := i.awaitEnd()
	i.cause = exit.Err
	return exit, nil
}

// WhyTerminated implements sandbox.Terminator. A node that evicts a pod says so only once the pod has ended.
func (i *instance) WhyTerminated() error {
	ctx, cancel := context.WithTimeout(i.runtime.work.Context(), callTimeout)
	defer cancel()
	last := new(corev1.Pod)
	err := i.runtime.api.follow(ctx, i.name, func(pod *corev1.Pod) bool {
		last = pod
		return disruption(pod) != "" || ending(pod) != nil
	})
	return takenAway(last, err)
}

// takenAway takes a pod as last seen, and the error of following it. It returns nil unless the cluster ended the pod.
func takenAway(pod *corev1.Pod, err error) error {
	reason := disruption(pod)
	if reason == "" && !errors.Is(err, errDeleted) {
		return nil
	}
	return reasoned(sandbox.ErrTakenAway, "the cluster ended the agent's pod (%s)", cmp.Or(reason, "it was deleted"))
}

// awaitEnd follows the closing of the connection, and finds out why the guest confirmed nothing.
func (i *instance) awaitEnd() sandbox.Exit {
	r := i.runtime
	ctx, cancel := context.WithTimeout(context.Background(), r.timing.end)
	defer cancel()
	pod, err := r.awaitEnd(ctx, i.name)
	exit, ended, taken := sandbox.Exit{Code: -1}, ending(pod), takenAway(pod, err)
	if ended != nil {
		exit.Code, exit.OutOfMemory = int(ended.ExitCode), ended.Reason == "OOMKilled"
	}
	switch {
	case exit.OutOfMemory:
	case taken != nil:
		exit.Err = taken
	case errors.Is(err, sandbox.ErrUnavailable):
		exit.Err = err
	case ended == nil:
		_ = r.lose(i.node)
		exit.Err = reasoned(sandbox.ErrTakenAway, "the node %s, on which the agent's pod ran, stopped answering", i.node)
	case !i.exec.hasExited():
		exit.Err = reasoned(sandbox.ErrTakenAway, "the connection to the agent's pod on the node %s was cut", i.node)
	}
	return exit
}

// awaitEnd returns once a pod's node has reported its end, or else when ctx ends. That a pod's object is
// gone shows nothing, as a deletion can be forced. The pod is as last seen, and the error is the last that counts.
func (r *Runtime) awaitEnd(ctx context.Context, name string) (last *corev1.Pod, err error) {
	last = new(corev1.Pod)
	for {
		failure := r.api.follow(ctx, name, func(pod *corev1.Pod) bool {
			last = pod
			return ending(pod) != nil
		})
		switch {
		case errors.Is(failure, errDeleted):
			<-ctx.Done()
			return last, failure
		case failure == nil:
			return last, err
		case ctx.Err() == nil, last.Name == "":
			err = failure
		}
		if !retry.Sleep(ctx, r.timing.look) {
			return last, err
		}
	}
}

// ending returns how a pod's guest ended, if its node has seen that. A phase proves nothing: the
// control plane also sets it for a node that it has lost.
func ending(pod *corev1.Pod) *corev1.ContainerStateTerminated {
	return agentStatus(pod).State.Terminated
}
