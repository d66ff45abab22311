package sessions

import (
	"context"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	errNothingToFork = orchestrator.Problem("There is no session here yet, so there is nothing to fork.")
	errPrivateFork   = orchestrator.Problem("A private thread cannot be forked, because the new thread would be public.")
	errTaskFork      = orchestrator.Problem("A task cannot be forked, because the new thread would not have its files. Start another task, or go on here.")
)

// Fork has newThread make a thread, and queues its taking over the history of request's conversation.
func (s *Service) Fork(ctx context.Context, agent store.Agent, request orchestrator.Message, newThread func() (id, name string, err error)) (threadID string, err error) {
	status, err := s.orch.Status(ctx, request.From, agent, request.ChannelID) // which checks access
	var tree store.Tree
	if err == nil {
		tree, err = s.store.TreeOf(ctx, agent, request.ChannelID)
	}
	switch {
	case err != nil:
		return "", err
	case tree.IsTask():
		return "", errTaskFork
	case request.PrivateThreadAuthor != "":
		return "", errPrivateFork
	// A first run has a session by the time that this has its turn.
	case status.Session.LastMessageID == 0 && (status.Running == nil || status.Running.ChannelID != request.ChannelID):
		return "", errNothingToFork
	}
	request.Kind, request.Target = store.Fork, request.ChannelID
	if request.ChannelID, request.ChannelName, err = newThread(); err != nil {
		return "", err
	}
	if err := s.orch.Submit(ctx, request); err != nil {
		return "", notice.New("%s was made, but has no history: %s", notice.Channel(request.ChannelID), orchestrator.Explain(err))
	}
	return request.ChannelID, nil
}

func (s *Service) fork(ctx context.Context, run *orchestrator.Run) (store.Content, error) {
	original, err := s.store.Session(ctx, run.Agent.ID, run.Message.Target)
	if err != nil {
		return store.Content{}, err
	} else if original.LastMessageID == 0 {
		return store.Content{}, notice.New("%s has no session any more, so this thread starts afresh.", notice.Channel(run.Message.Target))
	}
	chosen, err := s.store.Options(ctx, run.Agent.ID, run.Message.Target)
	if err == nil {
		_, err = s.store.ChangeOptions(ctx, run.Agent.ID, run.Message.Conversation, func(options *store.ConversationOptions) {
			options.Model, options.Effort, options.Mode = chosen.Model, chosen.Effort, chosen.Mode
		})
	}
	if err != nil {
		return store.Content{}, err
	}
	done := notice.New("🍴 This thread goes on from the history of %s, which stays as it was. Both work on the same files.", notice.Channel(run.Message.Target))
	return store.Content{Notice: done},
		s.switchTo(ctx, run, original.LastMessageID, "A person has forked the conversation into this thread. The original may go on, in the same workspace.")
}
