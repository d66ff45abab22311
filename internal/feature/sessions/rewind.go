package sessions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	rewindVerb = "rewind"
	// A rewind's Target is a message's id. With files it goes on with this, and then with the consent given, if any.
	withFiles = ":files:"

	errNoMessage = orchestrator.Problem("This conversation's session has no such message. Pick one of the suggestions.")
)

// Messages lists those that a conversation can be rewound to, newest first.
func (s *Service) Messages(ctx context.Context, by orchestrator.Person, agent store.Agent, conversation string) ([]store.Message, error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return nil, err
	}
	messages, err := s.store.History(ctx, agent.ID, conversation, store.MaxHistory)
	slices.Reverse(messages)
	return messages, err
}

// Rewind queues the return of request's conversation to just before one of its messages.
func (s *Service) Rewind(ctx context.Context, agent store.Agent, request orchestrator.Message, messageID int64, files bool) error {
	if err := s.orch.CheckAgent(request.From, agent); err != nil {
		return err
	}
	if _, _, err := s.store.MessagesSince(ctx, agent.ID, request.ChannelID, messageID); errors.Is(err, store.ErrNotFound) {
		return errNoMessage
	} else if err != nil {
		return err
	}
	request.Kind, request.Target = store.Rewind, strconv.FormatInt(messageID, 10)
	if files {
		request.Target += withFiles
	}
	return s.orch.Submit(ctx, request)
}

func (s *Service) rewind(ctx context.Context, run *orchestrator.Run) (content store.Content, err error) {
	id, accepted, files := strings.Cut(run.Message.Target, withFiles)
	messages, previousID, err := s.store.MessagesSince(ctx, run.Agent.ID, run.Message.Conversation, number(id))
	if errors.Is(err, store.ErrNotFound) {
		return s.rewoundAlready(ctx, run, number(id))
	} else if err != nil {
		return content, err
	}
	note, aboutFiles := "What later turns changed in the workspace is still there.", notice.Markdown("The files stay as they are.")
	// The files go first: that step may ask or fail, and after a crash it finds nothing left to do.
	if files {
		var consent string
		if content, consent, err = s.takeBack(ctx, run, messages, accepted); err != nil {
			return content, err
		} else if consent != "" {
			action := fmt.Sprintf("%s:%d:%d:%s", rewindVerb, run.Message.ID, messages[len(messages)-1].ID, consent)
			content.Buttons = []store.Button{{Label: "Rewind anyway", Action: action, Style: store.Danger}}
			return content, nil
		}
		note, aboutFiles = "What later turns changed in the workspace was taken back, as far as checkpoints held it.", content.Notice
	}
	ctx = context.WithoutCancel(ctx) // The files are back, so a stop comes too late.
	if err := run.RememberPlanMode(ctx); err != nil {
		return content, err
	}
	if takesBackApproval(messages) {
		if err := s.enterPlanMode(ctx, run); err != nil {
			return content, err
		}
		aboutFiles = notice.New("%s\n📋 That takes back a plan's approval, so plan mode is on again.", aboutFiles)
	}
	if err := s.switchTo(ctx, run, previousID, "A person has rewound this conversation to here. "+note); err != nil {
		return content, err
	}
	content.Notice = notice.New("%s\n%s", rewound(run, messages[0]), aboutFiles)
	return content, nil
}

// takesBackApproval reports whether messages hold the approval of a plan that was made before them.
func takesBackApproval(messages []store.Message) bool {
	at := slices.IndexFunc(messages, func(message store.Message) bool { return message.Mode != "" })
	return at >= 0 && messages[at].Mode == store.Approved
}

func rewound(run *orchestrator.Run, to store.Message) notice.Notice {
	return notice.New("⏪ %s rewound this conversation to before %s. %s brings back what followed.",
		notice.Text(run.Message.Author.Name), notice.Code(notice.Shorten(Title(to), 100)), notice.Command("resume"))
}

// rewoundAlready tells a rewind that a crash cut off at its very end from one whose session has changed while it waited.
func (s *Service) rewoundAlready(ctx context.Context, run *orchestrator.Run, messageID int64) (store.Content, error) {
	session, sessionErr := s.store.Session(ctx, run.Agent.ID, run.Message.Conversation)
	previousID, beforeErr := s.store.MessageBefore(ctx, messageID)
	to, _, err := s.store.MessageWithAgent(ctx, messageID)
	if err = errors.Join(sessionErr, beforeErr, err); err != nil && !errors.Is(err, store.ErrNotFound) {
		return store.Content{}, err
	}
	if err != nil || run.Message.Attempts < 2 || session.LastMessageID != previousID {
		return store.Content{}, orchestrator.Problem("Nothing was rewound: that message left this conversation's session while the rewind waited.")
	}
	return store.Content{Notice: rewound(run, to)}, nil
}

// rewindClicked asks for a rewind again, with the consent that it lacked. Its argument is the rewind's
// message, the session's last message at the time, and that consent.
func (s *Service) rewindClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	fields := strings.Split(click.Argument, ":")
	asked, agent, err := s.store.MessageWithAgent(ctx, number(fields[0]))
	if errors.Is(err, store.ErrNotFound) || err == nil && (len(fields) != 3 || asked.Kind != store.Rewind) {
		return notice.Notice{}, orchestrator.ErrStale
	} else if err != nil {
		return notice.Notice{}, err
	}
	if err := s.orch.CheckAgent(click.By, agent); err != nil {
		return notice.Notice{}, err
	}
	action := rewindVerb + ":" + click.Argument
	session, err := s.store.Session(ctx, agent.ID, asked.Conversation)
	if err != nil {
		return notice.Notice{}, err
	}
	if _, err := s.store.MessageFrom(ctx, action); err == nil || session.LastMessageID != number(fields[1]) {
		return notice.Notice{}, orchestrator.ErrStale
	}
	id, _, _ := strings.Cut(asked.Target, withFiles)
	return notice.Notice{}, s.orch.Submit(ctx, orchestrator.Message{
		SourceID: action, Origin: store.FromCommand, Kind: store.Rewind, Target: id + withFiles + fields[2], Text: asked.Text,
		Agent: agent.Name, ChannelID: asked.ChannelID, ChannelName: asked.ChannelName, Conversation: asked.Conversation, From: click.By,
	})
}
