package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// maxUnfinished replaces the limit on messages a minute, which would only make scripts fail.
	maxUnfinished = 100
	maxKeyLength  = 200
	// maxQuoteLength and maxQuoteLines keep the message's quote in the channel to one short post.
	maxQuoteLength, maxQuoteLines = 1000, 12
)

func (s *Server) newMessage(r request, message api.NewMessage) (api.Message, error) {
	ctx := r.Context()
	agent, err := s.agentInPath(r)
	if err != nil {
		return api.Message{}, err
	}
	sourceID := fmt.Sprintf("api:%d:%s", agent.ID, cmp.Or(message.Key, rand.Text()))
	stored, err := s.opts.Store.MessageFrom(ctx, sourceID)
	if errors.Is(err, store.ErrNotFound) {
		if err = s.submit(ctx, agent, sourceID, message); err == nil {
			stored, err = s.opts.Store.MessageFrom(ctx, sourceID)
		}
	}
	if err != nil {
		return api.Message{}, err
	}
	if stored.Text != "" && stored.Text != message.Text { // a message that never ran has lost its text
		return api.Message{}, apiError(http.StatusConflict, "That `key` was used for another text. Give each message its own.")
	}
	return s.describeMessage(ctx, agentMessage{stored, agent})
}

func readNewMessage(r request) (api.NewMessage, error) {
	message, err := readJSON[api.NewMessage](r)
	return message, cmp.Or(err, checkMessage(message))
}

func checkMessage(message api.NewMessage) error {
	switch length := utf8.RuneCountInString(message.Text); {
	case strings.TrimSpace(message.Text) == "":
		return orchestrator.Problem("The message is empty.")
	case length > api.MaxTextLength:
		return apiError(http.StatusRequestEntityTooLarge,
			"The message has %d characters, and the most is %d. Put the text in the agent's workspace, and name the file.", length, api.MaxTextLength)
	case strings.ContainsRune(message.Text, 0):
		return orchestrator.Problem("The message has NUL bytes, as a binary file or UTF-16 does. Send text in UTF-8.")
	case len(message.Key) > maxKeyLength || strings.ContainsFunc(message.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return notice.New("`key` must be one word of at most %d ASCII characters.", maxKeyLength)
	}
	return nil
}

func (s *Server) submit(ctx context.Context, agent store.Agent, sourceID string, message api.NewMessage) error {
	s.submitting.Lock()
	defer s.submitting.Unlock()
	if unfinished, err := s.opts.Store.Unfinished(ctx, agent.ID); err != nil {
		return err
	} else if len(unfinished) >= maxUnfinished {
		return apiError(http.StatusTooManyRequests,
			"%s has %d messages to answer, which is the limit. Wait for some, or cancel them.", agent.Name, len(unfinished))
	}
	return s.core.Submit(ctx, orchestrator.Message{
		SourceID: sourceID, Origin: store.FromAPI, From: personOf(ctx), Agent: agent.Name,
		ChannelID: agent.ChannelID, ChannelName: agent.Name, Heading: heading(personOf(ctx), message), Text: message.Text, FreshSession: message.NewSession,
	})
}

// heading quotes the message, so that none of it passes for DisClaw's words.
func heading(from orchestrator.Person, message api.NewMessage) notice.Notice {
	var details string
	if message.NewSession {
		details += ", in a new session"
	}
	text := strings.TrimSpace(message.Text)
	lines := strings.Split(notice.Clip(text, maxQuoteLength), "\n")
	lines = lines[:min(len(lines), maxQuoteLines)]
	if strings.Join(lines, "\n") != text {
		details += fmt.Sprintf(", the start of %d characters", utf8.RuneCountInString(text))
	}
	quote := notice.New("💻 From %s%s:", boldName(from), notice.Markdown(details))
	for _, line := range lines {
		quote = notice.New("%s\n> %s", quote, notice.Text(line))
	}
	return quote
}
