// Package push builds the images that a cluster needs, and pushes them to the operator's registry. It runs the
// docker command, so that the operator's logins, credential helpers and builder apply as they usually do.
package push

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/profiles"
)

// Options say what to push, and where.
type Options struct {
	Registry string
	// Checkout has the orchestrator's Dockerfile.
	Checkout    string
	ProfilesDir string
	// Only names the profiles whose images are wanted. With none, all are.
	Only []string
	// Added are the agents' own packages.
	Added []Added
	// Platform is empty for the engine's own.
	Platform string
	// Output gets the docker command's output.
	Output io.Writer
}

// Values are those of the Helm chart's values that must agree with the images.
type Values struct {
	Image    string            `yaml:"image"`
	Registry string            `yaml:"registry"`
	Profiles map[string]string `yaml:"profiles"`
}

// Run checks all of its input before it builds anything. The orchestrator's image is pushed last.
func Run(ctx context.Context, opts Options) (Values, error) {
	values := Values{Registry: strings.TrimRight(opts.Registry, "/")}
	if !config.IsRegistry(values.Registry) {
		return Values{}, fmt.Errorf("%q is not a registry; write one like registry.example.com/team, in lower case, with no scheme or tag", opts.Registry)
	}
	for _, name := range []string{"Dockerfile", "deploy/helm/disclaw/Chart.yaml"} {
		if _, err := os.Stat(filepath.Join(opts.Checkout, name)); err != nil {
			return Values{}, fmt.Errorf("there is no %s here; run this in DisClaw's checkout, from which the orchestrator's image is built", name)
		}
	}
	set, err := profiles.Load(opts.ProfilesDir)
	if err != nil {
		return Values{}, err
	}
	builds, err := agentBuilds(set, opts.Only, opts.Added)
	if err != nil {
		return Values{}, err
	}
	if values.Profiles, err = profileFiles(set, opts.ProfilesDir); err != nil {
		return Values{}, err
	}
	if _, err := exec.LookPath("docker"); err != nil {
		return Values{}, errors.New("the docker command is not installed, and it builds the images; under Compose, run this on the host, as `go run ./cmd/disclaw push`")
	}

	d := docker{platform: opts.Platform, output: opts.Output}
	if values.Image, err = d.buildOrchestrator(ctx, opts.Checkout, values.Registry); err != nil {
		return Values{}, err
	}
	for _, build := range builds {
		reference := values.Registry + "/" + build.Tag
		if err := d.buildAgent(ctx, build, reference); err != nil {
			return Values{}, fmt.Errorf("building %s: %w", build.Tag, err)
		}
		if err := d.push(ctx, reference); err != nil {
			return Values{}, err
		}
	}
	return values, d.push(ctx, values.Image)
}

type docker struct {
	platform string
	output   io.Writer
}

func (d docker) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, d.output
	if err := cmd.Run(); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return fmt.Errorf("`docker %s` failed (%w); its message is above", args[0], err)
	}
	return nil
}

func (d docker) onPlatform(verb string, args ...string) []string {
	if d.platform != "" {
		args = append([]string{"--platform=" + d.platform}, args...)
	}
	return append([]string{verb}, args...)
}

// buildOrchestrator tags the image by its content, so that helm restarts the pod only for a change.
func (d docker) buildOrchestrator(ctx context.Context, checkout, registry string) (reference string, err error) {
	local := registry + "/disclaw:building"
	if err := d.run(ctx, nil, d.output, d.onPlatform("build", "--tag", local, checkout)...); err != nil {
		return "", fmt.Errorf("building the orchestrator's image: %w", err)
	}
	if err := d.checkSameImages(ctx, local); err != nil {
		return "", err
	}
	// The image's own id will not do, since BuildKit's attestations change it with every build.
	var content bytes.Buffer
	if err := d.run(ctx, nil, &content, "image", "inspect", "--format", "{{.Architecture}} {{json .RootFS}} {{json .Config}}", local); err != nil {
		return "", err
	}
	reference = fmt.Sprintf("%s/disclaw:%.6x", registry, sha256.Sum256(content.Bytes()))
	if err := d.run(ctx, nil, d.output, "tag", local, reference); err != nil {
		return "", err
	}
	return reference, d.run(ctx, nil, io.Discard, "rmi", local)
}

// checkSameImages refuses an orchestrator that would ask for other tags than this program pushes.
func (d docker) checkSameImages(ctx context.Context, image string) error {
	var printed bytes.Buffer
	if err := d.run(ctx, nil, &printed, d.onPlatform("run", "--rm", "--network=none", image, "version", "--json")...); err != nil {
		return fmt.Errorf("starting the orchestrator's image: %w", err)
	}
	ours, err := BuiltinTags()
	if err != nil {
		return err
	}
	var theirs struct{ Images []string }
	if json.Unmarshal(printed.Bytes(), &theirs) != nil || !slices.Equal(theirs.Images, ours) {
		return errors.New("this disclaw and the checkout are of different versions, whose agents need different images; use `go run ./cmd/disclaw push`")
	}
	return nil
}

// buildAgent takes the image that the Docker runtime has built, if there is one.
func (d docker) buildAgent(ctx context.Context, build images.Build, reference string) error {
	if d.platform == "" && (docker{output: io.Discard}).run(ctx, nil, nil, "tag", build.Tag, reference) == nil {
		return nil
	}
	args := []string{"--tag", reference, "--target", build.Target}
	for _, name := range slices.Sorted(maps.Keys(build.Args)) {
		args = append(args, "--build-arg", name+"="+build.Args[name])
	}
	return d.run(ctx, bytes.NewReader(build.Context), d.output, d.onPlatform("build", append(args, "-")...)...)
}

func (d docker) push(ctx context.Context, reference string) error {
	if err := d.run(ctx, nil, d.output, "push", reference); err != nil {
		host, _, _ := strings.Cut(reference, "/")
		return fmt.Errorf("pushing %s: %w. Check the address, and run `docker login %s` if it asks for a login", reference, err, host)
	}
	return nil
}
