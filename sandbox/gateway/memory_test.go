package gateway_test

import (
	"context"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/sandbox/gateway"
)

func TestARequestIsNotKeptWhileItsResponseStreams(t *testing.T) {
	r := newClosedFixture(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	sent := make(chan weak.Pointer[byte], 1)
	r.Open(gateway.Run{
		Alive: func() {}, Meter: func(gateway.Usage) {}, Failed: func(gateway.Failure) {},
		Reserve: func(context.Context, gateway.Usage) (func(), bool) { return func() {}, true },
		Sending: func(_ context.Context, body []byte) { sent <- weak.Make(&body[0]) },
	})
	request := question(true) + strings.Repeat(" ", 100<<10)
	_, err := r.dial(t, "POST /v1/messages", request, len(request)).Read(make([]byte, 1))
	require.NoError(t, err)

	body := <-sent
	require.Eventually(t, func() bool { runtime.GC(); return body.Value() == nil }, 10*time.Second, 10*time.Millisecond)
}
