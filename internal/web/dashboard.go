package web

import (
	"cmp"
	"embed"
	"net/http"
	"path"
)

//go:embed dashboard/*.html dashboard/*.svg dashboard/styles/*.css dashboard/*.js dashboard/*/*.js dashboard/preact/LICENSE.txt
var dashboardFiles embed.FS

// contentTypes is our own, because the system's table calls a script plain text on some Windows machines.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".txt":  "text/plain; charset=utf-8",
	".svg":  "image/svg+xml",
}

// serveDashboard serves the page's own files, which hold no data.
func serveDashboard(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	data, err := dashboardFiles.ReadFile("dashboard/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(data) // only a client that has left can fail it
}
