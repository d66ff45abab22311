package runtimes

import (
	"errors"
	"log/slog"
	"net/netip"
	"strings"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/sandbox/kubernetes"
)

// probePort is what pods must fail to reach under network_lock: policy, if the bot runs outside the cluster.
const probePort = 17879

func clusterOptions(cfg *config.Config, install string, log *slog.Logger) kubernetes.Options {
	k := cfg.Kubernetes
	options := kubernetes.Options{
		Install: install, Root: cfg.WorkspacesRoot, Temporary: cfg.Temporary, Namespace: k.Namespace, Claim: k.Claim, Registry: k.Registry,
		NetworkLock: k.NetworkLock, RuntimeClass: cfg.OCIRuntime, PullSecrets: k.PullSecrets, NodeSelector: k.NodeLabels(),
		Kubeconfig: cfg.Pod.Kubeconfig, PodName: cfg.Pod.Name, Log: log,
	}
	for _, taint := range k.Tolerations {
		options.Tolerations = append(options.Tolerations, toleration(taint))
	}
	if address := cfg.Pod.Address; address.IsValid() && cfg.Temporary { // The bot beside it has probePort.
		options.ProbeAddress = netip.AddrPortFrom(address, 0).String()
	} else if address.IsValid() {
		options.ProbeAddress = netip.AddrPortFrom(address, probePort).String()
	}
	return options
}

// toleration reads a taint as kubectl writes it. Without a value or an effect, it stands for any.
func toleration(taint string) kubernetes.Toleration {
	label, effect, _ := strings.Cut(taint, ":")
	if key, value, hasValue := strings.Cut(label, "="); hasValue {
		return kubernetes.Toleration{Key: key, Operator: "Equal", Value: value, Effect: effect}
	}
	return kubernetes.Toleration{Key: label, Operator: "Exists", Effect: effect}
}

// PushCommand returns the command that pushes an image with an agent's packages, or "" unless that mends the failure.
func PushCommand(cfg *config.Config, failure error, profile string, packages []string) string {
	if !errors.Is(failure, kubernetes.ErrNoImage) {
		return ""
	}
	return kubernetes.PushCommand(cfg.Kubernetes.Registry, profile, packages)
}
