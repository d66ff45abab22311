package web

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

const defaultPageSize, maxPageSize = 20, 100

func (s *Server) listMessages(r request, page store.Page) ([]store.Excerpt, error) {
	ctx, query := r.Context(), r.URL.Query()
	if query.Has("agent") != query.Has("conversation") {
		return nil, apiError(http.StatusBadRequest, "Give both `agent` and `conversation`, or neither.")
	}
	if !query.Has("agent") {
		return s.opts.Store.AllMessages(ctx, page)
	}
	agent, err := s.core.AgentNamed(ctx, query.Get("agent"))
	if err != nil {
		return nil, err
	}
	return s.opts.Store.MessagesIn(ctx, agent.ID, query.Get("conversation"), page)
}

func (s *Server) listFinished(r request, page store.Page) ([]store.Excerpt, error) {
	return s.opts.Store.FinishedMessages(r.Context(), page)
}

func (s *Server) listConversations(r request, page store.Page) ([]store.Excerpt, error) {
	agent, err := s.core.AgentNamed(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	return s.opts.Store.Conversations(r.Context(), agent.ID, page)
}

// paged makes an endpoint that answers with the page of a list that the query asks for.
func (s *Server) paged(list func(request, store.Page) ([]store.Excerpt, error)) endpoint[api.Page[api.Entry]] {
	return func(r request) (page api.Page[api.Entry], err error) {
		before, badBefore := numberInQuery(r, "before", 0, math.MaxInt64)
		limit, badLimit := numberInQuery(r, "limit", defaultPageSize, maxPageSize)
		if err := cmp.Or(badBefore, badLimit); err != nil {
			return page, err
		}
		excerpts, err := list(r, store.Page{Before: before, Size: int(limit) + 1})
		if err != nil {
			return page, err
		}
		entries, err := s.entriesOf(r.Context(), excerpts[:min(len(excerpts), int(limit))])
		return api.Page[api.Entry]{Items: entries, More: len(excerpts) > int(limit)}, err
	}
}

func (s *Server) entriesOf(ctx context.Context, excerpts []store.Excerpt) ([]api.Entry, error) {
	ids := make([]int64, len(excerpts))
	for i, excerpt := range excerpts {
		ids[i] = excerpt.ID
	}
	runs, err := s.opts.Store.RunsOf(ctx, ids)
	if err != nil {
		return nil, err
	}
	entries := make([]api.Entry, len(excerpts))
	for i, excerpt := range excerpts {
		// The extra character tells a turn that just fits from a longer one.
		said, err := s.said(ctx, excerpt.Message, utf8.UTFMax*(store.ExcerptLength+1))
		if err != nil {
			return nil, err
		}
		start := firstCharacters(said, store.ExcerptLength)
		isCut := len(start) < len(said)
		if isCut { // A list has more use for the conclusion than for the start.
			start = cmp.Or(excerpt.Answer, start)
		}
		if entries[i], err = s.entryOf(ctx, excerpt.Message, excerpt.AgentName, runs[excerpt.ID], start); err != nil {
			return nil, err
		}
		entries[i].Cut = excerpt.Cut || isCut
	}
	return entries, nil
}

func firstCharacters(text string, count int) string {
	for at := range text {
		if count--; count < 0 {
			return text[:at]
		}
	}
	return text
}

func (s *Server) entryOf(ctx context.Context, stored store.Message, agent string, runs []store.Run, said string) (api.Entry, error) {
	message, err := s.messageOf(ctx, stored, agent, runs)
	entry := api.Entry{Message: message, Conversation: stored.Conversation, ChannelName: stored.ChannelName, Kind: string(stored.Kind)}
	entry.TextTokens, entry.SaidTokens = s.textTokens(ctx, message.Text), s.markdownTokens(ctx, said)
	if message.Cause != "" {
		entry.CauseTokens = s.noticeTokens(ctx, stored.Reason.Or(notice.Text(message.Cause)))
	}
	if entry.Said = said; stored.State == store.Running {
		entry.Doing, entry.Draft = s.core.TurnOf(stored).Doing(), said
	}
	return entry, err
}
