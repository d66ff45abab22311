package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const maxWaitSeconds, waitPollInterval = 60, 100 * time.Millisecond

// messageOf describes a stored message of an agent, with what its runs used.
func (s *Server) messageOf(ctx context.Context, stored store.Message, agent string, runs []store.Run) (api.Message, error) {
	task, err := s.opts.Store.TaskOf(ctx, stored.Tree)
	if err != nil && !errors.Is(err, store.ErrNotFound) { // as when its agent is deleted meanwhile
		return api.Message{}, err
	}
	message := api.Message{
		ID: stored.ID, Agent: agent, Task: task.Name, From: stored.Author.Name, Origin: cmp.Or(string(stored.Origin), "chat"), Via: stored.Via,
		Text: stored.Text, SentAt: stored.SentAt, State: stored.State, Usage: api.Spend{Runs: len(runs)},
	}
	if stored.State == store.Answered {
		message.Answer = stored.Answer
	} else if stored.State.Finished() {
		when := " before it ran."
		if stored.Began {
			when = " partway."
		}
		message.Cause = cmp.Or(s.plain(stored.Reason), "It was "+string(stored.State)+when)
	}
	for _, run := range runs {
		message.Usage.Tokens += run.Tokens()
		message.Usage.USD += run.CostUSD
	}
	return message, nil
}

// describeMessage is messageOf for a single message, and adds all that was said and why it waits.
func (s *Server) describeMessage(ctx context.Context, stored agentMessage) (api.Message, error) {
	runs, err := s.opts.Store.Runs(ctx, stored.ID)
	if err != nil {
		return api.Message{}, err
	}
	message, err := s.messageOf(ctx, stored.Message, stored.agent.Name, runs)
	if err == nil {
		message.Said, err = s.said(ctx, stored.Message, store.MaxSaid)
	}
	if err == nil && !stored.State.Finished() {
		var why notice.Notice
		why, err = s.core.WaitingFor(ctx, personOf(ctx), stored.agent, stored.Message)
		message.WaitingFor = s.plain(why)
	}
	return message, err
}

// said returns all of a message's words, or at least so many bytes of them.
func (s *Server) said(ctx context.Context, message store.Message, bytes int) (string, error) {
	if turn := s.core.TurnOf(message); turn.Said != "" {
		return turn.Said, nil
	}
	said, err := s.opts.Store.Said(ctx, message.ID, bytes)
	return cmp.Or(said, message.Answer), err // which is all that earlier versions kept
}

func (s *Server) showMessage(r request) (api.Message, error) {
	seconds, err := numberInQuery(r, "wait", 0, maxWaitSeconds)
	if err != nil {
		return api.Message{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(seconds)*time.Second)
	defer cancel()
	for waiting := seconds > 0; ; waiting = s.sleep(ctx, waitPollInterval) {
		stored, err := s.messageInPath(r)
		if err != nil {
			return api.Message{}, err
		}
		if stored.State.Finished() || !waiting {
			return s.describeMessage(r.Context(), stored)
		}
	}
}

func (s *Server) cancelMessage(r request, stored agentMessage) (api.Message, error) {
	ctx := r.Context()
	if stored.State.Finished() {
		return api.Message{}, apiError(http.StatusConflict, "That message is %s already.", stored.State)
	}
	if err := s.core.Cancel(ctx, stored.SourceID, orchestrator.StoppedBy(r.person())); err != nil {
		return api.Message{}, err
	}
	stored, err := s.messageInPath(r)
	if err != nil {
		return api.Message{}, err
	}
	// It never ran and has no post to carry a reaction, so nothing else would tell the channel.
	if stored.State == store.Cancelled && stored.Reason.IsEmpty() && stored.ChatID() == "" && !stored.MayStayQuiet {
		content := store.Content{Notice: notice.New("Not run: %s cancelled a message that was waiting.", boldName(r.person())).WithKind(notice.Stopped)}
		if err := s.core.Announce(ctx, stored.agent.Key(fmt.Sprint("cancelled/", stored.ID)), stored.ChannelID, content); err != nil {
			return api.Message{}, err
		}
	}
	return s.describeMessage(ctx, stored)
}

func (s *Server) stopRun(r request, id int64) (struct{}, error) {
	return struct{}{}, s.core.StopMessage(r.Context(), r.person(), id)
}
