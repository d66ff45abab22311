package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// creationLimit bounds the attempts to make, or to take back, an agent's channel.
const creationLimit = time.Minute

var errNoSuchAgent = fmt.Errorf("%w: %w", Problem("There is no agent of that name."), store.ErrNotFound)

// An AgentRequest describes a new agent. Every field may be empty.
type AgentRequest struct {
	Name    string
	Role    string
	Profile string
	// Repository is the address of a git repository to clone, and to give the agent access to.
	Repository string
	// Private leaves the agent out of a grant to everyone.
	Private bool
	// ChannelLater leaves the channel pending, so that the chat is not needed.
	ChannelLater bool
	Project      *Project
}

// A Project is a folder of which a new agent gets a copy.
type Project struct {
	Name string
	// CreateWorkspace stands in for Workspaces.Create, and puts the copy in the agent's Project.
	CreateWorkspace func(store.Agent, *profiles.Profile) error
}

// Workspaces keeps the agents' folders.
type Workspaces interface {
	// Exists reports whether anything has this name under the root.
	Exists(name string) (bool, error)
	// Create makes the whole folder or none of it. It fails if the name is taken.
	Create(agent store.Agent, profile *profiles.Profile) error
	// RecordChannel writes the agent's channel into the folder's own record of the agent.
	RecordChannel(agent store.Agent) error
	// Remove deletes the folder and succeeds when it is gone already. RemoveFolder does so for a folder within it.
	Remove(name string) error
	RemoveFolder(name, folder string) error
	// Lstat describes an entry within the folder.
	Lstat(name, entry string) (fs.FileInfo, error)
}

// Profiles lists the profiles that an agent can have.
func (o *Orchestrator) Profiles() []*profiles.Profile { return o.settings.Load().Profiles.All() }

// Agents lists the agents by name.
func (o *Orchestrator) Agents(ctx context.Context) ([]store.Agent, error) {
	agents, err := o.store.Agents(ctx)
	return slices.DeleteFunc(agents, func(agent store.Agent) bool { return agent.State != store.AgentReady }), err
}

// AgentAt returns the agent that lives in a channel, or store.ErrNotFound.
func (o *Orchestrator) AgentAt(ctx context.Context, channelID string) (store.Agent, error) {
	return o.store.AgentAt(ctx, channelID)
}

// AgentFor returns the named agent if the person may use it. To anyone else a private one does not exist.
func (o *Orchestrator) AgentFor(ctx context.Context, p Person, name string) (store.Agent, error) {
	agent, err := o.AgentNamed(ctx, name)
	if err == nil {
		err = o.CheckAgent(p, agent)
	}
	if agent.Private && errors.Is(err, ErrNoAccess) {
		err = errNoSuchAgent
	}
	if err != nil {
		return store.Agent{}, err
	}
	return agent, nil
}

// AgentNamed returns an agent, or a Problem that wraps store.ErrNotFound.
func (o *Orchestrator) AgentNamed(ctx context.Context, name string) (store.Agent, error) {
	agent, err := o.store.AgentNamed(ctx, strings.ToLower(strings.TrimSpace(name)))
	return agent, replace(err, store.ErrNotFound, errNoSuchAgent)
}

