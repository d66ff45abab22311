package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// tasksDir lies among an agent's snapshots, so that its tasks' are backed up, restored and deleted with them.
const tasksDir = "tasks"

// An agentTree is a task's tree, or the agent's own if task is zero.
type agentTree struct {
	agent store.Agent
	task  store.Task
}

func treeOf(run *orchestrator.Run) agentTree { return agentTree{run.Agent, run.Task} }

func (s *Service) treeByID(ctx context.Context, agent store.Agent, id store.Tree) (agentTree, error) {
	task, err := s.store.TaskOf(ctx, id)
	return agentTree{agent, task}, err
}

// treeIn returns the tree of a channel or thread, if the person may use the agent.
func (s *Service) treeIn(ctx context.Context, by orchestrator.Person, agent store.Agent, channelID string) (agentTree, error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return agentTree{}, err
	}
	task, err := s.store.TaskIn(ctx, agent.ID, channelID)
	return agentTree{agent, task}, err
}

func (t agentTree) isTask() bool { return t.task.ID != 0 }

func (t agentTree) id() store.Tree {
	if t.isTask() {
		return t.task.Tree()
	}
	return t.agent.Tree()
}

// key names a fact about the tree. It goes by the task's name, since a restore may change its id.
func (t agentTree) key(name string) string {
	if t.isTask() {
		name += "/" + t.task.Name
	}
	return t.agent.Key(name)
}

func (s *Service) snapshotDir(tree agentTree) string {
	dir := filepath.Join(s.opts.Dir, strconv.FormatInt(tree.agent.ID, 10))
	if tree.isTask() {
		return filepath.Join(dir, tasksDir, tree.task.Name)
	}
	return dir
}

// Forget deletes the checkpoints of a task whose folder is removed. The caller holds its tree. It can be
// repeated, and a task that gets a folder again takes new ones.
func (s *Service) Forget(ctx context.Context, agent store.Agent, task store.Task) error {
	tree := agentTree{agent, task}
	if !tree.isTask() {
		return errors.New("the checkpoints of an agent's own tree go only with the agent")
	}
	snaps := s.lock(tree)
	defer snaps.mu.Unlock()
	checkpoints, err := s.store.Checkpoints(ctx, tree.id())
	for _, checkpoint := range checkpoints {
		err = errors.Join(err, s.forget(ctx, tree, checkpoint))
	}
	if err := errors.Join(err, s.dropPlan(ctx, tree)); err != nil {
		return err
	}
	snaps.Store, snaps.newest = nil, ""
	s.reportFinish(tree, nil)
	return os.RemoveAll(s.snapshotDir(tree))
}

// cleanUpTasks is cleanUp for the tasks of one agent.
func (s *Service) cleanUpTasks(ctx context.Context, agent store.Agent) error {
	dir := filepath.Join(s.snapshotDir(agentTree{agent: agent}), tasksDir)
	entries, failure := os.ReadDir(dir)
	if errors.Is(failure, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		task, err := s.store.TaskWithName(ctx, agent.ID, entry.Name())
		switch {
		case errors.Is(err, store.ErrNotFound):
			err = os.RemoveAll(filepath.Join(dir, entry.Name()))
		case err != nil:
		case task.State == store.TaskEnded:
			err = s.Forget(ctx, agent, task)
		case task.State == store.TaskReady:
			err = s.recoverInterrupted(ctx, agentTree{agent, task})
		}
		failure = errors.Join(failure, err)
	}
	return failure
}
