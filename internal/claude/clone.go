package claude

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
)

const cloneTimeout = 15 * time.Minute

// cloneScript gives the clone its name only once it is whole.
const cloneScript = `set -e
if [ -e "./$2/.git" ]; then exit 0; fi
rm -rf .disclaw/clone
trap 'rm -rf .disclaw/clone' EXIT
git clone --quiet -- "$1" .disclaw/clone >&2
mv -T .disclaw/clone "./$2"`

// Clone implements orchestrator.Engine.
func (e *Engine) Clone(ctx context.Context, plan orchestrator.Plan) error {
	image, err := e.options.Sandbox.Image(ctx, images.Recipe{Base: "dev"}, nil)
	if err != nil {
		return explain(err)
	}
	ctx, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()
	container, err := e.options.Sandbox.Start(ctx, sandbox.Spec{
		Agent: plan.Agent, Image: image, Seccomp: "standard", Shell: true, Limits: sandbox.Limits(plan.Profile.Limits),
		Command: []string{"sh", "-c", cloneScript, "clone", plan.Repository, strings.TrimSuffix(path.Base(plan.Repository), ".git")},
		Env:     []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/tmp"},
	})
	if err != nil {
		return explain(err)
	}
	defer context.AfterFunc(ctx, func() { _ = container.Close() })()
	if exit := container.Wait(); exit.Code != 0 {
		return fmt.Errorf("git exited with code %d and said %q", exit.Code, exit.Stderr)
	}
	return container.Close()
}
