package orchestrator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A repository for an existing agent is stored as pending, and becomes the agent's once it is cloned.
// Whoever holds the agent's tree next makes the clone: AddRepository, the next start, or the run of a message.

const (
	maxRepositories = 20
	// freeFolderFact has the pending repository, once its folder's name was seen to be free.
	freeFolderFact = "clone-has-free-folder"

	errTakenMeanwhile = Problem("The repository was taken away while it was being cloned.")
)

// AddRepository gives an agent a repository and clones it, once the run at work has ended. If the clone
// fails, the agent is as it was. If ctx ends first, the clone goes on and the admins get its result.
func (o *Orchestrator) AddRepository(ctx context.Context, by Person, agent store.Agent, typed string) (notice.Notice, error) {
	address, renewed, err := o.reserveRepository(ctx, by, agent, typed)
	if err != nil {
		return notice.Notice{}, err
	}
	o.log.Info("repository given", "agent", agent.Name, "repository", address, "person", by.ID)
	if renewed {
		return notice.New("The agent has %s already, and its folder is left as it is. If that is on GitHub, then from its next message "+
			"`GITHUB_TOKEN` in `.env` gives it git and `gh` there, and a push to the default branch asks every time.", notice.Code(address)), nil
	}
	result := make(chan addition)
	go func() {
		o.cloning.RLock()
		defer o.cloning.RUnlock()
		done := o.addWithLock(o.lifetime, agent)
		select {
		case result <- done:
		case <-ctx.Done():
			o.reportAddition(o.lifetime, agent, done)
		}
	}()
	select {
	case done := <-result:
		if !done.report.IsEmpty() || done.err != nil && !done.pending {
			return done.report, done.err
		}
	case <-ctx.Done():
	}
	return notice.New("The clone of %s goes on, also after a restart, and the management channel will hear how it ends. "+
		"Messages to the agent wait until then.", notice.Code(address)), nil
}

// reserveRepository makes a repository pending. One that the agent has without the token is renewed instead.
func (o *Orchestrator) reserveRepository(ctx context.Context, by Person, agent store.Agent, typed string) (address string, renewed bool, refusal error) {
	if err := o.CheckAdmin(by); err != nil {
		return "", false, err
	}
	profile, err := o.profileNamed(agent.Profile)
	if err != nil {
		return "", false, err
	}
	if address, err = o.cleanRepository(typed, profile); address == "" {
		return "", false, cmp.Or[error](err, errNotAnAddress)
	}
	_, err = o.store.ChangeAgent(ctx, agent.ID, func(agent *store.Agent) {
		switch had := agent.Repositories(); {
		case slices.ContainsFunc(had, sameRepositoryAs(address)) && slices.ContainsFunc(agent.TokenlessRepositories, sameRepositoryAs(address)):
			agent.TokenlessRepositories, renewed = slices.DeleteFunc(agent.TokenlessRepositories, sameRepositoryAs(address)), true
		case slices.ContainsFunc(had, sameRepositoryAs(address)):
			refusal = Problem("The agent has that repository already. If its folder is gone, ask the agent to clone it again.")
		case agent.PendingRepository != "":
			refusal = notice.New("%s is still being cloned. Try again when that has ended.", notice.Code(agent.PendingRepository))
		case len(had) >= maxRepositories:
			refusal = notice.New("An agent can be given %d repositories. List further ones in a git route in `disclaw.yaml`.", maxRepositories)
		default:
			agent.PendingRepository = address
			agent.TokenlessRepositories = slices.DeleteFunc(agent.TokenlessRepositories, sameRepositoryAs(address))
		}
	})
	if err = cmp.Or(replace(err, store.ErrNotFound, errNoSuchAgent), refusal); err != nil || renewed {
		return address, renewed, err
	}
	return address, false, o.store.SetFact(context.WithoutCancel(ctx), agent.Key(freeFolderFact), "")
}

func sameRepositoryAs(address string) func(other string) bool {
	bare := func(address string) string { return strings.TrimSuffix(strings.ToLower(address), ".git") }
	return func(other string) bool { return bare(other) == bare(address) }
}

// An addition is the result of one try at an agent's pending repository. It is zero if there was none.
type addition struct {
	report notice.Notice
	err    error
	// pending is set if the try was cut short, and will be repeated.
	pending bool
}

func (o *Orchestrator) addWithLock(ctx context.Context, agent store.Agent) (done addition) {
	if err := o.withLock(ctx, agent.Tree(), cloning, func() error { done = o.addPending(ctx, agent.ID); return nil }); err != nil {
		return addition{err: err, pending: true}
	}
	return done
}

