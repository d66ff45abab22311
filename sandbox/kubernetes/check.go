package kubernetes

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// permissions are all that a Runtime uses. An exec over a WebSocket needs get, and in later releases create too.
var permissions = []struct{ resource, verbs string }{
	{"pods", "create get list watch delete"},
	{"pods/exec", "create get"},
	{"events", "list"},
	{"persistentvolumeclaims", "get"},
}

// Check returns nil if the account has every permission and the claim exists. It also sweeps.
func (r *Runtime) Check(ctx context.Context) error {
	var missing []string
	for _, needed := range permissions {
		for verb := range strings.FieldsSeq(needed.verbs) {
			if allowed, err := r.isAllowed(ctx, verb, needed.resource); err != nil {
				return explain("asking for DisClaw's permissions", err)
			} else if !allowed {
				missing = append(missing, verb+" "+needed.resource)
			}
		}
	}
	if len(missing) > 0 {
		return reasoned(ErrNoAccess, "DisClaw's account may not %s in the namespace %s: give it the Role of the Helm chart", strings.Join(missing, ", "), r.api.namespace)
	}
	var claim corev1.PersistentVolumeClaim
	if err := r.api.get(ctx, "persistentvolumeclaims", r.opts.Claim, &claim); apierrors.IsNotFound(err) {
		return fmt.Errorf("%w: %w", ErrNoClaim, err)
	} else if err != nil {
		return explain("looking up the claim", err)
	}
	if !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) {
		r.opts.Log.Warn("the claim of the workspaces is not ReadWriteMany, so pods on other nodes than DisClaw's may never start", "claim", claim.Name)
	}
	return r.Sweep(ctx)
}

func (r *Runtime) isAllowed(ctx context.Context, verb, resource string) (bool, error) {
	action := &authorizationv1.ResourceAttributes{Namespace: r.api.namespace, Verb: verb}
	action.Resource, action.Subresource, _ = strings.Cut(resource, "/")
	if resource == "persistentvolumeclaims" {
		action.Name = r.opts.Claim
	}
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: action}}
	body, err := json.Marshal(review)
	if err != nil {
		return false, err
	}
	request := r.api.client.Post().AbsPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews").SetHeader("Content-Type", "application/json")
	if body, err = call(ctx, request.Body(body)).Raw(); err == nil {
		err = json.Unmarshal(body, &review)
	}
	return review.Status.Allowed, err
}
