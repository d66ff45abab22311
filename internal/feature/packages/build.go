package packages

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/store"
)

const (
	retryAfter = 10 * time.Second
	maxCause   = 600
)

// Run builds the image for each pending list, also for those from before a restart, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var builds sync.WaitGroup
	defer builds.Wait()
	var begun sync.Map // by the change's id
	for {
		agents, err := s.orch.Agents(ctx)
		var again <-chan time.Time
		if err != nil {
			again = time.After(retryAfter)
		}
		for _, agent := range agents {
			if agent.PendingPackages == nil {
				continue
			}
			again = time.After(retryAfter)
			if _, known := begun.LoadOrStore(agent.PendingPackages.ID, true); !known {
				builds.Go(func() {
					defer begun.Delete(agent.PendingPackages.ID)
					if err := s.build(ctx, agent); ctx.Err() == nil {
						what := notice.New("Installing the packages of %s", notice.Text(agent.Name))
						s.orch.ReportTry("packages:"+agent.Name, orchestrator.Stuck{What: what, Agent: agent.Name}, err)
					}
				})
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		case <-again:
		}
	}
}

// build settles the agent's pending list. If it returns an error, the list is still pending.
func (s *Service) build(ctx context.Context, agent store.Agent) error {
	var failure error = orchestrator.Problem("The agent's profile no longer exists.")
	if profile := s.profile(agent); profile != nil {
		_, failure = s.opts.Images.Image(ctx, profile.AgentRecipe(agent.PendingPackages.Packages), nil)
	}
	// A cluster tries the image in a pod, and a pod without a place says nothing about the packages.
	if ctx.Err() != nil || errors.Is(failure, sandbox.ErrUnavailable) || errors.Is(failure, sandbox.ErrNoRoom) || errors.Is(failure, sandbox.ErrTakenAway) {
		return errors.Join(s.opts.Explain(failure), failure)
	}
	if err := s.settle(ctx, agent, failure); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil // The agent was deleted.
}

// settle tells the people and the agent how a build went, unless another list has taken its place.
func (s *Service) settle(ctx context.Context, agent store.Agent, failure error) error {
	change := *agent.PendingPackages
	isCurrent := func(now store.Agent) bool { return now.PendingPackages != nil && now.PendingPackages.ID == change.ID }
	agent, err := s.opts.Store.Agent(ctx, agent.ID)
	if err != nil || !isCurrent(agent) {
		return err
	}
	post := notice.New("📦 Installed. The agent's added packages are now %s.", Listed(change.Packages))
	note := "Your sandbox is new. These Debian packages are now installed in it: " + Listed(change.Packages) + "."
	if command := s.opts.PushCommand(failure, agent.Profile, change.Packages); command != "" {
		s.opts.Log.Warn("an agent's image with its packages is not pushed", "agent", agent.Name, "error", failure)
		post = notice.New("Nothing is installed yet: the cluster has no image with these packages, and cannot build one. "+
			"The operator has to run this, and then the agent can ask again, or an admin can use %s.\n%s",
			notice.ConfigureAgent, notice.CodeBlock(command)).WithKind(notice.Failed)
		note = "Nothing new is installed, since the operator must first push an image with `" + command + "`. " +
			"The people have been told. Call " + toolName + " again once they say that it is done."
	} else if failure != nil {
		s.opts.Log.Warn("cannot build an agent's image with its packages", "agent", agent.Name, "error", failure)
		cause := s.opts.Explain(failure).Error()
		if said := images.AptErrors(failure.Error()); said != "" {
			cause = said
		}
		cause = notice.Shorten(s.orch.Secrets().Mask(cause), maxCause)
		post = notice.New("The image with %s could not be built, so the agent keeps the one it had.\n%s",
			Listed(change.Packages), notice.CodeBlock(cause)).WithKind(notice.Failed)
		note = "The image with " + Listed(change.Packages) + " could not be built, so nothing new is installed. The cause:\n" + cause
	}
	// The post comes first: it is made once for its key, so a crash between the two loses nothing.
	channelID := cmp.Or(change.ChannelID, agent.ChannelID)
	if channelID != "" {
		if err := s.orch.Announce(ctx, agent.Key("packages/"+change.ID), channelID, store.Content{Notice: post}); err != nil {
			return err
		}
	}
	if _, err = s.opts.Store.ChangeAgent(ctx, agent.ID, func(agent *store.Agent) {
		if !isCurrent(*agent) {
			return
		}
		if agent.PendingPackages, agent.PackagesNote = nil, note; failure == nil {
			agent.Packages = change.Packages
		}
	}); err == nil {
		s.orch.EndDelays(ctx, agent)
	}
	return err
}
