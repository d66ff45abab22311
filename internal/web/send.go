package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// send takes a message as the chat takes a command: with a person's limits, and with any refusal as its error.
func (s *Server) send(r request, out outgoing) (api.Sent, error) {
	agent, err := s.agentInPath(r)
	if err != nil {
		return api.Sent{}, err
	}
	// A client that disconnects must not leave a task's thread without its message.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), pressTimeout)
	defer cancel()
	message := orchestrator.Message{
		SourceID: fmt.Sprintf("web:%d:%s:%s", agent.ID, r.person().ID, cmp.Or(out.Key, rand.Text())),
		Origin:   store.FromCommand, Agent: agent.Name, From: r.person(), Text: strings.TrimSpace(out.Text), Attachments: out.files,
	}
	defer s.sending.lock(message.SourceID)()
	if sent, err := s.sentAs(ctx, agent, message, out); !errors.Is(err, store.ErrNotFound) {
		return sent, err
	}
	if err := s.address(ctx, agent, out.Conversation, &message); err != nil {
		return api.Sent{}, err
	}
	switch out.As {
	case api.AsTask:
		err = s.startTask(ctx, agent, message)
	case api.AsSteer:
		err = s.steer(ctx, agent, message)
	case api.AsPlan:
		message.Mode, message.Heading = store.Planning, quoted(", asking for a plan", message)
		err = s.core.Submit(ctx, message)
	default:
		message.Heading = quoted("", message)
		err = s.core.Submit(ctx, message)
	}
	if err != nil {
		return api.Sent{}, err
	}
	return s.sentAs(ctx, agent, message, out)
}

// sentAs returns what came of a message, or store.ErrNotFound if it has not been taken.
func (s *Server) sentAs(ctx context.Context, agent store.Agent, message orchestrator.Message, out outgoing) (api.Sent, error) {
	if steered, err := s.opts.Store.HasPost(ctx, steeredKey(agent, message)); steered || err != nil {
		return api.Sent{Steered: true, Conversation: cmp.Or(out.Conversation, agent.ChannelID)}, err
	}
	stored, err := s.opts.Store.MessageFrom(ctx, message.SourceID)
	return api.Sent{Message: stored.ID, Conversation: stored.Conversation}, err
}

// address sends a message where the conversation's last one went.
func (s *Server) address(ctx context.Context, agent store.Agent, conversation string, message *orchestrator.Message) error {
	message.ChannelID, message.ChannelName = agent.ChannelID, agent.Name
	if conversation == "" || conversation == agent.ChannelID {
		return nil
	}
	last, err := s.opts.Store.MessagesIn(ctx, agent.ID, conversation, store.Page{Size: 1})
	if err != nil {
		return err
	} else if len(last) == 0 {
		return apiError(http.StatusNotFound, "%s has no such conversation, or its messages have expired. Write in its channel.", agent.Name)
	}
	message.Conversation, message.ChannelID, message.ChannelName = conversation, last[0].ChannelID, last[0].ChannelName
	if message.PrivateThreadAuthor, err = s.core.PrivateThreadAuthor(ctx, agent, message.ChannelID); err != nil {
		return err
	}
	// The chat lets only a private thread's members write there, and its author is the only one known to be one.
	if author := message.PrivateThreadAuthor; author != "" && author != message.From.ID && !isOperator(message.From) {
		return apiError(http.StatusForbidden, "That is somebody else's private thread. If you are in it, write there in Discord.")
	}
	return nil
}

// steeredKey names the post that shows an addition. That is no message, so the post also tells that it was taken.
func steeredKey(agent store.Agent, message orchestrator.Message) string {
	return agent.Key("steered/" + message.SourceID)
}

func (s *Server) steer(ctx context.Context, agent store.Agent, message orchestrator.Message) error {
	message.Heading = quoted("", message) // for when no turn takes it
	if steered, err := s.core.Steer(ctx, message); !steered || err != nil {
		return err
	}
	return s.core.AnnounceWhole(ctx, steeredKey(agent, message), message.ChannelID, quoted(", added to the running turn", message))
}

func (s *Server) startTask(ctx context.Context, agent store.Agent, message orchestrator.Message) error {
	if agent.ChannelID == store.NoChannel {
		return orchestrator.Problem("A task needs a thread, and this agent has no channel yet. Send it as a message.")
	}
	message.Conversation = ""
	threadID, err := s.opts.Tasks.Start(ctx, agent, message, func(subject string) (string, string, error) {
		id, err := s.opts.CreateThread(ctx, agent.ChannelID, subject)
		return id, subject, err
	})
	if err != nil {
		return err
	}
	started := notice.New("💻 A task from %s: %s%s", boldName(message.From), notice.Channel(threadID), attached(message))
	return s.core.AnnounceWhole(ctx, agent.Key("task-started/"+threadID), agent.ChannelID, started)
}

// quoted shows all of a message under its author's name, so that none of it passes for DisClaw's words.
func quoted(how string, message orchestrator.Message) notice.Notice {
	lines := []notice.Notice{notice.New("💻 From %s%s:", boldName(message.From), notice.Markdown(how))}
	for line := range strings.Lines(message.Text) {
		lines = append(lines, notice.New("> %s", notice.Text(strings.TrimRight(line, "\r\n"))))
	}
	return notice.New("%s%s", notice.Join("\n", lines...), attached(message))
}

func attached(message orchestrator.Message) (lines notice.Notice) {
	const maxName = 100
	for _, file := range message.Attachments {
		lines = notice.New("%s\n📎 %s", lines, notice.Code(notice.Shorten(file.Name, maxName)))
	}
	return lines
}
