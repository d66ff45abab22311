package sandbox

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"slices"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox/internal/seccomp"
)

var (
	// ErrNetworkOpen is the Kind of each refusal by a pod that could not prove that it has no network.
	ErrNetworkOpen = errors.New("a pod could not prove that it has no network")
	// ErrNoLock is for a pod that could not add one of its other locks.
	ErrNoLock error = &Error{Text: "the agent's pod could not lock itself, so nothing was started: see DisClaw's log for the cause, and use nodes and a RuntimeClass that let a process add a seccomp filter"}
	// ErrSilent is why a pod's pipe broke if the guest stopped answering.
	ErrSilent = errors.New("the pod has stopped answering: its node or the API server may be lost")

	errInterfaceUp = &Error{Kind: ErrNetworkOpen, Text: "the agent's pod still has a network interface, so nothing was started: keep admission webhooks and service meshes from changing DisClaw's pods, or set network_lock: policy"}
	errReached     = &Error{Kind: ErrNetworkOpen, Text: "the agent's pod can reach the network, so nothing was started: use a network plugin that enforces NetworkPolicy and remove any policy that allows egress from agents' pods, or set network_lock: interface"}
	errNotProbed   = &Error{Kind: ErrNetworkOpen, Text: "the agent's pod has an address of an IP family that DisClaw has none of, so its policy could not be tested and nothing was started: give DisClaw's pod both families, or set network_lock: interface"}
)

// LaunchPod is Launch for an Instance whose guest runs as wire.ModePod. Before the command, the guest
// adds the Spec's seccomp list and proves that it has no network: that only loopback is up, or else
// that it reaches none of probe, which are the addresses of a ProbeListener.
// The pipe breaks with ErrSilent if the guest stops answering.
func LaunchPod(ctx context.Context, spec Spec, workspace string, instance Instance, probe []netip.AddrPort, log *slog.Logger) (*Container, error) {
	filter, err := seccomp.Filter(spec.Seccomp)
	if err != nil {
		return nil, err
	}
	return start(ctx, spec, workspace, instance, &wire.PodLocks{Seccomp: filter, NoTempPrograms: !spec.Shell, Probe: probe}, log)
}

// MissingLocks has a sentence for each lock that the kernel of a pod's node does not offer.
func (c *Container) MissingLocks() (sentences []string) {
	if slices.Contains(c.pipe.missingLocks, wire.TempProgramsLock) {
		sentences = append(sentences, "a profile without a shell can start programs in /tmp: the node needs Landlock, with Linux 5.19 or later")
	}
	if slices.Contains(c.pipe.missingLocks, wire.SignalsLock) {
		sentences = append(sentences, "an agent can end its own pod with a signal to the process of the exec: the node needs Landlock, with Linux 6.12 or later")
	}
	return sentences
}
