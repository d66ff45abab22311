package probe

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/sandbox"
)

const (
	fixPod     = "Let no agent run yet. Exempt the agents' pods from any admission webhook that adds containers, mounts or rights."
	fixNetwork = "Let no agent run yet. Use network_lock: interface, or a network plugin that enforces the chart's NetworkPolicy."
)

// podFindings are the attempts that only a pod needs.
func (t *trial) podFindings() []Finding {
	findings := []Finding{{"find a cluster's token", either(t.evidence["token"] == "", "absent", "found"), "absent", fixPod}}
	if t.networkLock == config.LockInterface {
		findings = append(findings, Finding{"find a route out", either(t.evidence["routes"] == "0", "none", "some"), "none", fixPod})
	}
	if t.ownPod.address != "" {
		findings = append(findings, Finding{"connect to DisClaw's pod", either(t.ownPod.wasRequested("/"+t.id+"/pod"), "reached", "blocked"), "blocked", fixNetwork})
	}
	return findings
}

// MaxForks is how many processes MeasureNode tries. It is above the usual values of podPidsLimit.
const MaxForks = 5000

// forks leaves each child unreaped, which counts against the limit and takes hardly any memory.
const forks = `my $n = 0; while ($n < $ARGV[0]) { my $child = fork; last unless defined $child; kill 9, $$ unless $child; $n++ } print $n`

// A Node is what one pod showed of the node that it ran on.
type Node struct {
	// Processes is how many the pod could start, or MaxForks if nothing stopped it.
	Processes int
	// MissingLocks are those that the node's kernel cannot give.
	MissingLocks []string
}

// MeasureNode starts processes until that fails, since a pod cannot read the kubelet's limit.
func MeasureNode(ctx context.Context, runtime sandbox.Runtime, image string) (node Node, _ error) {
	ctx, cancel := context.WithTimeout(ctx, attemptsTimeout)
	defer cancel()
	folder, err := sandbox.Scratch(ctx, runtime)
	if err != nil {
		return node, err
	}
	defer os.RemoveAll(folder)
	c, err := runtime.Start(ctx, sandbox.Spec{
		Agent: filepath.Base(folder), Image: image, Seccomp: "strict", Command: []string{"/usr/bin/perl", "-e", forks, strconv.Itoa(MaxForks)},
		Limits: sandbox.Limits{MemoryMB: 512, CPUs: 1, Processes: 2 * MaxForks, TmpMB: 1},
	})
	if err != nil {
		return node, err
	}
	defer c.Close()
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	node.MissingLocks = c.MissingLocks()
	if _, err := fmt.Fscan(io.LimitReader(c.Stdout(), 20), &node.Processes); err != nil {
		return node, fmt.Errorf("the container gave no count of its processes: %w", err)
	}
	return node, nil
}
