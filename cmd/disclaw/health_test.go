package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/web/api"
)

func TestAnOutageFailsHealthButNotAlive(t *testing.T) {
	home := install(t)
	bot := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, `{"error": "DisClaw cannot reach Discord."}`)
	}))
	defer bot.Close()
	_, err := api.Token(home)
	require.NoError(t, err)
	withdraw, err := api.Announce(home, bot.Listener.Addr().String())
	require.NoError(t, err)
	defer withdraw()

	assert.Equal(t, 1, run(t, "health").code)
	assert.Equal(t, outcome{0, "Running. DisClaw cannot reach Discord.\n", ""}, run(t, "health", "--alive"))
	bot.Close()
	assert.Equal(t, 1, run(t, "health", "--alive").code)
}