// addPending clones an agent's pending repository, and gives it to the agent or drops it. The caller holds the agent's tree.
func (o *Orchestrator) addPending(ctx context.Context, agentID int64) addition {
	agent, err := o.store.Agent(ctx, agentID)
	address := agent.PendingRepository
	if err != nil || address == "" {
		return addition{err: replace(err, store.ErrNotFound, errDeletedMeanwhile), pending: err != nil && !errors.Is(err, store.ErrNotFound)}
	}
	defer o.callLocked(agent, agent.Tree())()
	wasFree, err := o.folderWasFree(ctx, agent, address)
	if err != nil {
		return addition{err: err, pending: true}
	}
	cloned, failure := o.clone(ctx, agent, address)
	cloned.Kept = cloned.Kept && !wasFree
	if failure != nil && (ctx.Err() != nil || errors.Is(failure, ErrEngineUnavailable)) {
		return addition{err: failure, pending: true}
	}
	folder := profiles.RepositoryFolder(address)
	_, err = o.store.ChangeAgent(context.WithoutCancel(ctx), agentID, func(agent *store.Agent) {
		if agent.PendingRepository != address {
			failure = errTakenMeanwhile
			return
		}
		if agent.PendingRepository = ""; failure != nil {
			return
		}
		agent.AddedRepositories = append(agent.AddedRepositories, address)
		if agent.Project == "" && agent.Repository == "" && !cloned.Kept {
			agent.Project = folder
		}
	})
	switch {
	case errors.Is(err, store.ErrNotFound):
		return addition{err: errDeletedMeanwhile}
	case err != nil:
		return addition{err: err, pending: true}
	case failure != nil:
		return addition{err: fmt.Errorf("%w: %w", notice.New("The repository was not added. %s", Explain(failure)), failure)}
	case cloned.Kept:
		return addition{report: notice.New("The agent may now use %s. Its workspace has %s already, which was left as it is. "+
			"If that is something else, ask the agent to clone the repository under another name.", notice.Code(address), notice.Code(folder))}
	}
	o.reportMissing(ctx, agent, address, cloned)
	return addition{report: notice.Join("\n", notice.New("Cloned %s into %s.", notice.Code(address), notice.Code(folder)), cloned.Missing())}
}

// folderWasFree reports whether nothing had the name of a pending repository's folder before one of the
// tries. No turn runs between them, so what has it afterwards is the clone of a try that was cut short.
func (o *Orchestrator) folderWasFree(ctx context.Context, agent store.Agent, address string) (bool, error) {
	key := agent.Key(freeFolderFact)
	if _, err := o.opts.Workspaces.Lstat(agent.Name, profiles.RepositoryFolder(address)); errors.Is(err, fs.ErrNotExist) {
		return true, o.store.SetFact(ctx, key, address)
	}
	noted, err := o.store.Fact(ctx, key)
	return noted == address, err
}

// addBeforeRun makes the clone that a message would otherwise overtake. The message then starts anew, with the changed agent.
func (r *Run) addBeforeRun(ctx context.Context) error {
	if r.Agent.PendingRepository == "" {
		return nil
	}
	r.reply.showPreparing(ctx, cloning)
	done := r.o.addPending(ctx, r.Agent.ID)
	if done.pending {
		return done.err
	}
	r.o.reportAddition(ctx, r.Agent, done)
	return notAllowed{Delay{}}
}

// reportAddition tells the admins how a clone that nobody awaits has ended.
func (o *Orchestrator) reportAddition(ctx context.Context, agent store.Agent, done addition) {
	if done.pending || done.err == nil && done.report.IsEmpty() || errors.Is(done.err, errDeletedMeanwhile) {
		return
	}
	name := UnlessPrivate(agent, "**"+agent.Name+"**")
	report := notice.New("✅ The repository for %s is ready.", name)
	if done.err != nil {
		o.log.Error("cannot add a repository", "agent", agent.Name, "error", done.err)
		report = notice.New("⚠️ About %s: %s", name, Explain(done.err))
	} else if !agent.Private {
		report = notice.Join(" ", report, done.report)
	}
	if err := o.NotifyAdmins(context.WithoutCancel(ctx), agent.Key("repository/"+rand.Text()), report); err != nil {
		o.log.Error("cannot tell the admins about a repository", "agent", agent.Name, "error", err)
	}
}

