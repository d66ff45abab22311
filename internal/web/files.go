package web

import (
	"encoding/base64"
	"errors"
	"io/fs"
	"net/http"
	"path"

	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const defaultFolderPage, maxFolderPage = 200, 1000

func (s *Server) listFolder(r request, agent store.Agent) (page api.Folder, err error) {
	limit, err := numberInQuery(r, "limit", defaultFolderPage, maxFolderPage)
	if err != nil {
		return page, err
	}
	after, err := base64.RawURLEncoding.DecodeString(r.URL.Query().Get("after"))
	if err != nil {
		return page, apiError(http.StatusBadRequest, "`after` must be the `next` of the page before.")
	}
	folder, err := s.opts.Files.Folder(r.Context(), r.person(), agent, r.URL.Query().Get("path"), string(after), int(limit))
	page.Items, page.More, page.Count = []api.FolderEntry{}, folder.More, folder.Count
	for _, entry := range folder.Entries {
		item := api.FolderEntry{Name: entry.Name, Kind: kindOfEntry(entry.Mode)}
		if entry.Mode.IsRegular() {
			item.Size = entry.Size
		}
		if modified := entry.Modified.UTC(); modified.Year() >= 0 && modified.Year() <= 9999 { // an agent can set one that JSON cannot hold
			item.Modified = modified
		}
		if entry.Refusal != nil {
			item.Refused = "It cannot be opened, because " + s.plain(orchestrator.Explain(entry.Refusal))
		}
		if page.Items = append(page.Items, item); folder.More {
			page.Next = base64.RawURLEncoding.EncodeToString([]byte(entry.Position))
		}
	}
	return page, s.missingAs404(err)
}

func kindOfEntry(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "folder"
	case mode.IsRegular():
		return "file"
	case mode&fs.ModeSymlink != 0:
		return "link"
	}
	return "special"
}

// fileInQuery reads the file that `path` names in the workspace of a route's {name}.
func (s *Server) fileInQuery(r request) (store.File, error) {
	agent, err := s.agentInPath(r)
	if err != nil {
		return store.File{}, err
	}
	name := r.URL.Query().Get("path")
	if name == "" {
		return store.File{}, apiError(http.StatusBadRequest, "Give the file's `path`, from the workspace's top.")
	}
	file, err := s.opts.Files.FetchExact(r.person(), agent, name)
	file.Name = path.Base(path.Clean(name))
	return file, s.missingAs404(err)
}

func (s *Server) missingAs404(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, workspace.ErrNotFolder) {
		return apiError(http.StatusNotFound, "%s", s.errorOf(err).Message)
	}
	return err
}
