package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

type offlineChat struct{ agents.Chat }

func (offlineChat) Ready() bool { return false }

// newIdleServer returns a server that needs no token, and queues messages without running them.
func newIdleServer(t *testing.T) (handler http.Handler, workspaces string) {
	server, workspaces := plugServer(t, simcore.Store(t), nil, budget.Options{MessagesPerMinute: 1})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Host = "localhost"
		r.Header.Set("Authorization", "Bearer "+testToken)
		server.ServeHTTP(w, r)
	}), workspaces
}

func statusOf(_ api.Message, err error) int {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Status
	}
	return 0
}

func TestAMessageIsTakenOncePerKeyAndWithinLimits(t *testing.T) {
	handler, _ := newIdleServer(t)
	client, ctx := api.InProcess(handler), t.Context()
	_, err := client.NewAgent(ctx, api.NewAgent{Name: "scout"}, nil)
	require.NoError(t, err)
	for request, status := range map[api.NewMessage]int{
		{Text: " \n"}: 400, {Text: "a\x00b"}: 400, {Text: "a", Key: "two words"}: 400, {Text: strings.Repeat("<", api.MaxTextLength+1)}: 413,
	} {
		assert.Equal(t, status, statusOf(client.Ask(ctx, "scout", request)), "%.20v", request)
	}
	assert.Equal(t, 404, statusOf(client.Ask(ctx, "nobody", api.NewMessage{Text: "a"})))

	var last api.Message
	for i := range maxUnfinished {
		last, err = client.Ask(ctx, "scout", api.NewMessage{Text: "a", Key: fmt.Sprint(i)})
		require.NoError(t, err)
	}
	require.Equal(t, store.Queued, last.State)
	require.Contains(t, last.WaitingFor, "behind 99 earlier messages")
	again, err := client.Ask(ctx, "scout", api.NewMessage{Text: "a", Key: "99"})
	require.NoError(t, err)
	require.Equal(t, last, again)
	assert.Equal(t, 409, statusOf(client.Ask(ctx, "scout", api.NewMessage{Text: "b", Key: "99"})))
	assert.Equal(t, 429, statusOf(client.Ask(ctx, "scout", api.NewMessage{Text: "a"})))
	assert.Equal(t, 400, statusOf(client.Message(ctx, last.ID, maxWaitSeconds+1)))

	cancelled, err := client.Cancel(ctx, last.ID)
	require.NoError(t, err)
	require.Equal(t, "It was cancelled before it ran.", cancelled.Cause)
	assert.Equal(t, 409, statusOf(client.Cancel(ctx, last.ID)))
	_, err = client.Ask(ctx, "scout", api.NewMessage{Text: strings.Repeat("<", api.MaxTextLength)})
	require.NoError(t, err)
}

func TestAProjectThatBreaksOffOrIsMisplacedMakesNoAgent(t *testing.T) {
	handler, workspaces := newIdleServer(t)
	_, err := api.InProcess(handler).NewAgent(t.Context(), api.NewAgent{Name: "shop", Project: &api.Project{}}, func(archive io.Writer) error {
		_, err := archive.Write(make([]byte, 100<<10)) // which begins like a whole, empty archive
		return errors.Join(err, errors.New("a file could not be read"))
	})
	require.EqualError(t, err, "a file could not be read")

	const agentPart = "--b\r\nContent-Disposition: form-data; name=agent\r\n\r\n"
	for body, contentType := range map[string]string{
		`{"name": "shop", "project": {"name": "/etc"}}`: "application/json",
		agentPart + "{}\r\n--b--\r\n":                   "multipart/form-data; boundary=b",
		agentPart + "{\r\n--b--\r\n":                    "multipart/form-data; boundary=b",
		"nonsense":                                      "multipart/form-data",
	} {
		request, response := httptest.NewRequest("POST", "/api/v1/agents", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", contentType)
		handler.ServeHTTP(response, request)
		assert.Equal(t, 400, response.Code, body)
		assert.Contains(t, response.Body.String(), "A project comes as multipart/form-data", body)
	}
	left, err := os.ReadDir(workspaces)
	require.NoError(t, err)
	require.Empty(t, left)
	_, err = api.InProcess(handler).NewAgent(t.Context(), api.NewAgent{Name: "shop"}, nil)
	require.NoError(t, err, "the name is free")
}
