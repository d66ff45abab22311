package store

import (
	"context"
	"time"
)

// A Preview is a server that an agent has started for people to look at. A tree has at most one.
type Preview struct {
	// ID is random, and fit for a label of a host's name. It is no secret.
	ID      string `bun:",pk"`
	AgentID int64
	Tree    Tree
	// ChannelID is where it was last started, and where its failure is told.
	ChannelID string
	Command   string `store:"text"`
	Port      int
	// ProfileHash stands for the profile under which Command was judged.
	ProfileHash string
	// NeededConsent is set if the guard did not allow Command by itself.
	NeededConsent bool
	// Failure says why Command ended by itself, and Output is the last that it wrote. Both are untrusted.
	Failure string `store:"text"`
	Output  string `store:"text"`
	// StartedAt is when the agent last started it.
	StartedAt time.Time
}

// PutPreview stores a Preview in place of any other of its tree.
func (s *Store) PutPreview(ctx context.Context, preview Preview) error {
	return s.transact(ctx, func(tx *transaction) {
		tx.exec("DELETE FROM previews WHERE tree = ?", preview.Tree)
		tx.run(tx.NewInsert().Model(&preview))
	})
}

// Preview returns one by its id.
func (s *Store) Preview(ctx context.Context, id string) (Preview, error) {
	return one[Preview](ctx, s.db, "SELECT * FROM previews WHERE id = ?", storable(id))
}

// PreviewOf returns a tree's.
func (s *Store) PreviewOf(ctx context.Context, tree Tree) (Preview, error) {
	return one[Preview](ctx, s.db, "SELECT * FROM previews WHERE tree = ?", tree)
}

// Previews lists those of all agents, oldest first.
func (s *Store) Previews(ctx context.Context) ([]Preview, error) {
	return all[Preview](ctx, s.db, "SELECT * FROM previews ORDER BY rowid")
}

// SetPreviewFailure sets a Preview's Failure and Output, if it still exists.
func (s *Store) SetPreviewFailure(ctx context.Context, id, failure, output string) error {
	return s.exec(ctx, "UPDATE previews SET failure = ?, output = ? WHERE id = ?", s.text(failure), s.text(output), id)
}

// DeletePreview succeeds if it is gone already.
func (s *Store) DeletePreview(ctx context.Context, id string) error {
	return s.exec(ctx, "DELETE FROM previews WHERE id = ?", id)
}
