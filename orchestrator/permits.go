package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// maxPermits keeps every check of access quick.
const maxPermits = 1000

// A Level says how much a Permit allows.
type Level string

// Members talk to agents. Admins also manage them, and approve what they ask.
const (
	Member Level = "member"
	Admin  Level = "admin"
)

// A Permit gives access.
type Permit struct {
	// Who is a user's or a role's id, Everyone or store.Owners.
	Who   string
	Level Level
	// Agent names the one agent that a member may talk to. Empty stands for all.
	Agent string
	// Fixed is set for those that come from the settings, and cannot be revoked.
	Fixed bool

	// agentID keeps a permit from passing to a later agent of the same name.
	agentID int64
}

func (p Permit) isAdmin() bool { return p.Level == Admin }

func (p Permit) heldBy(person Person) bool {
	switch p.Who {
	case Everyone:
		return true
	case store.Owners:
		return person.Owner
	default:
		return p.Who == person.ID || slices.Contains(person.Roles, p.Who)
	}
}

func (p Permit) reaches(agent store.Agent) bool {
	if p.agentID != 0 {
		return p.agentID == agent.ID
	}
	return p.isAdmin() || p.Who != Everyone || !agent.Private
}

func (p Permit) row() store.Permit {
	return store.Permit{Who: p.Who, Admin: p.isAdmin(), AgentID: p.agentID}
}

// A permitCache holds all permits in memory, so that a check never waits for the store.
type permitCache struct {
	// changing is held from reading the store until current is replaced.
	changing sync.Mutex
	current  atomic.Pointer[[]Permit]
}

// allPermits returns a list that must not be changed. Only the first use reads the store.
func (o *Orchestrator) allPermits() ([]Permit, error) {
	if o.permits.current.Load() == nil {
		if err := o.ReloadPermits(context.Background()); err != nil {
			return nil, err
		}
	}
	return *o.permits.current.Load(), nil
}

// ReloadPermits must follow the deletion of an agent's record, which takes its permits along.
func (o *Orchestrator) ReloadPermits(ctx context.Context) error {
	o.permits.changing.Lock()
	defer o.permits.changing.Unlock()
	ctx = context.WithoutCancel(ctx) // what is stored must come into force
	rows, err := o.store.Permits(ctx)
	agents, otherErr := o.store.Agents(ctx)
	if err := cmp.Or(err, otherErr); err != nil {
		return fmt.Errorf("read who has access: %w", err)
	}
	names := map[int64]string{}
	for _, agent := range agents {
		names[agent.ID] = agent.Name
	}
	permits := o.settings.Load().Access.permits()
	for _, row := range rows {
		permit := Permit{Who: row.Who, Level: Member, Agent: names[row.AgentID], agentID: row.AgentID}
		if row.Admin {
			permit.Level = Admin
		}
		permits = append(permits, permit)
	}
	if earlier := o.permits.current.Swap(&permits); earlier != nil {
		o.ReadersChanged()
		for _, hooks := range o.hooks {
			if hooks.AccessChanged != nil {
				hooks.AccessChanged()
			}
		}
	}
	return nil
}

// Permits lists for an admin who has access, those from the settings first.
func (o *Orchestrator) Permits(by Person) ([]Permit, error) {
	if err := o.CheckAdmin(by); err != nil {
		return nil, err
	}
	permits, err := o.allPermits()
	return slices.Clone(permits), err
}

// Grant gives a permit and returns it. It may be repeated. An empty Level means Member.
func (o *Orchestrator) Grant(ctx context.Context, by Person, permit Permit) ([]Permit, error) {
	permit.Level = cmp.Or(permit.Level, Member)
	permits, agent, err := o.checkChange(ctx, by, permit)
	if err != nil {
		return nil, err
	}
	if agent.Private && permit.Who == Everyone {
		return nil, notice.New("**%s** is private, so it cannot be given to everyone. Give it to a role or a user.", agent.Name)
	}
	if len(permits) >= maxPermits {
		return nil, notice.New("There are %d grants, which is the limit. Revoke some, and use roles in their place.", maxPermits)
	}
	permit = Permit{Who: permit.Who, Level: permit.Level, Agent: agent.Name, agentID: agent.ID}
	row := permit.row()
	row.GrantedBy, row.GrantedAt = by.ID, time.Now()
	if err := o.store.AddPermit(ctx, row); err != nil {
		return nil, err
	}
	o.log.Info("access granted", "to", permit.Who, "as", permit.Level, "agent", permit.Agent, "person", by.ID)
	return []Permit{permit}, o.ReloadPermits(ctx)
}

// Revoke takes away and returns the permits that are like this one. An empty Level or Agent matches any.
// Fixed permits stay, and as one of them is an admin's, nobody can lock everyone out.
func (o *Orchestrator) Revoke(ctx context.Context, by Person, like Permit) ([]Permit, error) {
	permits, agent, err := o.checkChange(ctx, by, like)
	if err != nil {
		return nil, err
	}
	permits = slices.DeleteFunc(permits, func(p Permit) bool {
		return p.Fixed || p.Who != like.Who || (like.Level != "" && p.Level != like.Level) || (agent.ID != 0 && p.agentID != agent.ID)
	})
	var rows []store.Permit
	for _, permit := range permits {
		rows = append(rows, permit.row())
	}
	if err := o.store.DeletePermits(ctx, rows); err != nil {
		return nil, err
	}
	o.log.Info("access revoked", "from", like.Who, "as", like.Level, "agent", agent.Name, "permits", len(rows), "person", by.ID)
	if err := o.ReloadPermits(ctx); err != nil {
		return nil, err
	}
	return permits, o.stopRevoked(ctx)
}

// stopRevoked ends the runs whose authors may no longer use their agents.
func (o *Orchestrator) stopRevoked(ctx context.Context) (err error) {
	for _, run := range o.queue.locks.runs() {
		if errors.Is(o.CheckAgent(run.Message.Author, run.Agent), ErrNoAccess) {
			err = errors.Join(err, o.Cancel(ctx, run.Message.SourceID, notice.Markdown("Stopped, because your access was revoked.")))
		}
	}
	return err
}

// checkChange checks a request to change access, and returns the permits so far and the agent it names.
func (o *Orchestrator) checkChange(ctx context.Context, by Person, asked Permit) (permits []Permit, agent store.Agent, err error) {
	switch permits, err = o.Permits(by); {
	case err != nil:
	case asked.Who == "" || asked.Who == store.Owners:
		err = Problem("Pick a user or a role.")
	case asked.Level != "" && asked.Level != Member && asked.Level != Admin:
		err = Problem("The level is `member` or `admin`.")
	case asked.Agent != "" && asked.isAdmin():
		err = Problem("Admins manage all agents. Leave out `agent`, or choose the level `member`.")
	case asked.Agent != "":
		agent, err = o.AgentNamed(ctx, asked.Agent)
	}
	return permits, agent, err
}
