package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/internal/web/tokens"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// jsonHandler makes a handler that sends an endpoint's result, or its error, as JSON.
func jsonHandler[Out any](s *Server, answer endpoint[Out]) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The client's time to read begins in writeJSON, however long the work takes.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
		out, err := answer(request{r.WithContext(tokens.WithBudget(r.Context())), w})
		if err == nil {
			writeJSON(w, http.StatusOK, out)
			return
		}
		s.writeFailure(w, r, err)
	})
}

// writeFailure sends an error, and logs one that is not the client's.
func (s *Server) writeFailure(w http.ResponseWriter, r *http.Request, err error) {
	refusal := s.errorOf(err)
	if refusal.Status == http.StatusInternalServerError && r.Context().Err() == nil {
		s.opts.Log.Error("a request failed", "route", r.Pattern, "error", err)
	}
	writeError(w, refusal)
}

func apiError(status int, format string, args ...any) *api.Error {
	return &api.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// errorOf gives an error its status, and reveals no more of it than a post in the chat would.
func (s *Server) errorOf(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	refusal := &api.Error{Status: http.StatusBadRequest, Message: s.plain(orchestrator.Explain(err))}
	switch {
	case !orchestrator.IsProblem(err):
		refusal.Status = http.StatusInternalServerError
	case errors.Is(err, store.ErrNotFound):
		refusal.Status = http.StatusNotFound
	case errors.Is(err, store.ErrExists), errors.Is(err, orchestrator.ErrStale):
		refusal.Status = http.StatusConflict
	}
	return refusal
}

// plain words a notice for the API's fields of plain text.
func (s *Server) plain(n notice.Notice) string {
	return s.withChannelNames(n).Plain(cmp.Or(s.opts.Location, time.UTC))
}

// markdown words a notice for the API's fields of Markdown.
func (s *Server) markdown(n notice.Notice) string {
	return n.Formatted(cmp.Or(s.opts.Location, time.UTC))
}

func writeError(w http.ResponseWriter, refusal *api.Error) { writeJSON(w, refusal.Status, refusal) }

func writeJSON(w http.ResponseWriter, status int, body any) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(ioTimeout)) // not every writer has a connection
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // only a client that has left can fail it
}
