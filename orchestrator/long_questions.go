package orchestrator

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const (
	// A chat may shorten a question, a label or a detail that is longer than these.
	longQuestion, longLabel, longDetail = 1500, 80, 100
	// maxPostsInFull keeps one question from flooding its channel.
	maxPostsInFull = 6
)

// hasLongText is false for a question with files, since those hold what its text leaves out.
func (q Question) hasLongText() bool {
	return q.FreeText && len(q.Files) == 0 && notice.Length(q.Text.Error()) > longQuestion
}

func (o Option) isLong() bool {
	return notice.Length(o.Label) > longLabel || notice.Length(o.Detail) > longDetail
}

// postInFull comes before a question is posted, and shows whatever the chat might shorten in it.
func (r *Run) postInFull(ctx context.Context, question Question) error {
	var lines []notice.Notice
	if question.hasLongText() {
		lines = append(lines, question.Text)
	}
	if slices.ContainsFunc(question.Options, Option.isLong) {
		lines = append(lines, notice.Markdown("The options in full:"))
		for i, option := range question.Options {
			label, detail := strings.Join(strings.Fields(option.Label), " "), strings.Join(strings.Fields(option.Detail), " ")
			lines = append(lines, notice.New("%d. %s", i+1, notice.Join(": ", notice.Text(label), textOrNothing(detail))))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	texts := r.o.opts.Chat.Split(notice.Join("\n", lines...).MapText(r.o.Secrets().Mask))
	if len(texts) > maxPostsInFull {
		texts = append(texts[:maxPostsInFull], "It goes on. The dashboard shows all of it.")
	}
	for _, text := range texts {
		post := store.Post{Key: "in-full:" + rand.Text(), ChannelID: r.Message.ChannelID, MessageID: r.Message.ID, Content: store.Content{Text: text}}
		if err := r.o.store.AddPost(ctx, post); err != nil {
			return err
		}
	}
	return nil
}

func textOrNothing(line string) notice.Notice {
	if line == "" {
		return notice.Notice{}
	}
	return notice.Text(line)
}
