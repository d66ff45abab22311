package harness

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
)

func lfsID(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// LFSPointer is what git holds in place of an LFS file.
func LFSPointer(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", lfsID(content), len(content))
}

// StoreLFS keeps an LFS file, and returns its pointer.
func (h *GitHost) StoreLFS(content string) string {
	h.large.Store(lfsID(content), content)
	return LFSPointer(content)
}

// HasLFS reports whether the host has an LFS file.
func (h *GitHost) HasLFS(content string) bool {
	stored, _ := h.large.Load(lfsID(content))
	return stored == content
}

// serveLFS repeats the client's credential in each action, as some hosts do.
func (h *GitHost) serveLFS(w http.ResponseWriter, r *http.Request) {
	switch id := path.Base(r.URL.Path); r.Method {
	case http.MethodGet:
		content, _ := h.large.Load(id)
		fmt.Fprint(w, content)
	case http.MethodPut:
		content, _ := io.ReadAll(r.Body)
		h.large.Store(id, string(content))
	default:
		h.serveBatch(w, r)
	}
}

func (h *GitHost) serveBatch(w http.ResponseWriter, r *http.Request) {
	type action struct {
		Address string            `json:"href"`
		Header  map[string]string `json:"header"`
	}
	var batch struct {
		Operation string `json:"operation,omitempty"`
		Objects   []*struct {
			ID      string            `json:"oid"`
			Size    int64             `json:"size"`
			Actions map[string]action `json:"actions,omitempty"`
			Error   json.RawMessage   `json:"error,omitempty"`
		} `json:"objects"`
	}
	const lfsType = "application/vnd.git-lfs+json"
	if json.NewDecoder(r.Body).Decode(&batch) != nil || r.Header.Get("Accept") != lfsType || r.Header.Get("Content-Type") != lfsType {
		http.Error(w, "not a batch", http.StatusNotAcceptable)
		return
	}
	for _, object := range batch.Objects {
		if _, has := h.large.Load(object.ID); has == (batch.Operation == "download") {
			object.Actions = map[string]action{batch.Operation: {
				h.URL + path.Join(path.Dir(r.URL.Path), object.ID), map[string]string{"Authorization": r.Header.Get("Authorization")},
			}}
		} else if !has {
			object.Error = json.RawMessage(`{"code": 404, "message": "no such object"}`)
		}
	}
	w.Header().Set("Content-Type", lfsType)
	_ = json.NewEncoder(w).Encode(batch) // It fails only when the client has gone.
}