// NewAgent makes an agent's record, workspace and channel, together or not at all, and then clones its
// repository. If that fails, the agent stays only if somebody has written to it meanwhile.
func (o *Orchestrator) NewAgent(ctx context.Context, by Person, request AgentRequest) (agent store.Agent, err error) {
	defer func() {
		if err != nil {
			o.log.Warn("new agent refused", "person", by.ID, "error", err)
		}
	}()
	if err := o.CheckAdmin(by); err != nil {
		return agent, err
	}
	if request.Private && o.CheckAdmin(Person{}) == nil {
		return agent, notice.New("Everyone is an admin, so no agent can be private. See %s, and name the admins instead.", notice.ListAccess)
	}
	profile, err := o.profileNamed(cmp.Or(strings.ToLower(strings.TrimSpace(request.Profile)), profiles.Default))
	if err != nil {
		return agent, err
	}
	agent = store.Agent{
		Role: strings.TrimSpace(request.Role), Profile: profile.Name, Private: request.Private,
		ChannelPending: request.ChannelLater, State: store.AgentCreating, CreatedAt: time.Now(),
	}
	if length := utf8.RuneCountInString(agent.Role); length > profiles.MaxRole {
		return agent, notice.New("That role has %d characters and the limit is %d. Keep it short, and put the rest "+
			"in the agent's CLAUDE.md.", length, profiles.MaxRole)
	}
	if agent.Repository, err = o.cleanRepository(request.Repository, profile); err != nil {
		return agent, err
	}
	create := o.opts.Workspaces.Create
	if request.Project != nil {
		if agent.Repository != "" {
			return agent, Problem("An agent starts from a repository or from a folder, not from both.")
		}
		agent.Project, create = profiles.RepositoryFolder(cmp.Or(request.Project.Name, "project")), request.Project.CreateWorkspace
	}
	if strings.TrimSpace(request.Name) == "" {
		err = o.reserveFreeName(ctx, &agent)
	} else {
		err = o.reserveName(ctx, &agent, request.Name)
	}
	if err != nil {
		return agent, err
	}
	if err := o.finishCreation(ctx, &agent, create); err != nil {
		return agent, err
	}
	o.log.Info("agent created", "agent", agent.Name, "profile", agent.Profile, "person", by.ID)
	if agent.Repository != "" {
		err = o.awaitClone(ctx, agent)
	}
	return agent, err
}

func (o *Orchestrator) profileNamed(name string) (*profiles.Profile, error) {
	if profile, ok := o.settings.Load().Profiles.Get(name); ok {
		return profile, nil
	}
	var names []string
	for _, profile := range o.Profiles() {
		names = append(names, "`"+profile.Name+"`")
	}
	return nil, notice.New("There is no such profile. Choose one of %s.", strings.Join(names, ", "))
}

// reserveName stores the agent as being created. It wraps store.ErrExists if the name is taken.
func (o *Orchestrator) reserveName(ctx context.Context, agent *store.Agent, typed string) error {
	name, err := cleanName(typed)
	if err != nil {
		return err
	}
	if o.IsManagementName(name) {
		return fmt.Errorf("%w: %w", notice.New("`%s` is the name of the management channel, and the agent's channel would have it too. "+
			"Choose another name.", name), store.ErrExists)
	}
	agent.Name, agent.DisplayName = name, displayName(name)
	taken, err := o.opts.Workspaces.Exists(name)
	if err != nil {
		return err
	}
	if err = store.ErrExists; !taken {
		err = o.store.AddAgent(ctx, agent)
	}
	if errors.Is(err, store.ErrExists) {
		return fmt.Errorf("%w: %w", notice.New("An agent or a workspace called `%s` exists already. Choose another name.", name), err)
	}
	return err
}

func (o *Orchestrator) reserveFreeName(ctx context.Context, agent *store.Agent) error {
	for number := 1; ; number++ {
		suffix := fmt.Sprintf("-%d", number)
		stem := agent.Profile[:min(len(agent.Profile), profiles.MaxAgentName-len(suffix))]
		if err := o.reserveName(ctx, agent, stem+suffix); !errors.Is(err, store.ErrExists) {
			return err
		}
	}
}

type workspaceMaker func(store.Agent, *profiles.Profile) error

// finishCreation gives a reserved agent whatever it still lacks, or takes it back. If ctx ends
// first, the agent stays reserved and the next start goes on from there.
func (o *Orchestrator) finishCreation(ctx context.Context, agent *store.Agent, create workspaceMaker) error {
	err := o.createMissingParts(ctx, agent, create)
	if err == nil || ctx.Err() != nil {
		return err
	}
	return errors.Join(err, o.takeBack(ctx, *agent))
}

// takeBack leaves the agent's channel, if it has one.
func (o *Orchestrator) takeBack(ctx context.Context, agent store.Agent) error {
	return errors.Join(o.opts.Workspaces.Remove(agent.Name), o.store.DeleteAgent(context.WithoutCancel(ctx), agent.ID))
}

