package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/operator/probe"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/kubernetes"
)

// checkCluster is checkSandbox for Kubernetes. Only a pod shows that an image can be pulled, that the
// claim is shared and that the network is locked, so each image is started once.
func checkCluster(ctx context.Context, r *report, cfg *config.Config, cluster *kubernetes.Runtime, all []*profiles.Profile) {
	ready, image, failure := startImages(ctx, r, cluster, all)
	switch {
	case failure != nil:
		reportFailedStart(r, failure)
	case image != "":
		r.check("Workspaces", fmt.Sprintf("pods share the claim %s with DisClaw, at %s", cfg.Kubernetes.Claim, cfg.WorkspacesRoot))
		r.check("Network", "a pod proved that it has none, with network_lock: "+cfg.Kubernetes.NetworkLock)
	}
	if failure != nil || image == "" {
		r.skip("Model", "needs a pod that starts")
		r.skip("Sandboxes", "needs a pod that starts")
		return
	}
	checkInside(ctx, r, cfg, cluster, ready)
	node, err := probe.MeasureNode(ctx, cluster, image)
	reportProcessLimit(r, node.Processes, err, ready)
	reportMissingLocks(r, cluster, node)
}

func reportMissingLocks(r *report, cluster *kubernetes.Runtime, node probe.Node) {
	for _, lock := range append(cluster.MissingLocks(), node.MissingLocks...) {
		r.warn("Locks", "a pod lacks this lock: "+lock)
	}
}

// startImages reports the images that are missing. It stops at any other failure, which every pod would share.
func startImages(ctx context.Context, r *report, cluster *kubernetes.Runtime, all []*profiles.Profile) (ready []*profiles.Profile, image string, failure error) {
	var faults []error
	works := map[string]bool{}
	for _, profile := range all {
		name, err := cluster.Image(ctx, profile.Image.Recipe(), nil)
		if _, tried := works[name]; err == nil && !tried {
			r.line(" ", "Images", profile.Name+": starting "+name)
			if err = sandbox.Prove(ctx, cluster, name); err != nil && !errors.Is(err, kubernetes.ErrNoImage) {
				return nil, "", err
			}
			works[name] = err == nil
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", profile.Name, err))
		} else if works[name] {
			ready, image = append(ready, profile), name
		}
	}
	r.check("Images", "every profile has its image", faults...)
	return ready, image, nil
}

func reportFailedStart(r *report, failure error) {
	switch {
	case errors.Is(failure, sandbox.ErrMount):
		// The general error's fix is for Docker.
		_, cause, _ := strings.Cut(failure.Error(), sandbox.ErrMount.Error())
		if cause == "" {
			r.fail("Workspaces", failure)
		} else {
			r.fail("Workspaces", fmt.Errorf("%w%s", kubernetes.ErrMount, cause))
		}
	case errors.Is(failure, sandbox.ErrNetworkOpen):
		r.fail("Network", failure)
	default:
		r.fail("Pods", failure)
	}
}

// reportProcessLimit only warns: the limit is the kubelet's, which many operators cannot set.
func reportProcessLimit(r *report, limit int, err error, all []*profiles.Profile) {
	const fix = "\nFix: Set podPidsLimit in the kubelet's configuration on the agents' nodes, to 4096 or less."
	var cramped []string
	for _, profile := range all {
		if profile.Limits.Processes > limit+limit/10 { // The guest's threads count too.
			cramped = append(cramped, profile.Name)
		}
	}
	stops := fmt.Sprintf("the kubelet stops a pod at about %d", limit)
	switch {
	case err != nil:
		r.warn("Processes", "the kubelet's limit is not known: "+err.Error()+fix)
	case limit >= probe.MaxForks:
		r.warn("Processes", fmt.Sprintf("a pod started %d and met no limit, so an agent can use up its node's process ids", limit)+fix)
	case len(cramped) > 0:
		r.warn("Processes", stops+", which is below limits.processes of "+strings.Join(cramped, ", ")+"\nFix: Raise podPidsLimit if their builds fail to start processes.")
	default:
		r.check("Processes", stops)
	}
}
