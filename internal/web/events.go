package web

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
)

const (
	maxStreams        = 32
	eventPollInterval = 400 * time.Millisecond
	// heartbeat is the longest time between events. It covers what time alone changes, and shows
	// both ends that the stream is alive.
	heartbeat = 15 * time.Second
)

// A fingerprint changes whenever the answer of a route may have. Polling it spares every writer a hook.
type fingerprint struct {
	revision, heartbeat int64
	stuck               []orchestrator.Stuck
	discord             bool
	turns               map[int64]string // what each run does
}

func (s *Server) fingerprint(ctx context.Context) (fingerprint, error) {
	// A cancelled query may cost the store its connection, which holds the revision.
	revision, err := s.opts.Store.Revision(context.WithoutCancel(ctx))
	turns := map[int64]string{}
	for id, turn := range s.core.Turns() {
		turns[id] = turn.Doing()
	}
	return fingerprint{revision, time.Now().Truncate(heartbeat).Unix(), s.core.AllStuck(), s.opts.DiscordConnected(), turns}, err
}

// streamEvents sends an event at once, and another whenever something has changed.
func (s *Server) streamEvents(w http.ResponseWriter, r *http.Request) {
	defer s.streams.Add(-1)
	if s.streams.Add(1) > maxStreams {
		writeError(w, apiError(http.StatusTooManyRequests, "%d streams of events are open. Close a dashboard.", maxStreams))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold the events back
	connection := http.NewResponseController(w)
	var sent fingerprint
	for open := true; open; open = s.sleep(r.Context(), eventPollInterval) {
		now, err := s.fingerprint(r.Context())
		if err != nil {
			s.opts.Log.Warn("cannot look for changes", "error", err)
			return
		}
		if !reflect.DeepEqual(now, sent) {
			_ = connection.SetWriteDeadline(time.Now().Add(2 * heartbeat)) // not every writer has a connection
			if _, err := io.WriteString(w, "data: changed\n\n"); err != nil || connection.Flush() != nil {
				return
			}
			sent = now
		}
	}
}
