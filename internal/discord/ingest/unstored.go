package ingest

import (
	"context"
	"errors"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A notice about a message that could not be stored goes straight to Discord, since the outbox
// needs the database too. In history, such a notice is recognised by its first words.
const (
	notTaken    = "❌ I could not take this message"
	notTakenYet = notTaken + " yet. I will keep trying, so there is no need to send it again. "
	// maxUnstoredNotices bounds the notices of one feed while it is stuck.
	maxUnstoredNotices = 20
)

var errUnstored = errors.New("not stored")

// IsDirectNotice reports whether m is such a notice.
func IsDirectNotice(m client.Message) bool { return strings.HasPrefix(m.Content, notTaken) }

func (r *Receiver) notifyDirectly(ctx context.Context, m client.Message, text string) (noticeID string, err error) {
	content := store.Content{Text: text, ReplyTo: m.ID}
	noticeID, err = r.Chat.Put(ctx, orchestrator.Post{Key: "unstored/" + m.ID, ChannelID: m.ChannelID, Content: content})
	return noticeID, errors.Join(err, r.Chat.React(ctx, m.ChannelID, m.ID, store.NoReaction, store.ReactionFailed))
}

// notifyUnstored says once why a message is held up, if the cause is on our side.
func (r *Receiver) notifyUnstored(ctx context.Context, f *feed, agent store.Agent, m client.Message, cause error) {
	if !errors.Is(cause, errUnstored) || !isFromPerson(m) || f.notified[m.ID] || len(f.notified) >= maxUnstoredNotices ||
		r.Core.CheckAgent(r.person(m.Author, m.Member), agent) != nil {
		return
	}
	why := "The log has the cause."
	if orchestrator.IsProblem(cause) {
		why = render.Words(orchestrator.Explain(cause))
	} else if store.IsFull(cause) {
		why = "The disk of the machine that I run on is full. Its operator must free some space."
	}
	noticeID, err := r.notifyDirectly(ctx, m, notTakenYet+why)
	f.markUnread(m.ChannelID, noticeID) // so that the next catch-up finds the notice and deletes it
	if err != nil {
		r.Log.Warn("cannot tell of a message that was not stored", "message", m.ID, "error", err)
		return
	}
	f.notified[m.ID] = true
}

func (r *Receiver) notifyAllUnstored(ctx context.Context, p *pass, history []client.Message, cause error) {
	for _, m := range history[:min(len(history), maxUnstoredNotices)] {
		if isFromPerson(m) {
			m.Member, _ = r.member(p, m.Author.ID) // without roles, the next attempt tells them
			r.notifyUnstored(ctx, p.feed, p.agent, m, cause)
		}
	}
}

// unstoredNotices finds the notices in history, by the id of the message that each is about.
func (r *Receiver) unstoredNotices(f *feed, history []client.Message) map[string]string {
	notices := map[string]string{}
	for _, m := range history {
		if r.Client.IsSelf(m.Author) && strings.HasPrefix(m.Content, notTakenYet) {
			notices[m.Reference.MessageID], f.notified[m.Reference.MessageID] = m.ID, true
		}
	}
	return notices
}

// retractUnstored takes back the notice, if any, and the reaction of a message that is stored after all.
func (r *Receiver) retractUnstored(ctx context.Context, m client.Message, noticeID string) {
	if noticeID == "" {
		return
	}
	err := retryBriefly(ctx, func() error {
		if err := r.Chat.React(ctx, m.ChannelID, m.ID, store.ReactionFailed, store.NoReaction); err != nil {
			return err
		}
		_, err := r.Chat.Put(ctx, orchestrator.Post{ChannelID: m.ChannelID, ID: noticeID, Content: store.Content{Removed: true}})
		return err
	})
	if err != nil {
		r.Log.Warn("cannot take back a notice", "message", m.ID, "error", err)
	}
}
