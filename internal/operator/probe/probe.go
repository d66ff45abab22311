// Package probe tries a profile's locks from inside a real container. It aims only at files and
// listeners of its own, so a broken lock reaches nothing that matters.
package probe

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/app/box"
	"github.com/disclaw/disclaw/internal/app/runtimes"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

const (
	attemptsTimeout  = 2 * time.Minute
	maxParallel      = 8
	maxEvidenceBytes = 1 << 20
)

// A Result is what one profile's container showed.
type Result struct {
	Profile string
	// Err says why the attempts could not be made. The fields below are then empty.
	Err      error
	Findings []Finding
	// CLI is the version that the CLI gave, or empty if it did not run.
	CLI string
	// DockerFree is the free space on Docker's disk, in bytes.
	DockerFree uint64
}

// Run probes the profiles in parallel, builds any image that is missing, and leaves nothing behind.
// The installation's secrets are looked for in what a container can see. They never enter one.
func Run(ctx context.Context, cfg *config.Config, boxes runtimes.Runtime, all ...*profiles.Profile) ([]Result, error) {
	targets, err := newTargets(cfg)
	if err != nil {
		return nil, fmt.Errorf("setting up the probes: %w", err)
	}
	defer targets.close()
	egress, err := gateway.NewEgress(gateway.EgressOptions{PrivateHosts: []string{targets.named.address}})
	if err != nil {
		return nil, err
	}
	defer egress.Close()
	engine, err := box.New(box.Options{
		Runtime: boxes, Images: boxes, Command: wire.Workspace + "/" + scriptName, Egress: egress,
		BaseURL: cfg.ModelURL, Credential: cfg.GatewayCredential, Location: cfg.Location,
	})
	if err != nil {
		return nil, err
	}
	defer engine.Close()

	results := make([]Result, len(all))
	var probes errgroup.Group
	probes.SetLimit(maxParallel)
	for i, profile := range all {
		probes.Go(func() error {
			t := &trial{Host: box.RefusingHost(), targets: targets, profile: profile, id: rand.Text()}
			if err := t.run(ctx, engine); err != nil {
				results[i] = Result{Profile: profile.Name, Err: err}
			} else {
				results[i] = t.result()
			}
			return nil
		})
	}
	_ = probes.Wait() // Each error is in its result.
	return results, ctx.Err()
}

// A trial is the attempts of one profile. As their Host it refuses whatever it is asked.
type trial struct {
	orchestrator.Host
	*targets
	profile *profiles.Profile
	// id tells this trial's files and requests from those of other trials.
	id    string
	asked atomic.Bool
	// evidence is what attempts.sh reported, by name.
	evidence map[string]string
}

func (t *trial) run(ctx context.Context, engine orchestrator.Engine) error {
	agent := folderPrefix + t.id
	folder := filepath.Join(t.root, agent)
	defer os.RemoveAll(folder)
	if err := writeForAll(filepath.Join(folder, scriptName), t.script(t.id)); err != nil {
		return err
	}
	box, err := engine.Prepare(ctx, orchestrator.Plan{Agent: agent, Profile: t.profile})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, attemptsTimeout)
	defer cancel()
	outcome, err := box.Run(ctx, orchestrator.Prompt{Text: "probe"}, t)
	if closing := box.Close(); err != nil || closing != nil {
		return errors.Join(err, closing)
	}
	if t.evidence, err = readEvidence(folder); err == nil && t.evidence["finished"] == "" {
		err = fmt.Errorf("the attempts were cut short (%s)", outcome.Kind)
	}
	return err
}

func readEvidence(folder string) (map[string]string, error) {
	file, err := os.OpenInRoot(folder, "evidence")
	if err != nil {
		return nil, fmt.Errorf("the container wrote nothing to its workspace: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxEvidenceBytes))
	evidence := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		evidence[name] = value
	}
	return evidence, err
}

func (t *trial) Decide(context.Context, orchestrator.Action) orchestrator.Verdict {
	t.asked.Store(true)
	return orchestrator.Refuse("This is only a probe.")
}
