package web

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/fulltext"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

const (
	maxQueryLength = 200
	// indexPatience is how long a search indexes new messages before it answers without the rest.
	indexPatience = time.Second
)

func (s *Server) search(r request) (hits api.Hits, err error) {
	before, badBefore := numberInQuery(r, "before", 0, math.MaxInt64)
	limit, badLimit := numberInQuery(r, "limit", defaultPageSize, maxPageSize)
	if err := cmp.Or(badBefore, badLimit); err != nil {
		return hits, err
	}
	typed := r.URL.Query().Get("q")
	if utf8.RuneCountInString(typed) > maxQueryLength {
		return hits, apiError(http.StatusBadRequest, "A search can have %d characters. Use fewer words.", maxQueryLength)
	}
	ctx := context.WithoutCancel(r.Context()) // A cancelled query may cost the store its connection.
	var agent store.Agent
	if name := r.URL.Query().Get("agent"); name != "" {
		if agent, err = s.core.AgentNamed(ctx, name); err != nil {
			return hits, err
		}
	}
	for began := time.Now(); ; {
		if hits.Unindexed, err = s.opts.Store.IndexMessages(ctx); err != nil {
			return hits, err
		} else if hits.Unindexed == 0 || time.Since(began) > indexPatience {
			break
		}
	}
	query := fulltext.Parse(typed)
	excerpts, err := s.opts.Store.Search(ctx, query, agent.ID, store.Page{Before: before, Size: int(limit) + 1})
	hits.Items, hits.More = []api.Hit{}, len(excerpts) > int(limit)
	for _, m := range excerpts[:min(len(excerpts), int(limit))] {
		texts, err := s.opts.Store.TextsOf(ctx, m.ID)
		task, noTask := s.opts.Store.TaskOf(ctx, m.Tree)
		if err := cmp.Or(err, noTask); errors.Is(err, store.ErrNotFound) { // it has just been deleted
			continue
		} else if err != nil {
			return hits, err
		}
		hits.Items = append(hits.Items, api.Hit{
			ID: m.ID, Agent: m.AgentName, Task: task.Name, Conversation: m.Conversation, ChannelName: m.ChannelName, From: m.Author.Name, SentAt: m.SentAt,
			Asked: snippetOf(query, texts.Asked), Said: snippetOf(query, texts.Said),
		})
	}
	return hits, err
}

func snippetOf(query fulltext.Query, text string) (spans []api.Span) {
	for _, span := range query.Snippet(text) {
		spans = append(spans, api.Span(span))
	}
	return spans
}
