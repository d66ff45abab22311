package web

import "net/http"

// A route needs the token unless it is open.
type route struct {
	pattern string
	handler http.Handler
	open    bool
}

// routes lists all that is served. docs/api.md describes each.
func (s *Server) routes() []route {
	return []route{
		{pattern: "GET /healthz", handler: http.HandlerFunc(s.health), open: true},
		{pattern: "GET /metrics", handler: s.opts.Metrics},
		{pattern: "POST /api/v1/logins", handler: answer(s, s.newLogin)},
		{pattern: "POST /api/v1/sessions", handler: answer(s, s.newSession), open: true},
		{pattern: "GET /api/v1/agents", handler: answer(s, s.listAgents)},
	}
}
