package web

import (
	"net/http"

	"github.com/disclaw/disclaw/orchestrator"
)

// WhileStopped serves, within a command's own process, the routes that need neither Discord nor
// Docker. It asks for no token, and needs only Store, Manage, Location and Log.
func WhileStopped(core *orchestrator.Orchestrator, opts Options) http.Handler {
	s, mux := &Server{opts: opts, core: core}, http.NewServeMux()
	for _, route := range s.routes() {
		if route.whileStopped {
			mux.Handle(route.pattern, route.handler)
		}
	}
	return mux
}
