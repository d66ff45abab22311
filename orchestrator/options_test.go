package orchestrator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/store"
)

func (r *fixture) chooseModel(conversation, model string) {
	agent, err := r.AgentNamed(r.t.Context(), "scout")
	require.NoError(r.t, err)
	_, err = r.SetModel(r.t.Context(), owner, agent, conversation, model, false)
	require.NoError(r.t, err)
	r.pass(0)
}

func TestAConversationKeepsItsModelUntilAnAdminChangesTheAgents(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.WarmBoxes = 1
		r.start("scout")
		r.say("scout", "leaves a warm box")
		r.chooseModel("#scout", "haiku")
		r.say("scout", "one")
		require.Equal(t, "haiku", r.engine.last().Model)

		r.start()
		reset, aside := r.message("scout", ""), r.message("scout", "in a thread")
		reset.Kind, aside.ChannelID = store.Reset, "#thread"
		r.submit(reset)
		r.say("scout", "two")
		require.Equal(t, "haiku", r.engine.last().Model)
		r.submit(aside)
		require.Empty(t, r.engine.last().Model)

		r.setModel("scout", "opus")
		r.say("scout", "three")
		require.Equal(t, "opus", r.engine.last().Model)
	})
}

func TestAPauseGoesByTheConversationsModel(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.limitOn("opus")
		r.start("scout", "other")
		r.chooseModel("#scout", "opus")
		held := r.say("scout", "one")
		r.say("other", "two")
		r.pass(30 * time.Minute)
		require.Equal(t, []string{"one", "two"}, r.engine.asked())
		require.Contains(t, r.onlyText("#scout"), "`opus` model's usage limit")
		require.Len(t, r.AllStuck(), 1)

		r.chooseModel("#scout", "default")
		require.Equal(t, store.ReactionDone, r.chat.reactionOn(held))
		r.pass(time.Minute)
		require.Empty(t, r.AllStuck())
	})
}
