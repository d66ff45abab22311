package commands

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
)

type dashboardAt string

func (address dashboardAt) LoginFor(context.Context, orchestrator.Person) (api.Login, error) {
	return api.Login{URL: string(address) + "/#login=CODE", Expires: time.Now()}, nil
}

func TestTheLoginLinkSaysWhereItWorks(t *testing.T) {
	for address, local := range map[string]bool{
		"http://127.0.0.1:7878": true, "http://[::1]:7878": true, "http://localhost:7878": true, "http://disclaw.localhost": true,
		"https://machine.tailnet.ts.net": false, "http://192.168.1.5:7878": false, "https://notlocalhost": false,
	} {
		answer, err := openDashboard.run(t.Context(), call{Handler: &Handler{Features: Features{Dashboard: dashboardAt(address)}}})
		require.NoError(t, err)
		words := render.Words(answer.Notice)
		assert.Contains(t, words, "<"+address+"/#login=CODE>\n")
		assert.Equal(t, local, strings.Contains(words, "`public_url`"), address)
	}
	_, err := openDashboard.run(t.Context(), call{Handler: &Handler{}})
	assert.ErrorContains(t, err, "`listen: off`")
}
