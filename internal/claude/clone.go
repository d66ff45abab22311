package claude

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"time"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

const (
	cloneTimeout = 15 * time.Minute

	errCloneSlow   = orchestrator.Problem("The repository was not cloned within 15 minutes. Try again, or use a smaller one.")
	errCloneMemory = orchestrator.Problem("Git ran out of memory. Raise the memory limit of the agent's profile.")
	errCloneFailed = orchestrator.Problem("Git could not clone the repository. The log has the cause.")
)

// cloneScript gives the clone its name only once it is whole.
const cloneScript = `set -e
if [ -e "./$2/.git" ]; then exit 0; fi
rm -rf .disclaw/clone
trap 'rm -rf .disclaw/clone' EXIT
git clone --quiet -- "$1" .disclaw/clone >&2
mv -T .disclaw/clone "./$2"`

// cloneFailures recognize a cause by what the script said. The first match counts.
var cloneFailures = []struct {
	said    *regexp.Regexp
	problem orchestrator.Problem
}{
	{regexp.MustCompile(`No space left|quota exceeded`), "The disk is full. Make room for the repository and try again."},
	{regexp.MustCompile(`(?m)^mv: `), "The workspace already has something else under the repository's name. Move it away and try again."},
	{regexp.MustCompile(`' not found|error: 404`), "The repository was not found. Check its address, and that the route's token may read it."},
	{regexp.MustCompile(`has no token|secret is empty`), "The repository is private or does not exist, and DisClaw has no token for its host. Check the address, or set up a route in disclaw.yaml with its secret in .env."},
	{regexp.MustCompile(`private network`), "The git host is on a private network. Set up a route for it in disclaw.yaml."},
	{regexp.MustCompile(`does not follow the redirect`), "The git host answered with a redirect. Use the final address: the repository may have moved, or need .git at its end."},
	{regexp.MustCompile(`error: 403`), "The git host rejected the token. Renew the route's secret in .env, and check that it may read this repository."},
	{regexp.MustCompile(`Could not resolve`), "No route leads to this repository. Add one for its host to disclaw.yaml."},
	{regexp.MustCompile(`error: 5\d\d|early EOF|RPC failed`), "The git host could not be reached. Check the address and try again."},
}

// Clone implements orchestrator.Engine.
func (e *Engine) Clone(ctx context.Context, plan orchestrator.Plan) error {
	recipe := images.Recipe(plan.Profile.Image)
	if recipe.Base != "dev" {
		recipe = images.Recipe{Base: "dev"} // Only that has git.
	}
	image, err := e.options.Sandbox.Image(ctx, recipe, nil)
	if err != nil {
		return explain(err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, cloneTimeout, errCloneSlow)
	defer cancel()

	routes := routesTo(plan.Repository, e.routes(plan))
	way := gateway.New(gateway.Policy{Egress: e.options.Egress, Mode: "none", Routes: routes})
	defer way.Close()
	way.Open(e.fetchOnly(plan.Agent))
	// The agent's HOME could hold settings that make git do more than clone.
	environment := variables{"PATH": systemPath, "HOME": "/tmp"}
	maps.Copy(environment, gitVariables)
	command := []string{"sh", "-c", cloneScript, "clone", plan.Repository, profiles.RepositoryFolder(plan.Repository)}
	container, err := e.options.Sandbox.Start(ctx, sandbox.Spec{
		Agent: plan.Agent, Image: image, Command: withGit(plan, routes, command), Env: environment.list(),
		Seccomp: "standard", Shell: true, Limits: sandbox.Limits(plan.Profile.Limits), Gateway: way,
	})
	if err != nil {
		return explain(err)
	}
	defer context.AfterFunc(ctx, func() { _ = container.Close() })() // The second Close reports the error.
	exit := container.Wait()
	if err = errors.Join(exit.Err, container.Close()); exit.Code == 0 && err == nil {
		return nil
	}
	err = errors.Join(fmt.Errorf("git exited with code %d and said %q", exit.Code, exit.Stderr), err)
	if errors.Is(err, sandbox.ErrNoEngine) {
		return explain(err)
	}
	return fmt.Errorf("%w: %w", causeOfFailedClone(ctx, exit), err)
}

func (e *Engine) fetchOnly(agent string) gateway.Run {
	return gateway.Run{
		Ask: func(context.Context, gateway.Action) (bool, string) { return false, "This box only clones." },
		Judged: func(action gateway.Action, allowed bool, reason string) {
			if !allowed {
				e.options.Log.Warn("the gateway refused a request of git's", "agent", agent, "target", oneLine(action.Target, 200), "reason", reason)
			}
		},
	}
}

func causeOfFailedClone(ctx context.Context, exit sandbox.Exit) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit.OutOfMemory {
		return errCloneMemory
	}
	for _, failure := range cloneFailures {
		if failure.said.MatchString(exit.Stderr) {
			return failure.problem
		}
	}
	return errCloneFailed
}
