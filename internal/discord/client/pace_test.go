package client

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// globalLimit takes 50 requests in each second.
type globalLimit struct {
	mu      sync.Mutex
	taken   map[int64]int
	refused int
}

func (l *globalLimit) RoundTrip(r *http.Request) (*http.Response, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w, second := httptest.NewRecorder(), time.Now().Unix()
	if l.taken[second]++; l.taken[second] > 50 {
		l.refused++
		answer(http.StatusTooManyRequests, `{"retry_after":1,"global":true}`)(w, r)
	}
	return w.Result(), nil
}

func TestAfterAGlobalLimitWaitingRequestsAreNotRefusedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const channels = 1000
		limit, client := &globalLimit{taken: map[int64]int{}}, New("token", "memory://discord/api", nil)
		client.transport.RegisterProtocol("memory", limit)
		inEveryChannel := func() {
			var calls sync.WaitGroup
			for i := range channels {
				calls.Go(func() { assert.NoError(t, client.Typing(t.Context(), fmt.Sprint(i))) })
			}
			calls.Wait()
		}
		inEveryChannel()
		refused := limit.refused
		assert.Positive(t, refused)
		assert.Less(t, refused, channels, "no request is refused twice")
		inEveryChannel()
		assert.Equal(t, refused, limit.refused)
	})
}
