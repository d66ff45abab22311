package web

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestAReviewsLinesComeByThePageAndOnlyOfItsVersion(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, agent := simcore.Store(t), store.Agent{Name: "one", Profile: "sandboxed", ChannelID: "one", State: store.AgentReady}
		require.NoError(t, db.AddAgent(t.Context(), &agent))
		require.NoError(t, db.AddTask(t.Context(), &store.Task{AgentID: agent.ID, ThreadID: "thread", Name: "fix", State: store.TaskReady}, 1))
		server, workspaces := plugServer(t, db, func(context.Context, string, orchestrator.Host) string { return "Done." }, budget.Options{})
		server.opts.Tasks = task.Plug(server.core, task.Options{Store: db, Workspaces: simcore.Workspaces(t, workspaces), Log: simcore.Log(t)})
		server.core.Secrets().Add("TOKEN", "a-secret-of-twenty-chars")
		f, folder := fixture{testServer{server}, t}, filepath.Join(workspaces, "one", ".tasks", "fix")
		require.NoError(t, os.MkdirAll(folder, 0o700))
		source := strings.Repeat("x = 1\n", 90) + "'''\n" + strings.Repeat("text\n", 20) + "'''\n" + strings.Repeat("é", maxLineLength-5) + "a-secret-of-twenty-chars"
		require.NoError(t, os.WriteFile(filepath.Join(folder, "a.py"), []byte(source), 0o600))

		require.Equal(t, "thread", read[api.Tasks](f, "/agents/one/tasks").Tasks[0].Conversation)
		review := read[api.Review](f, "/agents/one/tasks/fix/review")
		require.Equal(t, []api.ReviewFile{{Path: "a.py", Change: "added", Mode: "file", Added: 113, Rows: 114}}, review.Files)
		lines := "/agents/one/tasks/fix/review/lines?version=" + review.Version
		first, second := read[api.Page[api.ReviewLine]](f, "%s&file=1", lines), read[api.Page[api.ReviewLine]](f, "%s&file=1&page=2", lines)
		require.Equal(t, []any{100, true, 14, false}, []any{len(first.Items), first.More, len(second.Items), second.More})
		assert.Equal(t, []int{99, 100}, []int{first.Items[99].New, second.Items[0].New})
		assert.EqualValues(t, "string", second.Items[0].Tokens[0].Kind, "a page may start within a string")
		last := second.Items[13]
		assert.Contains(t, fmt.Sprint(last.Tokens), "secr")
		assert.NotContains(t, fmt.Sprint(last.Tokens), "a-sec", "a secret is masked before its line is cut")
		assert.Equal(t, []any{len("[secret TOKEN]") - 5, "none"}, []any{last.Cut, last.Ending})
		assert.Empty(t, read[api.Page[api.ReviewLine]](f, "%s&file=1&page=9", lines).Items)

		require.NoError(t, os.WriteFile(filepath.Join(folder, "a.py"), []byte("other"), 0o600))
		assert.Equal(t, first, read[api.Page[api.ReviewLine]](f, "%s&file=1", lines), "the reader keeps what was listed")
		for path, status := range map[string]int{
			lines: 400, lines + "&file=2": 404, lines + "&file=1&page=0": 400, "/agents/one/tasks/fix/review/lines?file=1": 400, "/agents/one/tasks/none": 404,
		} {
			assert.Equal(t, status, f.request(http.MethodGet, "/api/v1"+path, testToken, "").Code, path)
		}
		assert.Equal(t, http.StatusBadRequest, f.post(`{}`, "/agents/one/tasks/fix/merge"))
		time.Sleep(keepReviewsFor + time.Second)
		assert.Equal(t, http.StatusConflict, f.request(http.MethodGet, "/api/v1"+lines+"&file=1", testToken, "").Code)
	})
}
