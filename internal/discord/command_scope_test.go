package discord

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestStopAndStatusActOnTheThreadThatTheyAreTypedIn(t *testing.T) {
	w := recording(t)
	owner := w.Owner()
	use := func(channel, name string) string { return w.response(owner.Command(channel, name, nil)).Content }
	colleagues, thread := w.hold(), owner.StartThread("scribe", "aside").ID
	mine := owner.Say(thread, "never mind")
	w.awaitReaction(mine, "👀", "⏳")

	require.Regexp(t, "is not running here, but for `owner` in <#"+colleagues.ChannelID+">.\n⏳ 1 queued", use(thread, "status"))
	require.Contains(t, use(thread, "stop"), "Cancelled the message from `owner` that was waiting here")
	w.awaitReaction(mine, "⏹️")
	require.Contains(t, use(thread, "stop"), "Nothing is running here. **scribe** is at work in <#"+colleagues.ChannelID+">.")
	require.Contains(t, use("scribe", "status"), "**scribe** started")

	require.Contains(t, w.response(owner.Command(thread, "stop", simdiscord.Args{"agent": "scribe"})).Content, "Stopping")
	w.awaitReaction(colleagues, "⏹️")
	require.Empty(t, w.askedTexts())
}

func TestStatusAndTheListOfAgentsShowTasks(t *testing.T) {
	w := newRecorder(t)
	plugFiles := w.plug
	w.plug = func(orch *orchestrator.Orchestrator, features *commands.Features) {
		plugFiles(orch, features)
		features.Budget = budget.Plug(orch, budget.Options{Store: w.db, Location: time.UTC})
	}
	w.open()
	owner := w.Owner()
	use := func(channel, name string) string { return w.response(owner.Command(channel, name, nil)).Content }
	agent, err := w.core.AgentNamed(t.Context(), "scribe")
	require.NoError(t, err)
	addTask := func(name string) string {
		task := store.Task{AgentID: agent.ID, ThreadID: owner.StartThread("scribe", name).ID, Name: name, Branch: "disclaw/" + name, State: store.TaskReady}
		require.NoError(t, w.db.AddTask(t.Context(), &task, 2))
		return task.ThreadID
	}
	busy, idle := addTask("busy"), addTask("idle")
	inTask := owner.Say(busy, "hold")
	require.Equal(t, "hold", w.asked().Text)

	require.Contains(t, use("scribe", "status"),
		"**scribe** is not running outside its tasks.\n**Open tasks: 2**\n- <#"+busy+"> · working\n- <#"+idle+"> · idle\n")
	require.Contains(t, use(idle, "status"), "**scribe** is not running here.\nTask: folder `.tasks/idle`, branch `disclaw/idle`.\n")
	inChannel := w.hold()
	require.Contains(t, use("scribe", "list-agents"), "working on 2 messages, 2 open tasks")

	use("scribe", "stop")
	w.awaitReaction(inChannel, "⏹️")
	require.Contains(t, use(busy, "status"), "**scribe** started")
	use(busy, "stop")
	w.awaitReaction(inTask, "⏹️")
}
