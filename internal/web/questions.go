package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// maxReplyLength is the limit of Discord's own form.
const maxReplyLength = 4000

func (s *Server) listQuestions(r request) (api.Questions, error) {
	open, err := s.opts.Store.Questions(r.Context())
	list := api.Questions{Questions: []api.Question{}}
	for _, stored := range open {
		_, agent, err := s.opts.Store.MessageWithAgent(r.Context(), stored.MessageID)
		if errors.Is(err, store.ErrNotFound) { // its agent is being deleted
			continue
		} else if err != nil {
			return list, err
		}
		list.Questions = append(list.Questions, s.questionOf(r.Context(), stored, agent.Name))
	}
	return list, err
}

func (s *Server) questionOf(ctx context.Context, stored store.Question, agent string) api.Question {
	content := stored.Content
	return api.Question{
		ID: stored.ID, Message: stored.MessageID, Agent: agent, Text: s.markdown(content.Notice), Shortened: len(content.Files) > 0,
		Hint: content.Footer, Buttons: append([]store.Button{}, content.Buttons...), Menu: (*api.Menu)(content.Menu), Expires: stored.ExpiresAt,
		Tokens: s.noticeTokens(ctx, content.Notice),
	}
}

// questionInPath returns the content of the question that a route's {id} names.
func (s *Server) questionInPath(r request) (store.Content, error) {
	id, err := idInPath(r)
	if err != nil {
		return store.Content{}, err
	}
	open, err := s.opts.Store.Questions(r.Context())
	if err != nil {
		return store.Content{}, err
	}
	at := slices.IndexFunc(open, func(q store.Question) bool { return q.ID == id })
	if at < 0 {
		return store.Content{}, apiError(http.StatusConflict, "That question is no longer open.")
	}
	return open[at].Content, nil
}

func (s *Server) showFullText(_ request, content store.Content) (api.FullText, error) {
	if len(content.Files) > 0 {
		return api.FullText{Text: string(content.Files[0].Data)}, nil
	}
	return api.FullText{Text: s.markdown(content.Notice)}, nil
}

func (s *Server) replyToQuestion(r request, reply api.Reply) (none struct{}, err error) {
	content, err := s.questionInPath(r)
	if err != nil {
		return none, err
	}
	click, err := clickOf(reply, content)
	if err == nil {
		click.By = r.person()
		_, err = s.core.PressWith(r.Context(), reply.Action, click)
	}
	return none, err
}

// clickOf accepts only the question's own actions, since Press would act on any other button too.
func clickOf(reply api.Reply, question store.Content) (click orchestrator.Click, err error) {
	at := slices.IndexFunc(question.Buttons, func(b store.Button) bool { return b.Action == reply.Action })
	switch {
	case question.Menu != nil && reply.Action == question.Menu.Action:
		for _, position := range slices.Compact(slices.Sorted(slices.Values(reply.Picked))) {
			click.Input = append(click.Input, strconv.Itoa(position))
		}
		click.Words = reply.Text
	case at < 0:
		return click, apiError(http.StatusBadRequest, "That is none of this question's actions. Send that of one of its buttons, or of its menu.")
	case len(reply.Picked) > 0:
		return click, apiError(http.StatusBadRequest, "`picked` goes with the menu's action, which takes `text` too.")
	case question.Buttons[at].AsksFor != "":
		click.Input = []string{reply.Text}
	default:
		click.Words = reply.Text
	}
	return click, checkReply(reply.Text)
}