// reportMissing names, where the agent's people see it, what a clone lacks.
func (o *Orchestrator) reportMissing(ctx context.Context, agent store.Agent, address string, cloned Cloned) {
	missing := cloned.Missing()
	if missing.IsEmpty() {
		return
	}
	ctx, key := context.WithoutCancel(ctx), agent.Key("missing/"+rand.Text())
	agent, err := o.store.Agent(ctx, agent.ID) // it may have got its channel meanwhile
	report := notice.New("⚠️ The clone of %s is not whole.\n%s", notice.Code(address), missing)
	switch {
	case err != nil:
	case agent.ChannelID != "":
		err = o.Announce(ctx, key, agent.ChannelID, store.Content{Notice: report})
	case agent.Private:
		err = o.NotifyAdmins(ctx, key, notice.New("⚠️ The clone for %s lacks submodules or LFS files. The log names them.", UnlessPrivate(agent, "")))
	default:
		err = o.NotifyAdmins(ctx, key, report)
	}
	o.log.Warn("a clone is not whole", "agent", agent.Name, "missing", missing, "error", err)
}

// Missing words what a clone lacks, in little enough for one post.
func (c Cloned) Missing() notice.Notice {
	const maxNamed, maxLength = 3, 90
	code := func(text string) string { return notice.Code(notice.Shorten(text, maxLength)) }
	list := func(count int, name func(int) string) string {
		var names []string
		for i := range min(count, maxNamed) {
			names = append(names, name(i))
		}
		if count > maxNamed {
			names = append(names, fmt.Sprintf("and %d more", count-maxNamed))
		}
		return strings.Join(names, ", ")
	}
	var lines []notice.Notice
	if count := len(c.MissingSubmodules); count > 0 {
		lines = append(lines, notice.New("These submodules are empty: %s. An admin can give the agent a submodule's repository with %s. "+
			"Then ask it to update the submodules.", list(count, func(i int) string {
			return code(c.MissingSubmodules[i].Path) + " from " + code(cmp.Or(c.MissingSubmodules[i].Address, "no valid address"))
		}), notice.Command("agent-config repo")))
	}
	if count := len(c.MissingFiles); count > 0 {
		lines = append(lines, notice.New("These LFS files are only pointers: %s. Ask the agent to run `git lfs pull`, which says why.",
			list(count, func(i int) string { return code(c.MissingFiles[i]) })))
	}
	return notice.Join("\n", lines...)
}

// RemoveRepository takes a repository away from an agent, from its next message. The folder stays.
func (o *Orchestrator) RemoveRepository(ctx context.Context, by Person, agent store.Agent, typed string) (notice.Notice, error) {
	if err := o.CheckAdmin(by); err != nil {
		return notice.Notice{}, err
	}
	address, err := o.cleanAddress(typed)
	if err != nil {
		return notice.Notice{}, err
	}
	matches := sameRepositoryAs(address)
	if agent, err = o.store.Agent(ctx, agent.ID); err != nil {
		return notice.Notice{}, replace(err, store.ErrNotFound, errNoSuchAgent)
	} else if !slices.ContainsFunc(append(agent.Repositories(), agent.PendingRepository), matches) {
		return notice.Notice{}, Problem("The agent was not given that repository. One that a route lists for it is taken away in `disclaw.yaml`.")
	}
	// These go first, so that the command can be repeated after a failure.
	if err := o.dropPushApprovals(ctx, agent, address); err != nil {
		return notice.Notice{}, err
	}
	agent, err = o.store.ChangeAgent(ctx, agent.ID, func(agent *store.Agent) {
		agent.AddedRepositories = slices.DeleteFunc(agent.AddedRepositories, matches)
		if matches(agent.PendingRepository) {
			agent.PendingRepository = ""
		}
		if matches(agent.Repository) { // Its folder stays the project.
			agent.Project, agent.Repository = profiles.RepositoryFolder(agent.Repository), ""
		}
	})
	if err != nil {
		return notice.Notice{}, replace(err, store.ErrNotFound, errNoSuchAgent)
	}
	o.log.Info("repository taken away", "agent", agent.Name, "repository", address, "person", by.ID)
	return notice.New("From its next message, the agent no longer has %s, unless a route in `disclaw.yaml` lists that for it. "+
		"Its pushes there ask again, and its folder stays. A run at work keeps the repository; %s with the agent's name ends it.", notice.Code(address), notice.Command("stop")), nil
}

// dropPushApprovals goes by host name and path, since an approval has the address as its route spells it.
func (o *Orchestrator) dropPushApprovals(ctx context.Context, agent store.Agent, address string) error {
	place := func(address string) string {
		if parsed, err := url.Parse(address); err == nil {
			return parsed.Hostname() + parsed.Path
		}
		return address
	}
	matches := sameRepositoryAs(place(address))
	keys, err := o.store.ApprovalKeys(ctx, agent.ID)
	for _, key := range keys {
		if words := strings.Fields(key); len(words) > 1 && (strings.HasPrefix(key, "push") || words[0] == "github") && matches(place(words[1])) {
			err = errors.Join(err, o.store.DeleteApproval(ctx, agent.ID, key))
		}
	}
	return err
}
