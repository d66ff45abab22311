package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// maxAnnouncements bounds those that one query returns. The newest are kept.
const maxAnnouncements = 20

// announcedIn selects the announcements of an agent in the channel ?0. Agents without a channel share
// that, so there only the key, which ?1 matches, tells theirs apart.
const announcedIn = "message_id IS NULL AND content <> '{}' AND place = ?0 AND (place <> '' OR key GLOB ?1)"

// Post returns a post, or ErrNotFound.
func (s *Store) Post(ctx context.Context, id int64) (Post, error) {
	return one[Post](ctx, s.db, "SELECT * FROM posts WHERE id = ?", id)
}

// HasPost reports whether a key has been used.
func (s *Store) HasPost(ctx context.Context, key string) (bool, error) {
	return one[bool](ctx, s.db, "SELECT EXISTS (SELECT 1 FROM posts WHERE key = ?)", key)
}

// PostsAbout returns a message's posts, and what was announced in its channel from then until the conversation's next
// message, in order and without files. It leaves out questions, and what the turn's record has unless that has buttons.
func (s *Store) PostsAbout(ctx context.Context, agent Agent, message Message) ([]Post, error) {
	const columns = "SELECT id, place, message_id, in_reply, json_remove(content, '$.files') AS content FROM posts "
	posts, err := all[Post](ctx, s.db, columns+`WHERE message_id = ? AND key NOT GLOB 'question:*'
		AND (key NOT GLOB 'run:*' OR json_extract(content, '$.choices') IS NOT NULL) ORDER BY id`, message.ID)
	if err != nil || message.Conversation != message.ChannelID {
		return posts, err
	}
	announced, err := all[Post](ctx, s.db, columns+"INDEXED BY announcements_by_age WHERE "+announcedIn+`
		AND created_at >= (SELECT admitted_at FROM messages WHERE id = ?2)
		AND created_at < coalesce((SELECT admitted_at FROM messages WHERE agent_id = ?3 AND conversation = ?0 AND id > ?2 ORDER BY id LIMIT 1), '9999-12-31')
		ORDER BY id DESC LIMIT ?4`, message.ChannelID, agent.Key("*"), message.ID, agent.ID, maxAnnouncements)
	posts = append(posts, announced...)
	slices.SortFunc(posts, func(a, b Post) int { return cmp.Compare(a.ID, b.ID) })
	return posts, err
}

// A Mark is a moment in the order of posts and messages.
type Mark struct{ PostID, MessageID int64 }

// Mark returns the present one.
func (s *Store) Mark(ctx context.Context) (Mark, error) {
	return one[Mark](ctx, s.db, "SELECT (SELECT coalesce(max(id), 0) FROM posts) AS post_id, (SELECT coalesce(max(id), 0) FROM messages) AS message_id")
}

// Since returns what has been announced in a thread or its agent's channel after a mark, and the id of the
// first command that a person has given the agent since, or 0.
func (s *Store) Since(ctx context.Context, mark Mark, agent Agent, channelID string, by Person) (announced []Post, messageID int64, err error) {
	announced, err = all[Post](ctx, s.db, "SELECT * FROM posts NOT INDEXED WHERE id > ?2 AND ("+announcedIn+
		" OR message_id IS NULL AND place = ?4 AND key GLOB ?1) ORDER BY id LIMIT ?3", channelID, agent.Key("*"), mark.PostID, maxAnnouncements, agent.ChannelID)
	messageID, idErr := one[int64](ctx, s.db, "SELECT coalesce(min(id), 0) FROM messages WHERE id > ? AND agent_id = ? AND author_id = ? AND origin = ?",
		mark.MessageID, agent.ID, by.ID, FromCommand)
	return announced, messageID, errors.Join(err, idErr)
}
