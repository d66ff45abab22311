package store

import (
	"context"
	"fmt"
	"time"
)

// A Question is an open question that a run has put to a person.
type Question struct {
	ID        int64 `bun:",pk,autoincrement"`
	MessageID int64
	ChannelID string  `bun:"place"`
	Content   Content `store:"text"`
	ExpiresAt time.Time
}

func (q Question) post(content Content) Post {
	return Post{Key: fmt.Sprint("question:", q.ID), ChannelID: q.ChannelID, MessageID: q.MessageID, Content: content}
}

// AddQuestion stores a question with its post, and sets its ID and Content. The content is made
// from the ID, which its buttons carry.
func (s *Store) AddQuestion(ctx context.Context, question *Question, content func(id int64) Content) error {
	return s.transact(ctx, func(tx *transaction) {
		if tx.run(tx.NewInsert().Model(question)) {
			question.Content = content(question.ID)
			tx.run(tx.NewUpdate().Model(question).WherePK())
			tx.run(putPost(tx, question.post(question.Content)))
		}
	})
}

// CloseQuestion replaces a question's buttons with a line that says how it ended.
func (s *Store) CloseQuestion(ctx context.Context, question Question, ending string) error {
	return s.transact(ctx, func(tx *transaction) {
		tx.exec("DELETE FROM questions WHERE id = ?", question.ID)
		tx.run(putPost(tx, question.post(Content{
			Notice: question.Content.Notice, NoticeIsAbove: question.Content.NoticeIsAbove, Text: question.Content.Text, Footer: ending,
		})))
	})
}

// QuestionShownAs returns the id of a message's question whose post has this id in the chat, or 0.
func (s *Store) QuestionShownAs(ctx context.Context, messageID int64, chatID string) (int64, error) {
	return orZero(one[int64](ctx, s.db, `SELECT CAST(substr(key, length('question:') + 1) AS INTEGER) FROM posts
		WHERE message_id = ? AND chat_id = ? AND chat_id <> '' AND key GLOB 'question:*'`, messageID, chatID))
}

// Questions lists the open questions, oldest first.
func (s *Store) Questions(ctx context.Context) ([]Question, error) {
	return all[Question](ctx, s.db, "SELECT * FROM questions ORDER BY id")
}
