// Package sessions lets a conversation go on from another point: an earlier message of its own (rewind),
// another conversation's latest (fork), or the end of an earlier session (resume). Each is a message in the
// queue, which only moves the end of the conversation's history. No session is changed, so none is lost.
package sessions

import (
	"context"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Files takes back what the turns of messages, oldest first, changed. If that needs a consent other than
// accepted, it changes nothing, and returns the question with the consent that would answer it.
type Files func(ctx context.Context, run *orchestrator.Run, messages []store.Message, accepted string) (content store.Content, consent string, err error)

// A Service moves the conversations of one orchestrator.
type Service struct {
	orch     *orchestrator.Orchestrator
	store    *store.Store
	takeBack Files
}

// Plug adds the feature to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, db *store.Store, takeBack Files) *Service {
	s := &Service{orch: orch, store: db, takeBack: takeBack}
	orch.Plug(orchestrator.Plugin{
		Performers: map[store.MessageKind]orchestrator.Performer{store.Rewind: s.rewind, store.Resume: s.resume, store.Fork: s.fork},
		Buttons:    map[string]orchestrator.ButtonHandler{rewindVerb: s.rewindClicked},
	})
	return s
}

// switchTo makes the run's conversation go on after a message. A plan that waited belongs to what it leaves.
func (s *Service) switchTo(ctx context.Context, run *orchestrator.Run, afterID int64, note string) error {
	_, err := s.store.ChangeOptions(ctx, run.Agent.ID, run.Message.Conversation, func(options *store.ConversationOptions) { options.PlanID = 0 })
	if err != nil {
		return err
	}
	return s.store.SwitchSession(ctx, run.Agent.ID, run.Message.Conversation, afterID, note+" Read a file again before you rely on it.")
}

func (s *Service) enterPlanMode(ctx context.Context, run *orchestrator.Run) error {
	_, err := s.store.ChangeOptions(ctx, run.Agent.ID, run.Message.Conversation, func(options *store.ConversationOptions) { options.Mode = store.Planning })
	return err
}

// number returns 0, which is no message's id, for text that is no number.
func number(text string) int64 {
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}

// Title is one line by which people know a message.
func Title(message store.Message) string {
	if title := strings.Join(strings.Fields(notice.Clip(message.Text, 1000)), " "); title != "" {
		return notice.Shorten(title, 200)
	}
	return "(no text)"
}
