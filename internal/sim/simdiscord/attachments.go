package simdiscord

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const attachmentLifetime = 24 * time.Hour

// File is an attachment.
type File struct {
	Name        string
	ContentType string // may be empty
	Data        []byte
	AltText     string

	id      string
	seconds float64 // of a voice message
}

func (s *Server) storeFiles(m *message) {
	for i := range m.Files {
		if f := &m.Files[i]; f.id == "" {
			f.id = s.newID()
			s.files[f.id] = *f
		}
	}
}

func signature(id, expiry, issued string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(id+expiry+issued)))
}

func (s *Server) attachmentJSON(f File) json.RawMessage {
	issued, expiry := fmt.Sprintf("%x", s.now().Unix()), fmt.Sprintf("%x", s.now().Add(attachmentLifetime).Unix())
	link := fmt.Sprintf("http%s/attachments/%s/%s?ex=%s&is=%s&hm=%s",
		s.origin, f.id, url.PathEscape("_"+f.Name), expiry, issued, signature(f.id, expiry, issued))
	var waveform []byte
	if f.seconds > 0 {
		waveform = []byte{0, 128, 255, 128}
	}
	return marshal(struct {
		ID          string  `json:"id"`
		Filename    string  `json:"filename"`
		Size        int     `json:"size"`
		URL         string  `json:"url"`
		ProxyURL    string  `json:"proxy_url"`
		ContentType string  `json:"content_type,omitempty"`
		Seconds     float64 `json:"duration_secs,omitempty"`
		Waveform    []byte  `json:"waveform,omitempty"`
		AltText     string  `json:"description,omitempty"`
	}{f.id, f.Name, len(f.Data), link, link, f.ContentType, f.seconds, waveform, f.AltText})
}

func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request) {
	reply := s.underFault(w.Header(), &call{Request: r}, func() answer {
		s.mu.Lock()
		defer s.unlockChanged()
		if r.Header.Get("Authorization") != "" {
			s.violate("GET %s: a token was sent to the file host", r.URL.Path)
		}
		query := r.URL.Query()
		f, ok := s.files[r.PathValue("id")]
		expiry, err := strconv.ParseInt(query.Get("ex"), 16, 64)
		if !ok || err != nil || s.now().Unix() > expiry || query.Get("hm") != signature(f.id, query.Get("ex"), query.Get("is")) {
			return answer{http.StatusNotFound, []byte("This content is no longer available.")}
		}
		w.Header().Set("Content-Type", cmp.Or(f.ContentType, "application/octet-stream"))
		return answer{http.StatusOK, f.Data}
	})
	w.WriteHeader(reply.status)
	_, _ = w.Write(reply.body)
}