// createMissingParts makes the channel last, so that the agent takes messages as soon as anybody can write one.
func (o *Orchestrator) createMissingParts(ctx context.Context, agent *store.Agent, create workspaceMaker) error {
	profile, err := o.profileNamed(agent.Profile)
	if err != nil {
		return err
	}
	exists, err := o.opts.Workspaces.Exists(agent.Name)
	if err == nil && !exists {
		err = create(*agent, profile)
	}
	if IsProblem(err) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: %w", Problem("I could not make the agent's folder, so nothing was created. "+
			"Check that `workspaces_root` is writable and that its disk has room."), err)
	}
	if agent.Repository != "" {
		if err := o.store.SetFact(ctx, agent.Key(cloneFact), "yes"); err != nil {
			return err
		}
	}
	if agent.ChannelID == "" && !agent.ChannelPending {
		if agent.ChannelID, err = o.CreateChannel(ctx, *agent); err != nil {
			return err
		}
	}
	agent.State = store.AgentReady
	update := func() error { return o.store.UpdateAgent(ctx, *agent) }
	if agent.ChannelID == "" {
		return update()
	}
	// Giving up now would leave a channel in which nobody answers.
	if err := (retry.Policy{Permanent: func(err error) bool { return errors.Is(err, store.ErrNotFound) }}).Do(ctx, update); err != nil {
		return err
	}
	o.ChannelStored(agent.ChannelID)
	if err := o.opts.Workspaces.RecordChannel(*agent); err != nil {
		o.log.Warn("cannot update an agent's record", "agent", agent.Name, "error", err)
	}
	return nil
}

// ResumeCreation goes on with those of the agents whose creation or clone an earlier process did not
// finish, and tells the admins how each ends. It deletes no channel. Run does that for all agents.
func (o *Orchestrator) ResumeCreation(ctx context.Context, agents []store.Agent) {
	create := func(agent store.Agent, profile *profiles.Profile) error {
		if agent.Project != "" {
			return Problem("The copy of its project was cut off, so nothing was created. Create it again.")
		}
		return o.opts.Workspaces.Create(agent, profile)
	}
	var clones sync.WaitGroup
	defer clones.Wait()
	for _, agent := range agents {
		if !agent.CreatedAt.Before(o.startedAt) {
			continue
		}
		if agent.State == store.AgentCreating {
			if err := o.finishCreation(ctx, &agent, create); err != nil || agent.Repository == "" {
				o.reportCreation(ctx, agent, err)
				continue
			}
		}
		if needed, _ := o.needsClone(ctx, agent); needed && agent.State == store.AgentReady { // After an error, its next message asks again.
			clones.Go(func() {
				_ = o.withLock(ctx, agent.Tree(), cloning, func() error { return o.finishClone(ctx, agent, func() {}) }) // which reports a failure
			})
		}
		if agent.PendingRepository != "" {
			clones.Go(func() { o.reportAddition(ctx, agent, o.addWithLock(ctx, agent)) })
		}
	}
}

// reportCreation tells the admins how the making of an agent has ended: of a failure once, and of the success.
func (o *Orchestrator) reportCreation(ctx context.Context, agent store.Agent, failure error) {
	if failure != nil && ctx.Err() != nil || errors.Is(failure, errDeletedMeanwhile) {
		return
	}
	name := UnlessPrivate(agent, "**"+agent.Name+"**")
	key, report := "made", notice.New("✅ I have finished making %s, and it is ready.", name)
	if failure != nil {
		o.log.Error("cannot finish creating an agent", "agent", agent.Name, "error", failure)
		key, report = "not-made", notice.New("⚠️ I could not finish making %s. %s", name, Explain(failure))
	}
	if err := o.NotifyAdmins(context.WithoutCancel(ctx), agent.Key(key), report); err != nil {
		o.log.Error("cannot tell the admins about a new agent", "agent", agent.Name, "error", err)
	}
}

// UnlessPrivate keeps a private agent's name out of the management channel, which the bot cannot always hide from members.
func UnlessPrivate(agent store.Agent, named string) notice.Notice {
	if agent.Private {
		return notice.New("a private agent (see %s)", notice.Command("list-agents"))
	}
	return notice.Markdown(named)
}

// CheckRoom returns a Problem unless an agent's workspace, with some more bytes, is within its limits.
func (o *Orchestrator) CheckRoom(ctx context.Context, agent store.Agent, adding int64) (err error) {
	profile, known := o.settings.Load().Profiles.Get(agent.Profile)
	for _, h := range o.hooks {
		if h.BeforeWrite != nil && known && err == nil {
			err = h.BeforeWrite(ctx, agent, profile, adding)
		}
	}
	return err
}
