package box

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
)

const (
	cloneTimeout = 15 * time.Minute

	errCloneSlow   = orchestrator.Problem("The repository was not cloned within 15 minutes. Try again, or use a smaller one.")
	errCloneMemory = orchestrator.Problem("Git ran out of memory. Raise the memory limit of the agent's profile.")
	errCloneFailed = orchestrator.Problem("Git could not clone the repository. The log has the cause.")
)

//go:embed clone.sh
var cloneScript string

// cloneFailures recognize a cause by what the script said. The first match counts.
var cloneFailures = []struct {
	said    *regexp.Regexp
	problem orchestrator.Problem
}{
	{regexp.MustCompile(`No space left|quota exceeded`), "The disk is full. Make room for the repository and try again."},
	{regexp.MustCompile(`' not found|error: 404`), "The repository was not found. Check its address, and that the route's token may read it."},
	{regexp.MustCompile(`has no token|secret is empty`), "The repository is private or does not exist, and DisClaw has no token for its host. Check the address, or set up a route in disclaw.yaml with its secret in .env."},
	{regexp.MustCompile(`private network`), "The git host is on a private network. Set up a route for it in disclaw.yaml."},
	{regexp.MustCompile(`does not follow the redirect`), "The git host answered with a redirect. Use the final address: the repository may have moved, or need .git at its end."},
	{regexp.MustCompile(`Could not resolve|has not been given`), "No route leads to this repository. Add one for its host to disclaw.yaml."},
	{regexp.MustCompile(`error: 403`), "The git host rejected the token. Renew the route's secret in .env, and check that it may read this repository."},
	{regexp.MustCompile(`error: 5\d\d|early EOF|RPC failed`), "The git host could not be reached. Check the address and try again."},
}

// Clone implements orchestrator.Engine.
func (e *Engine) Clone(ctx context.Context, plan orchestrator.Plan, address string) (cloned orchestrator.Cloned, err error) {
	output, err := e.RunJob(ctx, plan, orchestrator.Job{
		Command: []string{"bash", "-c", orchestrator.FillScript + cloneScript, "clone", address, profiles.RepositoryFolder(address), orchestrator.CloneDraft},
		Fetch:   true, Timeout: cloneTimeout,
	})
	if err != nil {
		return cloned, explainClone(ctx, err)
	}
	kept := false
	cloned = orchestrator.ReadCloned(output, func(kind, _ string) { kept = kept || kind == "kept" })
	cloned.Kept = kept
	return cloned, nil
}

func explainClone(ctx context.Context, err error) error {
	job, failed := errors.AsType[*orchestrator.JobError](err)
	switch {
	case !failed || ctx.Err() != nil:
		return err
	case job.TimedOut:
		return fmt.Errorf("%w: %w", errCloneSlow, err)
	case job.OutOfMemory:
		return fmt.Errorf("%w: %w", errCloneMemory, err)
	}
	for _, failure := range cloneFailures {
		if failure.said.MatchString(job.Stderr) {
			return fmt.Errorf("%w: %w", failure.problem, err)
		}
	}
	return fmt.Errorf("%w: %w", errCloneFailed, err)
}
