package preview

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

//go:embed pages/*.html pages/*.js
var pageFiles embed.FS

var pageTemplate = template.Must(template.ParseFS(pageFiles, "pages/page.html"))

const ownPolicy = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// A page is one of DisClaw's own.
type page struct {
	Text, Output string
	// Key is the link's, on the page that switches.
	Key string
}

// A refusal is an error with the status of its page.
type refusal struct {
	status int
	why    notice.Notice
}

func (r refusal) Error() string { return r.why.Error() }

var (
	errStarting     = refusal{http.StatusServiceUnavailable, notice.New("The preview is starting. This page reloads by itself.")}
	errNotRunning   = refusal{http.StatusServiceUnavailable, notice.New("The preview is not running. Reload its page to start it.")}
	errRolesUnknown = refusal{http.StatusServiceUnavailable, notice.New("Your access cannot be checked just now. Try again in a minute.")}
	errNoAccess     = refusal{http.StatusForbidden, notice.New("You no longer have access to this agent. Ask an admin.")}
	errGone         = refusal{http.StatusGone, notice.New("This preview was stopped. Ask the agent to start it again, and get a new link with %s.", notice.Command("preview"))}
	errNoAnswer     = refusal{http.StatusBadGateway, notice.New("The preview did not answer. Reload this page, or ask the agent to read the preview's output.")}
	errFailed       = refusal{http.StatusBadGateway, notice.New("The preview has failed. Ask the agent to fix it and start it again.")}
)

// A failure is an error with what the preview's command last wrote.
type failure struct {
	refusal
	output string
}

// withOutput explains why a preview could not be reached.
func (s *Server) withOutput(ctx context.Context, id string, cause error) error {
	if _, ok := errors.AsType[refusal](cause); ok {
		return cause
	}
	now, err := s.opts.Previews.ByID(context.WithoutCancel(ctx), id)
	if err != nil {
		return err
	}
	if now.State == preview.Failed {
		return failure{errFailed, s.core.Secrets().Mask(strings.TrimSpace(now.Failure + "\n\n" + now.Output))}
	}
	if orchestrator.IsProblem(cause) {
		return refusal{http.StatusServiceUnavailable, orchestrator.Explain(cause)}
	}
	s.opts.Log.Debug("a preview did not answer", "error", cause)
	return errNoAnswer
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	var shown failure
	switch {
	case errors.As(err, &shown), errors.As(err, &shown.refusal):
	case errors.Is(err, orchestrator.ErrNoAccess):
		shown.refusal = errNoAccess
	case errors.Is(err, store.ErrNotFound):
		shown.refusal = errGone
	default:
		if r.Context().Err() == nil {
			s.opts.Log.Warn("cannot serve a preview", "error", err)
		}
		shown.refusal = refusal{http.StatusInternalServerError, orchestrator.Explain(err)}
	}
	setOwnHeaders(w)
	if shown.Error() == errStarting.Error() {
		w.Header().Set("Refresh", "1")
	}
	writePage(w, shown.status, page{Text: shown.Error(), Output: shown.output})
}

func setOwnHeaders(w http.ResponseWriter) {
	header := w.Header()
	header.Set("Content-Security-Policy", ownPolicy)
	header.Set("Cache-Control", "no-store")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
}

func writePage(w http.ResponseWriter, status int, p page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, p) // only a client that has left can fail it
}
