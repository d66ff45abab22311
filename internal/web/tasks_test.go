package web

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

func TestAMessageNamesItsTaskAndIsStoppedAlone(t *testing.T) {
	withFixture(t, untilStopped, func(t *testing.T, f fixture) {
		agent, err := f.core.AgentNamed(t.Context(), "one")
		require.NoError(t, err)
		require.NoError(t, f.opts.Store.AddTask(t.Context(), &store.Task{AgentID: agent.ID, ThreadID: "thread", Name: "fix-login", State: store.TaskReady}, 1))
		f.say("one", "one", "in the channel")
		f.say("one", "thread", "in the task")
		f.say("one", "thread", "behind it")

		queue := read[api.Queue](f, "/queue")
		require.Len(t, queue.Running, 2)
		require.Len(t, queue.Waiting, 1)
		own, inTask := queue.Running[0], queue.Running[1]
		assert.Equal(t, []string{"", "fix-login", "fix-login"}, []string{own.Task, inTask.Task, queue.Waiting[0].Task})
		assert.Equal(t, "fix-login", read[api.Message](f, "/messages/%d", inTask.ID).Task)
		assert.Equal(t, "fix-login", read[api.Page[api.Entry]](f, "/messages").Items[0].Task)
		listed := read[api.Agents](f, "/agents").Agents[0]
		assert.Equal(t, []any{api.Working, own.ID, 2, 1, []string{"fix-login"}}, []any{listed.State, listed.Running, listed.RunningCount, listed.Queued, listed.Tasks})

		require.Equal(t, http.StatusOK, f.post("", "/messages/%d/stop", own.ID))
		listed = read[api.Agents](f, "/agents").Agents[0]
		assert.Equal(t, []any{api.Working, inTask.ID, 1}, []any{listed.State, listed.Running, listed.RunningCount})
	})
}
