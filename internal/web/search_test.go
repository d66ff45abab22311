package web

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestASearchFindsBothSidesByAgentAndInPages(t *testing.T) {
	answer := func(context.Context, string, orchestrator.Host) string {
		return strings.Repeat("前置き", 500) + "。The <b>Login</b>\n\nworks " + strings.Repeat("é", 500)
	}
	withFixture(t, answer, func(t *testing.T, f fixture) {
		for _, agent := range []string{"one", "two", "one"} {
			f.say(agent, agent, "Mend the login")
		}
		first := read[api.Hits](f, "/search?q=login&limit=2")
		require.True(t, first.More)
		require.Zero(t, first.Unindexed)
		require.Equal(t, []string{"one", "two"}, []string{first.Items[0].Agent, first.Items[1].Agent})
		require.Equal(t, []api.Span{{Text: "Mend the "}, {Text: "login", Match: true}}, first.Items[0].Asked)
		require.Equal(t, []api.Span{
			{Text: "…"}, {Text: "<b>"}, {Text: "Login", Match: true}, {Text: "</b> works " + strings.Repeat("é", 111)}, {Text: "…"},
		}, first.Items[0].Said)
		rest := read[api.Hits](f, "/search?q=login&limit=2&before=%d", first.Items[1].ID)
		require.Len(t, rest.Items, 1)
		require.False(t, rest.More)

		ofTwo := read[api.Hits](f, "/search?q=works&agent=two").Items
		require.Len(t, ofTwo, 1)
		require.Empty(t, ofTwo[0].Asked)
		require.Empty(t, read[api.Hits](f, "/search?q=%%22(*").Items)
		require.Equal(t, http.StatusNotFound, f.request(http.MethodGet, "/api/v1/search?q=a&agent=gone", testToken, "").Code)
		require.Equal(t, http.StatusBadRequest, f.request(http.MethodGet, "/api/v1/search?q="+strings.Repeat("a", 201), testToken, "").Code)
	})
}
