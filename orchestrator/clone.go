package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// An agent is ready, and takes messages, before its repository is cloned. Whoever holds its tree next
// makes the clone: NewAgent, the next start, or the run of a message.

const (
	// cloneFact is set for an agent until its repository is cloned.
	cloneFact = "needs-clone"
	// CloneDraft is where in a workspace a clone lies until it is whole.
	CloneDraft = ".disclaw/clone"

	cloning = "The agent's repository is being cloned."

	errDeletedMeanwhile = Problem("The agent was deleted while its repository was being cloned.")
)

// Cloned says how a clone that succeeded falls short of a whole copy. All its text is untrusted.
type Cloned struct {
	// Kept is set if something had the folder's name. That was left alone, and the repository was only reached.
	Kept              bool
	MissingSubmodules []Submodule
	// MissingFiles are the LFS files that are only pointers.
	MissingFiles []string
}

// A Submodule has its path in the repository, and its address if that is known.
type Submodule struct{ Path, Address string }

// awaitClone makes a new agent's clone. If ctx ends first, the clone goes on and the admins get its result.
func (o *Orchestrator) awaitClone(ctx context.Context, agent store.Agent) error {
	result := make(chan error)
	go func() {
		o.cloning.RLock()
		defer o.cloning.RUnlock()
		err := o.withLock(o.lifetime, agent.Tree(), cloning, func() error {
			_, err := o.cloneIfMissing(o.lifetime, agent, func() {})
			if err != nil && !errors.Is(err, errDeletedMeanwhile) && !o.takeBackIfUnused(o.lifetime, agent.ID) {
				return keptWithoutClone(err)
			}
			return err
		})
		select {
		case result <- err:
		case <-ctx.Done():
			o.reportCreation(o.lifetime, agent, err)
		}
	}()
	select {
	case err := <-result:
		if err == nil || o.lifetime.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return notice.New("**%s** is made, but its repository is not cloned yet. That goes on, also after a restart, "+
		"and the management channel will hear how it ends. Messages to it wait until then.", agent.Name)
}

// endClones returns once the clones of awaitClone have stopped.
func (o *Orchestrator) endClones() {
	o.endLifetime()
	o.cloning.Lock()
	defer o.cloning.Unlock()
}

// finishClone is for a clone that nobody awaits. The caller holds the agent's tree.
func (o *Orchestrator) finishClone(ctx context.Context, agent store.Agent, beginning func()) error {
	tried, err := o.cloneIfMissing(ctx, agent, beginning)
	if err = keptWithoutClone(err); tried {
		o.reportCreation(ctx, agent, err)
	}
	return err
}

// keptWithoutClone adds what follows from a failed clone, if there is one, for an agent that stays.
func keptWithoutClone(err error) error {
	if err == nil || errors.Is(err, errDeletedMeanwhile) {
		return err
	}
	return fmt.Errorf("%w: %w", notice.New("%s The agent stays, and each message to it tries the clone again. %s removes it.",
		Explain(err), notice.Command("delete-agent")), err)
}

func (o *Orchestrator) needsClone(ctx context.Context, agent store.Agent) (bool, error) {
	if agent.Repository == "" {
		return false, nil
	}
	fact, err := o.store.Fact(ctx, agent.Key(cloneFact))
	return fact != "", err
}

func (o *Orchestrator) cloneIfMissing(ctx context.Context, agent store.Agent, beginning func()) (tried bool, err error) {
	if needed, err := o.needsClone(ctx, agent); !needed {
		return false, err
	}
	beginning()
	cloned, err := o.clone(ctx, agent, agent.Repository)
	if err != nil {
		return true, err
	}
	o.reportMissing(ctx, agent, agent.Repository, cloned)
	return true, o.store.SetFact(context.WithoutCancel(ctx), agent.Key(cloneFact), "")
}

// clone leaves nothing in the workspace of a clone that fails or is too large. The caller holds the agent's tree.
func (o *Orchestrator) clone(ctx context.Context, agent store.Agent, address string) (cloned Cloned, err error) {
	o.warm.discard(agent.Tree())
	profile, err := o.profileNamed(agent.Profile)
	if err != nil {
		return cloned, err
	}
	if err := errors.Join(o.opts.Workspaces.RemoveFolder(agent.Name, CloneDraft), o.CheckRoom(ctx, agent, 0)); err != nil {
		return cloned, err
	}
	if cloned, err = o.cloneWithinLimits(ctx, agent, profile, address); err != nil {
		err = errors.Join(err, o.opts.Workspaces.RemoveFolder(agent.Name, CloneDraft))
	}
	return cloned, err
}

func (o *Orchestrator) cloneWithinLimits(ctx context.Context, agent store.Agent, profile *profiles.Profile, address string) (Cloned, error) {
	const poll, pauseFactor = 250 * time.Millisecond, 4
	watched, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for began := time.Now(); retry.Sleep(watched, poll+pauseFactor*time.Since(began)); {
			began = time.Now()
			if now, err := o.store.AgentNamed(watched, agent.Name); errors.Is(err, store.ErrNotFound) {
				cancel(errDeletedMeanwhile)
			} else if err == nil && address == agent.PendingRepository && address != now.PendingRepository {
				cancel(errTakenMeanwhile)
			} else if err := o.CheckRoom(watched, agent, 0); err != nil {
				cancel(err)
			}
		}
	})
	given := agent
	if !slices.Contains(given.Repositories(), address) {
		given.AddedRepositories = append(slices.Clone(given.AddedRepositories), address)
	}
	plan := Plan{Agent: agent.Name, Profile: profile, Repositories: given.Repositories(), TokenRepositories: given.TokenRepositories()}
	defer o.makeRoomFor(&plan)()
	cloned, err := o.opts.Engine.Clone(watched, plan, address)
	stopped := context.Cause(watched)
	cancel(nil)
	watcher.Wait()
	if err != nil {
		return cloned, cmp.Or(stopped, err)
	}
	if err = o.CheckRoom(ctx, agent, 0); IsProblem(err) && !cloned.Kept {
		err = errors.Join(err, o.opts.Workspaces.RemoveFolder(agent.Name, profiles.RepositoryFolder(address)))
	}
	return cloned, err
}

// takeBackIfUnused removes an agent, unless somebody has written to it or that cannot be found out.
func (o *Orchestrator) takeBackIfUnused(ctx context.Context, agentID int64) (removed bool) {
	ctx, cancel := context.WithTimeout(ctx, creationLimit)
	defer cancel()
	agent, err := o.store.Agent(ctx, agentID) // it may have got its channel meanwhile
	used := false
	if err == nil && agent.ChannelID != "" {
		used, err = o.opts.Chat.HasMessages(ctx, agent.ChannelID)
	}
	if waiting, otherErr := o.store.Unfinished(ctx, agentID); used || len(waiting) > 0 || cmp.Or(err, otherErr) != nil {
		return false
	}
	// The record goes first, since a ready agent cannot work without its folder.
	if err := o.store.DeleteAgent(ctx, agent.ID); err != nil {
		o.log.Error("cannot remove an agent that was not made", "agent", agent.Name, "error", err)
		return false
	}
	// The channel goes last, or its deletion would be reported as the loss of an agent's channel.
	if err = o.opts.Workspaces.Remove(agent.Name); err == nil && agent.ChannelID != "" {
		err = retryChat.Do(ctx, func() error { return o.opts.Chat.DeleteChannel(ctx, agent.ChannelID) })
	}
	if err != nil {
		o.log.Error("cannot remove all of an agent that was not made", "agent", agent.Name, "error", err)
	}
	return true
}
