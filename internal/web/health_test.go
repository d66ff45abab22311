package web

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestHealthCountsWhatIsStuckAndOnlyTheTokenGetsItsWords(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f fixture) {
		f.opts.PingDocker = func(context.Context) error { return nil }
		requireHealth := func(status int, rest string) {
			t.Helper()
			time.Sleep(healthCacheTTL)
			response := f.request(http.MethodGet, "/healthz", "", "")
			require.Equal(t, status, response.Code)
			require.JSONEq(t, `{"database":true,"discord":true,"docker":true,`+rest+`}`, response.Body.String())
		}
		f.core.SetStuck("limit", orchestrator.Stuck{What: notice.Markdown("Messages"), EndsByItself: true})
		requireHealth(http.StatusOK, `"ok":true,"waiting":1`)

		f.core.SetStuck("disk:one", orchestrator.Stuck{What: notice.Text("one"), Why: notice.Markdown("Free some space."), Agent: "one"})
		requireHealth(http.StatusServiceUnavailable, `"ok":false,"waiting":1,"stuck":1,"error":"Something is stuck and needs a person."`)
		listed := read[api.StuckList](f, "/stuck").Stuck[1]
		require.Equal(t, api.Stuck{Kind: "disk", What: "one", Why: "Free some space.", Agent: "one", Since: listed.Since}, listed)

		f.core.ClearStuck("disk:one")
		f.core.ClearStuck("limit")
		requireHealth(http.StatusOK, `"ok":true`)
	})
}
