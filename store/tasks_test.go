package store

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARestoredAgentsTaskGetsATreeThatNoOtherHas(t *testing.T) {
	ctx := t.Context()
	fill := func(path, name string) *Store {
		s, agent := open(t, path), Agent{Name: name, State: AgentReady}
		require.NoError(t, s.AddAgent(ctx, &agent))
		task := Task{AgentID: agent.ID, ThreadID: "150", Name: name + "-task", State: TaskReady}
		require.NoError(t, s.AddTask(ctx, &task, 1))
		require.ErrorIs(t, s.AddTask(ctx, &Task{AgentID: agent.ID, ThreadID: "151", Name: "another"}, 1), ErrTooManyTasks)
		require.NoError(t, s.AddMessage(ctx, &Message{SourceID: name, AgentID: agent.ID, Tree: task.Tree(), State: Answered}, Reply{}, nil))
		return s
	}
	path, snapshot := newPath(t), snapshotOf(t, fill(newPath(t), "restored"))
	require.NoError(t, fill(path, "present").Close())
	require.NoError(t, restoreAgent(t, path, snapshot, "restored"))

	s := open(t, path)
	for _, name := range []string{"restored", "present"} {
		message, err := s.MessageFrom(ctx, name)
		require.NoError(t, err)
		task, err := s.TaskOf(ctx, message.Tree)
		require.NoError(t, err)
		require.Equal(t, name+"-task", task.Name)
		require.Equal(t, message.AgentID, task.AgentID)
	}
}
