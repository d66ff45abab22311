package gateway

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestATimerStandsStillWhileAnyQuestionIsOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(Policy{})
		g.Open(Run{Ask: func(context.Context, Action) (bool, string) {
			time.Sleep(9 * time.Minute)
			return true, ""
		}})
		defer g.Close()
		wait := func(duration string) (status int, took time.Duration) {
			began, response := time.Now(), httptest.NewRecorder()
			g.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, TimerPath+"?for="+duration, nil))
			return response.Code, time.Since(began)
		}
		for _, at := range []time.Duration{time.Second, time.Minute + time.Second} {
			time.AfterFunc(at, func() { g.run.Ask(t.Context(), Action{}) })
		}
		status, took := wait("3s")
		require.Equal(t, http.StatusOK, status)
		require.Equal(t, 10*time.Minute+3*time.Second, took)
		_, took = wait("3s")
		require.Equal(t, 3*time.Second, took, "an earlier wait adds nothing")
		status, _ = wait("soon")
		require.Equal(t, http.StatusBadRequest, status)
	})
}
