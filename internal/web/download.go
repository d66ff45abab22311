package web

import (
	"mime"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/disclaw/disclaw/store"
)

// downloadPiece is how much a client must read within ioTimeout.
const downloadPiece = 64 << 10

// downloadHandler makes a handler that sends a file, whatever it holds, as bytes that a browser saves and never shows or runs.
func (s *Server) downloadHandler(fetch func(request) (store.File, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, err := fetch(request{r, w})
		if err != nil {
			s.writeFailure(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
		w.Header().Set("Content-Security-Policy", "sandbox; "+contentPolicy)
		w.Header().Set("Content-Length", strconv.Itoa(len(file.Data)))
		for piece := range slices.Chunk(file.Data, downloadPiece) {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(ioTimeout)) // not every writer has a connection
			if _, err := w.Write(piece); err != nil {
				return
			}
		}
	})
}
