package store

import (
	"slices"

	"github.com/disclaw/disclaw/internal/notice"
)

// shareFailure lets one post explain many equal failures. If the reply is only a reason that an earlier message has
// been given, and this one's author cannot have read that before writing, it is counted there and the reply is empty.
// The message's reaction still shows the failure.
func shareFailure(tx *transaction, message Message, parts []Content) []Content {
	shown := slices.DeleteFunc(slices.Clone(parts), Content.isEmpty)
	isBare := len(shown) == 1 && !shown[0].Notice.IsEmpty() && shown[0].Text == "" && !message.CalledTool
	if !isBare || message.ChatID() == "" || (message.State != Failed && message.State != Refused) {
		return parts
	}
	const sameReason = "m.place = ?0 AND m.state IN ('failed', 'refused') AND m.reason = (SELECT reason FROM messages WHERE id = ?1)"
	var earlier []Post
	tx.scan(&earlier, `SELECT p.* FROM posts p JOIN messages m ON m.id = p.message_id
		WHERE p.place = ?0 AND p.in_reply AND p.content ->> 'notice' IS NOT NULL AND (p.sent_revision = 0 OR p.created_at > ?2)
		AND m.id < ?1 AND m.origin = '' AND NOT m.called_tool AND `+sameReason+` ORDER BY p.id DESC LIMIT 1`, message.ChannelID, message.ID, message.SentAt)
	if len(earlier) == 0 {
		return parts
	}
	var since struct{ Same, Answered int }
	tx.scan(&since, `SELECT count(*) FILTER (WHERE `+sameReason+`) AS same, count(*) FILTER (WHERE m.state = 'answered') AS answered
		FROM messages m WHERE m.id > ?2 AND m.place = ?0`, message.ChannelID, message.ID, earlier[0].MessageID)
	if since.Answered > 0 { // the post is out of sight, and no longer true of all that follows it
		return parts
	}
	post := earlier[0]
	post.ID, post.Content.Notice = 0, notice.New("%s\nThe same goes for %s with that reaction.", message.Reason, notice.Counted(since.Same, "later message")).WithKind(message.Reason.Kind)
	tx.run(putPost(tx, post))
	return []Content{{}}
}
