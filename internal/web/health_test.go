package web

import (
	"context"
	"errors"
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
		f.opts.PingRuntime = func(context.Context) error { return nil }
		requireHealth := func(rest string) {
			t.Helper()
			time.Sleep(healthCacheTTL)
			response := f.request(http.MethodGet, "/healthz", "", "")
			require.Equal(t, http.StatusOK, response.Code, "a restart would mend nothing")
			require.JSONEq(t, `{"database":true,"discord":true,"docker":true,`+rest+`}`, response.Body.String())
		}
		f.core.SetStuck("limit", orchestrator.Stuck{What: notice.Markdown("Messages"), EndsByItself: true})
		requireHealth(`"ok":true,"waiting":1`)

		f.core.SetStuck("disk:one", orchestrator.Stuck{What: notice.Text("one"), Why: notice.Markdown("Free some space."), Agent: "one"})
		requireHealth(`"ok":true,"waiting":1,"stuck":1`)
		listed := read[api.StuckList](f, "/stuck").Stuck[0]
		require.Equal(t, api.Stuck{Kind: "disk", What: "one", Why: "Free some space.", Agent: "one", Since: listed.Since}, listed)

		f.core.ClearStuck("disk:one")
		f.core.ClearStuck("limit")
		requireHealth(`"ok":true`)
	})
}

func TestHealthNamesTheRuntimeThatIsOutOfReach(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f fixture) {
		f.opts.Runtime, f.opts.PingRuntime = "Kubernetes", func(context.Context) error { return errors.New("no answer") }
		response := f.request(http.MethodGet, "/healthz", "", "")
		require.Equal(t, http.StatusServiceUnavailable, response.Code)
		require.JSONEq(t, `{"ok":false,"database":true,"discord":true,"docker":false,"runtime":"Kubernetes",
			"error":"DisClaw cannot reach Kubernetes. Its log has the cause."}`, response.Body.String())
	})
}
