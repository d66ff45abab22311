package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/disclaw/disclaw/internal/notice"
)

// A Post is one message of ours in the chat. Those whose latest revision is unsent are the outbox.
type Post struct {
	ID int64 `bun:",pk,autoincrement"`
	// Key names the post. Storing other content under it makes a new revision.
	Key       string
	ChannelID string `bun:"place"`
	MessageID int64  `bun:",nullzero"`
	// InReply is set on the posts that make up a message's Reply.
	InReply      bool
	Content      Content `store:"text"`
	Revision     int
	SentRevision int
	// ChatID is the chat's id for the post, once it has been created there.
	ChatID string
	// Position counts up in the order in which a channel's posts appeared, and is 0 before that.
	Position  int64
	CreatedAt time.Time
	// Held is set on a part of a running reply that the chat refused. Its final revision is tried once more.
	Held bool
	// EditedAt is when the chat last took an edit of the post.
	EditedAt time.Time `bun:",nullzero"`
}

// A Reply is all that is shown in answer to a message. Each one replaces the one before.
type Reply struct {
	// Note says why there is no answer yet. It is a post of its own, so that the answer, when
	// it comes, is a new message at the end of the channel.
	Note notice.Notice
	// Parts are posts, by position. An empty one shows nothing. With none at all, those that are shown stay.
	Parts []Content
}

func (r Reply) isEmpty() bool { return r.Note.IsEmpty() && len(r.Parts) == 0 }

// CountTexts counts the posts that have an agent's words.
func CountTexts(posts []Content) (count int) {
	for _, post := range posts {
		if post.Text != "" {
			count++
		}
	}
	return count
}

// ShowProgress stores the turn of a message that is still running, and replaces its reply.
func (s *Store) ShowProgress(ctx context.Context, message Message, turn TurnChange, reply Reply) error {
	return s.transact(ctx, func(tx *transaction) {
		var running bool
		if tx.scan(&running, "SELECT count(*) > 0 FROM messages WHERE id = ? AND state = 'running'", message.ID) && running {
			turn.apply(tx, message.ID)
			showReply(tx, message, reply)
		}
	})
}

// NoteQueued replies with a note to a tree's first queued message in each channel, unless that has
// a note already, and returns those channels. The message's answer replaces the note.
func (s *Store) NoteQueued(ctx context.Context, tree Tree, note notice.Notice) (channelIDs []string, err error) {
	err = s.transact(ctx, func(tx *transaction) {
		var messages []Message
		tx.scan(&messages, `SELECT * FROM messages m WHERE id IN (
				SELECT min(id) FROM messages INDEXED BY messages_by_tree
				WHERE tree = ? AND state IN ('queued', 'running') AND state = 'queued' AND place <> ? AND NOT may_stay_quiet GROUP BY place)
			AND NOT EXISTS (SELECT 1 FROM posts WHERE message_id = m.id AND in_reply AND key GLOB '*:note')`, tree, NoChannel)
		for _, message := range messages {
			showReply(tx, message, Reply{Note: note})
			channelIDs = append(channelIDs, message.ChannelID)
		}
	})
	return channelIDs, err
}

func showReply(tx *transaction, message Message, reply Reply) {
	reply.Parts = shareFailure(tx, message, reply.Parts)
	kept := []string{""}
	put := func(name string, content Content) {
		if key := fmt.Sprintf("reply:%s:%s", message.SourceID, name); !content.isEmpty() {
			kept = append(kept, key)
			tx.run(putPost(tx, Post{Key: key, ChannelID: message.ChannelID, MessageID: message.ID, InReply: true, Content: content}))
		}
	}
	if slices.ContainsFunc(reply.Parts, func(part Content) bool { return !part.isEmpty() }) {
		put("heading", Content{Text: message.Heading})
	}
	for i, part := range reply.Parts {
		put(fmt.Sprint(i), part)
	}
	put("note", Content{Notice: reply.Note})
	// A removed post gives up its key, so that the key can name a new post before this one is gone.
	tx.exec(`UPDATE posts SET content = ?, revision = revision + 1, in_reply = FALSE, key = 'removed:' || id
		WHERE message_id = ? AND in_reply AND key NOT IN (?) AND (? OR key GLOB '*:note')`,
		Content{Removed: true}, message.ID, bun.List(kept), len(reply.Parts) > 0)
}

// PutPost puts a post in the outbox, as a new revision if its key has been used.
func (s *Store) PutPost(ctx context.Context, post Post) error { return run(ctx, putPost(s.db, post)) }

func putPost(db bun.IDB, post Post) statement {
	return insertPost(db, post, "DO UPDATE").Set("content = excluded.content, revision = revision + 1").Where("content <> excluded.content")
}

// AddPost puts a post in the outbox unless its key has been used.
func (s *Store) AddPost(ctx context.Context, post Post) error {
	return run(ctx, insertPost(s.db, post, "DO NOTHING"))
}

