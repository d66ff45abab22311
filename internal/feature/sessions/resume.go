package sessions

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// maxSessions is how many of an agent's latest sessions can be resumed.
	maxSessions = 200

	errNoSession = orchestrator.Problem("There is no such session to resume here. Pick one of the suggestions.")
)

// Earlier lists the sessions that a conversation can resume, each by its last message, newest first.
// Those of a private thread are only for that thread, since others would read here what the agent knows from there.
// A session also stays in its tree, since its history names that tree's files.
func (s *Service) Earlier(ctx context.Context, by orchestrator.Person, agent store.Agent, conversation string) (offered []store.Message, err error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return nil, err
	}
	current, err := s.store.Session(ctx, agent.ID, conversation)
	if err != nil {
		return nil, err
	}
	tree, err := s.store.TreeOf(ctx, agent, conversation)
	if err != nil {
		return nil, err
	}
	ends, err := s.store.SessionEnds(ctx, agent.ID, maxSessions)
	for _, end := range ends {
		author, err := s.orch.PrivateThreadAuthor(ctx, agent, end.Conversation)
		if err != nil {
			return nil, err
		}
		if end.Tree == tree && end.ID != current.LastMessageID && (author == "" || end.Conversation == conversation) {
			offered = append(offered, end)
		}
	}
	return offered, err
}

// Resume queues the change of request's conversation to the session that ends with a message.
func (s *Service) Resume(ctx context.Context, agent store.Agent, request orchestrator.Message, messageID int64) error {
	offered, err := s.Earlier(ctx, request.From, agent, request.ChannelID)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(offered, func(end store.Message) bool { return end.ID == messageID }) {
		return errNoSession
	}
	request.Kind, request.Target = store.Resume, strconv.FormatInt(messageID, 10)
	return s.orch.Submit(ctx, request)
}

func (s *Service) resume(ctx context.Context, run *orchestrator.Run) (store.Content, error) {
	end, _, err := s.store.MessageWithAgent(ctx, number(run.Message.Target))
	// The restore of one agent renumbers its messages, so the target may now be another's.
	if errors.Is(err, store.ErrNotFound) || err == nil && end.AgentID != run.Agent.ID {
		return store.Content{}, orchestrator.Problem("Nothing was resumed: that session has just expired.")
	} else if err != nil {
		return store.Content{}, err
	}
	done := notice.New("▶️ %s resumed the session that ended with %s on %s. The files stay as they are.",
		notice.Text(run.Message.Author.Name), notice.Code(Title(end)), notice.At(end.SentAt))
	planning, err := run.EndsInPlanMode(ctx, end)
	if err = errors.Join(err, run.RememberPlanMode(ctx)); err == nil && planning {
		err = s.enterPlanMode(ctx, run)
		done = notice.New("%s\n📋 Its plan was not approved, so plan mode is on. The next answer has the buttons.", done)
	}
	if err != nil {
		return store.Content{}, err
	}
	return store.Content{Notice: done}, s.switchTo(ctx, run, end.ID, "A person has resumed this session. The workspace may have changed since its last turn.")
}
