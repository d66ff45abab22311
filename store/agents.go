package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/uptrace/bun"
)

// An Agent is a name with a profile, a workspace of that name, and usually a channel.
type Agent struct {
	ID          int64 `bun:",pk,autoincrement"`
	Name        string
	DisplayName string
	Role        string `store:"text"`
	Profile     string
	// Model overrides the profile's when it is not empty.
	Model string
	// Private leaves the agent out of a grant to everyone.
	Private bool
	// Budget, if set, replaces the daily budget of the settings.
	Budget *Budget
	// Repository is the address of the git repository that the agent was made from, unless that was taken away.
	Repository string
	// AddedRepositories are the addresses of those that it was given later.
	AddedRepositories []string `bun:",nullzero"`
	// TokenlessRepositories were given before a repository brought GITHUB_TOKEN with it, and have not been given again.
	TokenlessRepositories []string `bun:",nullzero"`
	// PendingRepository joins them once it is cloned. Until then only that clone may reach it.
	PendingRepository string
	// Project is the workspace's subfolder that holds the agent's project, unless Repository names that.
	Project   string
	ChannelID string `bun:",nullzero"`
	Threads   Threads
	// Packages are the Debian packages that its image has besides its profile's.
	Packages []string `bun:",nullzero"`
	// PendingPackages take their place if an image can be built with them.
	PendingPackages *PackageChange
	// PackagesNote is what the agent has yet to be told about the latest build.
	PackagesNote string `store:"text"`
	// ChannelPending is set while the agent's first channel waits to be made.
	ChannelPending bool
	State          AgentState
	CreatedAt      time.Time
	// DeletedAt is when the agent's deletion was ordered.
	DeletedAt time.Time `bun:",nullzero"`
	// ServedAt is when the agent's latest turn began. The queue prefers the earliest.
	ServedAt time.Time `bun:",nullzero"`
}

// Key names a fact or a post that is about this agent, and so is erased with it.
func (a Agent) Key(name string) string { return fmt.Sprintf("agent/%d/%s", a.ID, name) }

// Repositories lists the addresses of all git repositories that the agent may use.
func (a Agent) Repositories() (addresses []string) {
	if a.Repository != "" {
		addresses = []string{a.Repository}
	}
	return append(addresses, a.AddedRepositories...)
}

// TokenRepositories lists those of its repositories that may get the operator's GitHub token.
func (a Agent) TokenRepositories() []string {
	return slices.DeleteFunc(a.Repositories(), func(address string) bool { return slices.Contains(a.TokenlessRepositories, address) })
}

// A Budget bounds spending over a period. Zero is no limit.
type Budget struct {
	Runs   int     `json:"runs"`
	Tokens int64   `json:"tokens"`
	USD    float64 `json:"usd"`
}

// A Tree is the folder that a conversation works in. Only one run or job works in a tree at a time.
type Tree int64

// Tree is the agent's own folder, which its channel and its threads share.
func (a Agent) Tree() Tree { return Tree(a.ID) }

// AgentState says whether an agent's channel and workspace are whole.
type AgentState string

// The states of an agent. Only a ready one is served.
const (
	AgentCreating AgentState = "creating"
	AgentReady    AgentState = "ready"
	AgentDeleting AgentState = "deleting"
)

// AddAgent stores a new agent and sets its ID. It returns ErrExists if the name is taken.
func (s *Store) AddAgent(ctx context.Context, agent *Agent) error {
	return mustChange(ctx, s.db.NewInsert().Model(agent).On("CONFLICT (name) DO NOTHING").Returning("id"), ErrExists)
}

// UpdateAgent stores what can change about an agent.
func (s *Store) UpdateAgent(ctx context.Context, agent Agent) error {
	return mustChange(ctx, updateAgent(s.db, agent), ErrNotFound)
}

func updateAgent(db bun.IDB, agent Agent) statement {
	return db.NewUpdate().Model(&agent).ExcludeColumn("name", "created_at", "served_at").WherePK()
}

// DeleteAgent removes an agent with every row that belongs to it.
func (s *Store) DeleteAgent(ctx context.Context, id int64) error {
	return run(ctx, s.db.NewDelete().Model(&Agent{ID: id}).WherePK())
}

// Agents lists all agents, in any state, by name.
func (s *Store) Agents(ctx context.Context) ([]Agent, error) {
	return all[Agent](ctx, s.db, "SELECT * FROM agents ORDER BY name")
}

const readyAgents = "SELECT * FROM agents WHERE state = 'ready' AND "

// AgentNamed returns the ready agent with this name.
func (s *Store) AgentNamed(ctx context.Context, name string) (Agent, error) {
	return one[Agent](ctx, s.db, readyAgents+"name = ?", storable(name))
}

// AgentAt returns the ready agent that lives in this channel.
func (s *Store) AgentAt(ctx context.Context, channelID string) (Agent, error) {
	return one[Agent](ctx, s.db, readyAgents+"channel_id = ?", channelID)
}

// Agent returns the agent with this id, in any state.
func (s *Store) Agent(ctx context.Context, id int64) (Agent, error) {
	return one[Agent](ctx, s.db, "SELECT * FROM agents WHERE id = ?", id)
}

// ChangeAgent reads, changes and stores a ready agent in one step, so that no other change is
// lost and an agent that is being deleted never comes back. change must not use the Store.
func (s *Store) ChangeAgent(ctx context.Context, id int64, change func(*Agent)) (Agent, error) {
	agent := Agent{ID: id}
	err := s.transact(ctx, func(tx *transaction) {
		if tx.scan(&agent, readyAgents+"id = ?", id) {
			change(&agent)
			tx.mustChange(updateAgent(tx, agent), ErrNotFound)
		}
	})
	return agent, err
}
