package store

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/uptrace/bun"
)

// ConversationOptions are what people have chosen for one conversation. They outlast its sessions.
type ConversationOptions struct {
	bun.BaseModel `bun:"table:conversation_options"`

	AgentID      int64  `bun:",pk"`
	Conversation string `bun:",pk"`
	// Model overrides the agent's, and Effort the engine's default, when not empty.
	Model, Effort string
	// Mode is Planning, Discarded or empty.
	Mode Mode
	// PlanID is the message whose answer waits for approval, or 0.
	PlanID int64 `bun:"message_id,nullzero"`
}

// Mode is where a conversation stands with a plan, or where a message takes it when its turn comes.
type Mode string

// The modes. A message without one leaves its conversation's as it is.
const (
	// Planning lets the agent read, and change nothing.
	Planning Mode = "plan"
	// Approved is a message's only, and ends Planning.
	Approved Mode = "approved"
	// Discarded is a conversation's only, until the agent has been told that its plan was dropped.
	Discarded Mode = "discarded"
)

// PlanVerb starts the action of each button under a plan. The action ends with a colon and the PlanID.
const PlanVerb = "plan-"

const optionsOf = "SELECT * FROM conversation_options WHERE agent_id = ? AND conversation = ?"

// Options returns a conversation's options, which are empty until someone chooses any.
func (s *Store) Options(ctx context.Context, agentID int64, conversation string) (ConversationOptions, error) {
	options, err := orZero(one[ConversationOptions](ctx, s.db, optionsOf, agentID, conversation))
	options.AgentID, options.Conversation = agentID, conversation
	return options, err
}

// ChangeOptions applies a change to a conversation's options, and returns them.
func (s *Store) ChangeOptions(ctx context.Context, agentID int64, conversation string, change func(*ConversationOptions)) (options ConversationOptions, err error) {
	err = s.transact(ctx, func(tx *transaction) { options = changeOptions(tx, agentID, conversation, change) })
	return options, err
}

// changeOptions also takes the buttons from a plan that no longer waits.
func changeOptions(tx *transaction, agentID int64, conversation string, change func(*ConversationOptions)) ConversationOptions {
	before := ConversationOptions{AgentID: agentID, Conversation: conversation}
	if tx.err == nil && !tx.scan(&before, optionsOf, agentID, conversation) && errors.Is(tx.err, ErrNotFound) {
		tx.err = nil
	}
	after := before
	if change(&after); after == before {
		return after
	}
	tx.run(tx.NewInsert().Model(&after).Returning("NULL").On("CONFLICT DO UPDATE").
		Set("model = excluded.model, effort = excluded.effort, mode = excluded.mode, message_id = excluded.message_id"))
	if before.PlanID != 0 && before.PlanID != after.PlanID {
		removeButtons(tx, before.PlanID, func(action string) bool {
			return strings.HasPrefix(action, PlanVerb) && strings.HasSuffix(action, ":"+strconv.FormatInt(before.PlanID, 10))
		})
	}
	return after
}

// ChosenModels lists the models that conversations have chosen.
func (s *Store) ChosenModels(ctx context.Context) ([]string, error) {
	return all[string](ctx, s.db, "SELECT DISTINCT model FROM conversation_options WHERE model <> ''")
}

// NextModels returns, for each tree whose next message is in a conversation with a model of its own, that model.
func (s *Store) NextModels(ctx context.Context) (map[Tree]string, error) {
	type row struct {
		Tree  Tree
		Model string
	}
	rows, err := all[row](ctx, s.db, `SELECT tree, model FROM messages JOIN conversation_options USING (agent_id, conversation)
		WHERE id IN (`+heads+`) AND model <> ''`)
	models := map[Tree]string{}
	for _, r := range rows {
		models[r.Tree] = r.Model
	}
	return models, err
}