func insertPost(db bun.IDB, post Post, ifKeyIsUsed string) *bun.InsertQuery {
	post.Revision, post.CreatedAt = 1, time.Now()
	return db.NewInsert().Model(&post).Returning("NULL").On("CONFLICT (key) " + ifKeyIsUsed)
}

// ReplyParts returns the parts of a message's reply as they are stored, by position.
func (s *Store) ReplyParts(ctx context.Context, messageID int64) (parts []Content, err error) {
	posts, err := all[Post](ctx, s.db, "SELECT * FROM posts WHERE message_id = ? AND in_reply", messageID)
	for _, post := range posts {
		if at, err := strconv.Atoi(post.Key[strings.LastIndex(post.Key, ":")+1:]); err == nil {
			parts = append(parts, make([]Content, max(0, at+1-len(parts)))...)
			parts[at] = post.Content
		}
	}
	return parts, err
}

// RemoveButton takes the button with this action off a message's posts.
func (s *Store) RemoveButton(ctx context.Context, messageID int64, action string) error {
	return s.transact(ctx, func(tx *transaction) {
		removeButtons(tx, messageID, func(other string) bool { return other == action })
	})
}

func removeButtons(tx *transaction, messageID int64, matches func(action string) bool) {
	var posts []Post
	tx.scan(&posts, "SELECT * FROM posts WHERE message_id = ?", messageID)
	for _, post := range posts {
		kept := slices.DeleteFunc(slices.Clone(post.Content.Buttons), func(c Button) bool { return matches(c.Action) })
		if len(kept) < len(post.Content.Buttons) {
			post.ID, post.Content.Buttons = 0, kept
			tx.run(putPost(tx, post))
		}
	}
}

// NextPost returns the oldest post of a channel with an unsent revision, apart from those in skip, or ErrNotFound.
func (s *Store) NextPost(ctx context.Context, channelID string, skip ...int64) (Post, error) {
	return one[Post](ctx, s.db, "SELECT * FROM posts WHERE place = ? AND revision > sent_revision AND NOT held AND id NOT IN (?) ORDER BY id LIMIT 1",
		channelID, bun.List(append([]int64{0}, skip...)))
}

// NewestChatID returns the chat's id of the post that appeared last in a channel, or "".
func (s *Store) NewestChatID(ctx context.Context, channelID string) (string, error) {
	return orZero(one[string](ctx, s.db, "SELECT chat_id FROM posts WHERE place = ? ORDER BY position DESC LIMIT 1", channelID))
}

// PostSent records that this revision needs no more attempts. Files are not kept past that.
func (s *Store) PostSent(ctx context.Context, post Post) error {
	if post.Content.Removed {
		return s.exec(ctx, "DELETE FROM posts WHERE id = ?", post.ID)
	}
	return s.exec(ctx, `UPDATE posts SET sent_revision = ?0, chat_id = ?1, edited_at = iif(chat_id = ?1, ?4, NULL),
		position = iif(chat_id = ?1, position, (SELECT max(position) + 1 FROM posts WHERE place = ?3)),
		content = iif(revision = ?0, json_remove(content, '$.files'), content)
		WHERE id = ?2`, post.Revision, post.ChatID, post.ID, post.ChannelID, time.Now())
}

// PostUndeliverable gives up on this revision. If it was the last word on a message, the message
// gets the reaction of a failure. excuse is tried instead, once for each message.
func (s *Store) PostUndeliverable(ctx context.Context, post Post, excuse Content) error {
	var held bool
	err := s.transact(ctx, func(tx *transaction) {
		held = tx.exec(`UPDATE posts SET held = TRUE WHERE id = ? AND in_reply
			AND EXISTS (SELECT 1 FROM messages WHERE id = message_id AND state = 'running')`, post.ID)
		if held || post.MessageID == 0 || post.Content.Removed {
			return
		}
		if post.InReply {
			tx.exec("UPDATE messages SET reason = ? WHERE id = ? AND state = 'answered'", notice.Notice{Kind: notice.Failed}, post.MessageID)
		}
		instead := Post{Key: fmt.Sprint("undeliverable:", post.MessageID), ChannelID: post.ChannelID, MessageID: post.MessageID, Content: excuse}
		tx.run(insertPost(tx, instead, "DO NOTHING"))
	})
	if held || err != nil {
		return err
	}
	return s.PostSent(ctx, post)
}

// ChannelsWithUnsent lists the channels with a post or a reaction still to send.
func (s *Store) ChannelsWithUnsent(ctx context.Context) ([]string, error) {
	return all[string](ctx, s.db, `SELECT place FROM posts WHERE revision > sent_revision
		UNION SELECT place FROM messages WHERE mark <> shown_mark`)
}
