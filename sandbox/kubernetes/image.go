package kubernetes

import (
	"context"
	"regexp"
	"strings"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/sandbox"
)

// Image implements sandbox.Images. It builds nothing: the operator pushes the images, and a node pulls
// one when a pod needs it. Only an image with an agent's own packages is tried first, so that no agent
// is moved to one that nobody has pushed.
func (r *Runtime) Image(ctx context.Context, recipe images.Recipe, progress func(step string)) (string, error) {
	build, err := recipe.Build()
	if err != nil {
		return "", err
	}
	name := strings.TrimSuffix(r.opts.Registry, "/") + "/" + build.Tag
	if _, isThere := r.pulled.Load(name); isThere || len(recipe.Added) == 0 {
		return name, nil
	}
	r.pushes.Store(name, PushCommand(r.opts.Registry, recipe.Profile, recipe.Added))
	return name, sandbox.Prove(ctx, reporting{r, progress}, name)
}

// PushCommand is the operator's command for the image of an agent with added packages.
func PushCommand(registry, profile string, packages []string) string {
	return "disclaw push " + registry + " --packages " + profile + "=" + strings.Join(packages, ",")
}

// reporting is a Runtime whose starts report their progress.
type reporting struct {
	*Runtime
	progress func(step string)
}

func (r reporting) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	spec.Progress = r.progress
	return r.Runtime.Start(ctx, spec)
}

// notInRegistry recognises a pull that will fail again. Many registries answer for a missing image as for a forbidden one.
var notInRegistry = regexp.MustCompile(`(?i)not ?found|manifest unknown|name unknown|denied|unauthorized|authorization failed|forbidden|no match for platform`)

func (r *Runtime) missingImage(name, reason string) error {
	command, found := r.pushes.Load(name)
	if !found {
		command = "disclaw push " + r.opts.Registry
	}
	r.opts.Log.Warn("a node cannot pull an image", "image", name, "reason", reason)
	return reasoned(ErrNoImage, "the nodes cannot get the image %s: run `%s`, or if it is there, check kubernetes.pull_secrets", name, command)
}
