package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/app/runtimes"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/operator/probe"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/docker"
	"github.com/disclaw/disclaw/sandbox/kubernetes"
)

func checkSandbox(ctx context.Context, r *report, cfg *config.Config, all []*profiles.Profile, install string) {
	defer removeNewFolders(cfg.WorkspacesRoot, nearestExisting(cfg.WorkspacesRoot))
	boxes, err := runtimes.OpenTemporary(cfg, install)
	if err == nil {
		defer boxes.Close()
		err = boxes.Check(ctx)
	}
	subject, success := "Engine", "can lock containers"
	if cfg.OnKubernetes() {
		subject, success = "Cluster", "the API answers, DisClaw may run pods, and the claim is there"
	}
	if !r.check(subject, success, err) {
		r.skip("Model", "needs the "+strings.ToLower(subject))
		r.skip("Sandboxes", "needs the "+strings.ToLower(subject))
		return
	}
	if cluster, ok := boxes.(*kubernetes.Runtime); ok {
		checkCluster(ctx, r, cfg, cluster, all)
		return
	}
	ready, image := checkImages(ctx, r, boxes, all)
	if image == "" || !r.check("Workspaces", "containers can write in "+cfg.WorkspacesRoot, sandbox.Prove(ctx, boxes, image)) {
		r.skip("Model", "needs an image and the workspaces folder")
		r.skip("Sandboxes", "needs an image and the workspaces folder")
		return
	}
	checkInside(ctx, r, cfg, boxes, ready)
	if engine, ok := boxes.(*docker.Runtime); ok {
		for _, lock := range engine.MissingLocks(ctx) {
			r.warn("Locks", "gVisor lacks this lock: "+lock)
		}
	}
}

// checkInside tries the CLI and the locks in containers that are known to start.
func checkInside(ctx context.Context, r *report, cfg *config.Config, boxes runtimes.Runtime, ready []*profiles.Profile) {
	checkModel(ctx, r, cfg, boxes)
	results, err := probe.Run(ctx, cfg, boxes, ready...)
	if err != nil {
		r.fail("Sandboxes", withFix("Let DisClaw write in workspaces_root and the temporary folder, and listen on 127.0.0.1.", "%w", err))
		return
	}
	probed := slices.DeleteFunc(slices.Clone(results), func(result probe.Result) bool { return result.Err != nil })
	if len(probed) > 0 {
		checkCLI(r, probed)
		if !cfg.OnKubernetes() { // A kubelet looks after its own disk.
			checkFreeSpace(r, "images", "Docker's data", float64(probed[0].DockerFree))
		}
	}
	r.print("\n" + probe.Table(probed) + "\n")
	checkLocks(r, results)
}

// removeNewFolders removes the empty folders from path up to one that was there before.
func removeNewFolders(path, existed string) {
	for path != existed && os.Remove(path) == nil {
		path = filepath.Dir(path)
	}
}

// checkImages builds what is missing. It returns the profiles that have their image, and one of those images.
func checkImages(ctx context.Context, r *report, boxes runtimes.Runtime, all []*profiles.Profile) (ready []*profiles.Profile, image string) {
	var faults []error
	failed := map[string]bool{}
	for _, profile := range all {
		recipe := fmt.Sprintf("%q", profile.Image)
		if failed[recipe] {
			continue
		}
		tag, err := boxes.Image(ctx, profile.Image.Recipe(), func(step string) { r.line(" ", "Images", profile.Name+": "+step) })
		if err != nil {
			failed[recipe], faults = true, append(faults, fmt.Errorf("%s: %w", profile.Name, err))
			continue
		}
		ready, image = append(ready, profile), tag
	}
	r.check("Images", "every profile has its image", faults...)
	return ready, image
}

func checkCLI(r *report, results []probe.Result) {
	var wrong []string
	for _, result := range results {
		if result.CLI == "" {
			wrong = append(wrong, result.Profile+" cannot run it")
		} else if result.CLI != images.CLIVersion {
			wrong = append(wrong, fmt.Sprintf("%s has %.40q", result.Profile, result.CLI))
		}
	}
	var err error
	if len(wrong) > 0 {
		err = withFix("Leave out claude_command and CLAUDE_PATH, and any image step that replaces the CLI.",
			"DisClaw needs claude %s, but %s", images.CLIVersion, strings.Join(wrong, ", "))
	}
	r.check("CLI", "claude "+images.CLIVersion+" in every image", err)
}

// checkLocks reports one failure for each kind of attempt, however many profiles it concerns.
func checkLocks(r *report, results []probe.Result) {
	var faults []error
	var broken []probe.Finding
	affected := map[probe.Finding][]string{}
	for _, result := range results {
		if result.Err != nil {
			faults = append(faults, withFix("Check this profile's limits and image, and that programs may run from workspaces_root.", "%s: %w", result.Profile, result.Err))
		}
		for _, finding := range result.Findings {
			if !finding.OK() {
				if affected[finding] == nil {
					broken = append(broken, finding)
				}
				affected[finding] = append(affected[finding], result.Profile)
			}
		}
	}
	for _, f := range broken {
		faults = append(faults, withFix(f.Fix, "%s: %s instead of %s, in %s", f.Attempt, f.Seen, f.Wanted, strings.Join(affected[f], ", ")))
	}
	r.check("Sandboxes", "every lock held", faults...)
}
