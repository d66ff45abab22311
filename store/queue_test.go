package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
)

func TestATransitionChangesOnlyTheStatesThatItStartsFrom(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	agent := Agent{Name: "scout", State: AgentReady, CreatedAt: time.Now()}
	require.NoError(t, s.AddAgent(ctx, &agent))
	reactions := map[MessageState]Reaction{
		Offered: ReactionSeen, Queued: ReactionSeen, Running: ReactionSeen,
		Answered: ReactionDone, Failed: ReactionFailed, Refused: ReactionFailed, Cancelled: ReactionStopped,
	}
	var count Tree
	for _, transition := range []Transition{Accept, Cancel, Start, Requeue, Answer, Fail, Refuse, Stop, Restore} {
		require.False(t, slices.ContainsFunc(transition.from, MessageState.Finished), "a final state is final")
		for from := range reactions {
			count++
			message := Message{SourceID: fmt.Sprint(count), ChannelID: fmt.Sprint(count), AgentID: agent.ID, Tree: count, State: from}
			require.NoError(t, s.AddMessage(ctx, &message, Reply{}, nil))
			require.NoError(t, s.transact(ctx, func(tx *transaction) { tx.run(transition.apply(tx, &message).WherePK()) }))
			want := from
			if slices.Contains(transition.from, from) {
				want = transition.To
			}
			stored, err := s.NextToReactTo(ctx, message.ChannelID)
			require.NoError(t, err)
			require.Equal(t, want, stored.State)
			require.Equal(t, reactions[want], stored.Reaction)
		}
	}
}

func TestAnUpgradeKeepsEachMessagesReactionAndReason(t *testing.T) {
	type row struct {
		state               MessageState
		reaction            Reaction
		heldFor, answer     string
		wantReason, wantAns string
	}
	rows := []row{
		{Answered, ReactionDone, "⏳ Was overloaded.", "❌ is an emoji.", "", "❌ is an emoji."},
		{Answered, ReactionFailed, "", "Never posted.", "", "Never posted."},
		{Queued, ReactionSeen, "", "", "", ""},
		{Queued, ReactionWaiting, "", "", "", ""},
		{Queued, ReactionWaiting, "⏳ Overloaded.", "", "Overloaded.", ""},
		{Offered, ReactionWaiting, "", "", "", ""},
		{Failed, ReactionFailed, "", `❌ Interrupted: "so".`, `Interrupted: "so".`, ""},
		{Cancelled, ReactionStopped, "", "Stopped by ana.", "Stopped by ana.", ""},
		{Refused, ReactionFailed, "", "Used up. It resets <t:3600:f> (<t:3600:R>). Raise it.", "Used up. It resets 1970-01-01 01:00 UTC. Raise it.", ""},
		{Refused, ReactionThrottled, "", "", "", ""},
		{Refused, ReactionTooLong, "", "Too long.", "Too long.", ""},
	}
	path := filepath.Join(t.TempDir(), "disclaw.db")
	load(t, "testdata/schema-0011.sql", path)
	released, err := connectWith(path, "")
	require.NoError(t, err)
	for i, r := range rows {
		_, err := released.ExecContext(t.Context(), `CREATE TEMP TABLE copy AS SELECT * FROM messages LIMIT 1;
			UPDATE copy SET id = 100 + ?0, source_id = ?0, place = ?0, state = ?1, mark = ?2, shown_mark = '', held_for = ?3, answer = ?4;
			INSERT INTO messages SELECT * FROM copy; DROP TABLE copy`, i, r.state, r.reaction, r.heldFor, r.answer)
		require.NoError(t, err)
	}
	require.NoError(t, released.Close())

	s := open(t, path)
	for i, r := range rows {
		message, err := s.NextToReactTo(t.Context(), fmt.Sprint(i))
		require.NoError(t, err)
		require.Equal(t, []any{r.state, r.reaction, r.wantReason, r.wantAns, Tree(message.AgentID)},
			[]any{message.State, message.Reaction, message.Reason.Error(), message.Answer, message.Tree})
	}
}

func TestARestoreLeavesTheReactionsOfUnfinishedMessagesAlone(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	agent := Agent{Name: "scout", State: AgentReady, CreatedAt: time.Now()}
	require.NoError(t, s.AddAgent(ctx, &agent))
	for _, state := range []MessageState{Running, Queued, Offered} {
		message := Message{SourceID: string(state), ChannelID: "100", AgentID: agent.ID, State: state, Reason: notice.Notice{Kind: notice.Waiting}}
		require.NoError(t, s.AddMessage(ctx, &message, Reply{}, nil))
	}
	require.NoError(t, s.prepareRestored(ctx))

	offered, err := s.Offered(ctx, "100")
	require.NoError(t, err)
	require.Len(t, offered, 3)
	_, err = s.NextToReactTo(ctx, "100")
	require.ErrorIs(t, err, ErrNotFound)
}

func TestATurnThatHasBegunGoesOnBeforeAnOlderMessage(t *testing.T) {
	s, ctx := open(t, newPath(t)), t.Context()
	agent := Agent{Name: "scout", State: AgentReady, CreatedAt: time.Now()}
	require.NoError(t, s.AddAgent(ctx, &agent))
	for _, source := range []string{"accepted late", "paused", "newest"} {
		message := Message{SourceID: source, ChannelID: "100", AgentID: agent.ID, State: Queued, Began: source == "paused"}
		require.NoError(t, s.AddMessage(ctx, &message, Reply{}, nil))
	}
	next, _, err := s.Claim(ctx, time.Now(), nil)
	require.NoError(t, err)
	require.Equal(t, "paused", next.SourceID)
}

func TestAgentsTakeTurnsWhateverTheClockDoes(t *testing.T) {
	// One look at the queue makes all its claims with one time.
	for name, step := range map[string]time.Duration{"goes on": time.Second, "stands still": 0, "is set back": -time.Hour} {
		t.Run(name, func(t *testing.T) {
			s, ctx, now := open(t, newPath(t)), t.Context(), time.Now()
			for _, name := range []string{"busy", "quiet"} {
				agent := Agent{Name: name, State: AgentReady, CreatedAt: now}
				require.NoError(t, s.AddAgent(ctx, &agent))
				for _, number := range []string{" 1", " 2", " 3"} {
					message := Message{SourceID: name + number, ChannelID: name, AgentID: agent.ID, State: Queued}
					require.NoError(t, s.AddMessage(ctx, &message, Reply{}, nil))
				}
			}
			var order []string
			for range 6 {
				now = now.Add(step)
				message, agent, err := s.Claim(ctx, now, nil)
				require.NoError(t, err)
				require.NoError(t, s.End(ctx, Ending{Transition: Refuse, Message: message}))
				order = append(order, message.SourceID)
				if step >= 0 {
					require.WithinDuration(t, now, agent.ServedAt, time.Millisecond)
				}
			}
			require.Equal(t, []string{"busy 1", "quiet 1", "busy 2", "quiet 2", "busy 3", "quiet 3"}, order)
		})
	}
}
