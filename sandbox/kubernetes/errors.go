package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/disclaw/disclaw/sandbox"
)

var (
	ErrUnreachable error = &sandbox.Error{Kind: sandbox.ErrUnavailable, Text: "the Kubernetes API server cannot be reached: check the cluster's control plane"}
	ErrNoCluster   error = &sandbox.Error{Text: "DisClaw has no credentials for a cluster: run it in a pod that has a service account token, or set KUBECONFIG"}
	ErrNoAccess    error = &sandbox.Error{Text: "DisClaw's account in the cluster lacks a permission: give it the Role of the Helm chart; `disclaw doctor` names what is missing"}
	ErrMount       error = &sandbox.Error{Kind: sandbox.ErrMount, Text: "a pod cannot use the workspaces folder: mount the top of kubernetes.claim at workspaces_root, and let DisClaw's user write there"}
	ErrNoClaim     error = &sandbox.Error{Text: "the PersistentVolumeClaim of the workspaces does not exist: create it in the pods' namespace, or correct kubernetes.claim"}
	ErrNoProbe     error = &sandbox.Error{Text: "with network_lock: policy, DisClaw needs an address in the cluster to show that pods cannot reach it: run it in a pod, with POD_NAME set"}

	// The errors of these kinds are a sandbox.Error whose text has the cluster's own reason.
	ErrNoImage = errors.New("the registry has no such image")
	ErrRefused = errors.New("the cluster refuses the pod")
	ErrUnsafe  = errors.New("the cluster has changed a lock of the pod")

	errDeleted = errors.New("the pod was deleted")
	errClosed  = errors.New("the sandbox is closed")
)

// reasoned makes an error that is fit for chat.
func reasoned(kind error, format string, values ...any) error {
	return &sandbox.Error{Kind: kind, Text: fmt.Sprintf(format, values...)}
}

// brief makes what the cluster says a part of one sentence. Of a long text it keeps both ends, since a cause comes last.
func brief(message string) string {
	const half = 150
	text := []rune(strings.TrimRight(strings.Join(strings.Fields(message), " "), ". "))
	if len(text) > 2*half {
		return string(text[:half]) + "…" + string(text[len(text)-half:])
	}
	return string(text)
}

// explain wraps the error of a call to the API server, if there is one.
func explain(doing string, err error) error {
	status, isAnswer := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
	case !isAnswer, status.ErrStatus.Code >= http.StatusInternalServerError, apierrors.IsTooManyRequests(err):
		return fmt.Errorf("%w: %s: %w", ErrUnreachable, doing, err)
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return fmt.Errorf("%w: %s: %w", ErrNoAccess, doing, err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// explainRefusal tells the causes of a failed creation apart. Most share one status code.
func explainRefusal(err error) error {
	says := func(text string) bool { return strings.Contains(err.Error(), text) }
	_, reason, isAdmission := strings.Cut(err.Error(), " is forbidden: ")
	if !isAdmission {
		reason = err.Error()
	}
	reason = brief(reason)
	switch {
	case says("exceeded quota"), says("status unknown for quota"), apierrors.IsConflict(err) && says("resourcequotas"):
		return reasoned(sandbox.ErrNoRoom, "the namespace's quota has no room for the agent's pod (%s)", reason)
	case says("failed calling webhook"):
		return reasoned(sandbox.ErrNoRoom, "an admission webhook of the cluster does not answer (%s)", reason)
	case says("violates PodSecurity"):
		return reasoned(ErrRefused, "the namespace's Pod Security level refuses the agent's pod (%s): "+
			"set kubernetes.network_lock to policy, or use a namespace whose level is privileged", reason)
	case says("RuntimeClass"):
		return reasoned(ErrRefused, "the cluster refuses the agent's pod (%s): create that RuntimeClass, or correct oci_runtime", reason)
	case says(`cannot create resource "pods"`):
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsNotFound(err):
		return reasoned(ErrRefused, "the cluster refuses the agent's pod (%s): change that rule, the kubernetes settings or the profile's limits", reason)
	}
	return explain("creating a pod", err)
}
