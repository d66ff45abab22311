package store

import "context"

// A Link lets one agent delegate to another.
type Link struct {
	AskerID    int64 `bun:",pk"`
	ReceiverID int64 `bun:",pk"`
}

// AddLink stores a link, unless it is there already.
func (s *Store) AddLink(ctx context.Context, link Link) error {
	return run(ctx, s.db.NewInsert().Model(&link).On("CONFLICT DO NOTHING").Returning("NULL"))
}

// DeleteLink removes a link, if it is there.
func (s *Store) DeleteLink(ctx context.Context, link Link) error {
	return run(ctx, s.db.NewDelete().Model(&link).WherePK())
}

// LinkedAgents lists by name the ready agents to which one may delegate.
func (s *Store) LinkedAgents(ctx context.Context, askerID int64) ([]Agent, error) {
	return all[Agent](ctx, s.db, readyAgents+"id IN (SELECT receiver_id FROM links WHERE asker_id = ?) ORDER BY name", askerID)
}

// A Delegation is work that one agent gave to another. It is kept until its chain is over.
type Delegation struct {
	ID int64 `bun:",pk,autoincrement"`
	// Chain is the source id of the message with which it all began.
	Chain string
	// ParentID is the delegation that the asker was working on, if any. Depth is 1 without one.
	ParentID int64 `bun:",nullzero"`
	Depth    int

	// The answer goes to this agent, conversation and channel.
	AskerID      int64
	Conversation string
	ChannelID    string `bun:"place"`
	ChannelName  string `bun:"place_name"`
	// Author is the person at the start of the chain.
	Author Person `bun:"embed:author_"`

	// ReceiverID is 0 once that agent has been erased. Receiver is its name.
	ReceiverID int64 `bun:",nullzero"`
	Receiver   string

	// Returned is set once nothing more is owed to the asker.
	Returned bool
	// Full is set throughout a chain that may not grow, and StopReason throughout one that was stopped.
	Full       bool `bun:"spent"`
	StopReason string
}

// AddDelegation stores a delegation and sets its ID.
func (s *Store) AddDelegation(ctx context.Context, delegation *Delegation) error {
	return run(ctx, s.db.NewInsert().Model(delegation).Returning("id"))
}

// Delegations lists those of all chains, the oldest first.
func (s *Store) Delegations(ctx context.Context) ([]Delegation, error) {
	return all[Delegation](ctx, s.db, "SELECT * FROM delegations ORDER BY id")
}

// ChainUnderWay reports whether delegations that grew from a message are not yet over.
func (s *Store) ChainUnderWay(ctx context.Context, sourceID string) (bool, error) {
	return s.db.NewSelect().Model((*Delegation)(nil)).Where("chain = ?", sourceID).Exists(ctx)
}

// DelegationReturned records that nothing more is owed for a delegation.
func (s *Store) DelegationReturned(ctx context.Context, id int64) error {
	return s.exec(ctx, "UPDATE delegations SET returned = TRUE WHERE id = ?", id)
}

// MarkChainFull records that a chain may not grow.
func (s *Store) MarkChainFull(ctx context.Context, chain string) error {
	return s.exec(ctx, "UPDATE delegations SET spent = TRUE WHERE chain = ?", chain)
}

// StopChain records that nothing of a chain may run any more.
func (s *Store) StopChain(ctx context.Context, chain, reason string) error {
	return s.exec(ctx, "UPDATE delegations SET stop_reason = ? WHERE chain = ?", s.text(reason), chain)
}

// DeleteChain removes the delegations of a chain.
func (s *Store) DeleteChain(ctx context.Context, chain string) error {
	return s.exec(ctx, "DELETE FROM delegations WHERE chain = ?", chain)
}
