package store

import (
	"context"
	"errors"
	"time"

	"github.com/uptrace/bun"
)

// TasksFolder is where in a workspace the tasks' folders lie. It is no part of the agent's own tree.
const TasksFolder = ".tasks"

// ErrTooManyTasks means that an agent has as many open tasks as it may.
var ErrTooManyTasks = errors.New("too many open tasks")

// A Task is a thread with a tree of its own. The zero Task stands for the agent's own tree.
type Task struct {
	bun.BaseModel `bun:"table:task_trees"`

	ID       int64 `bun:",pk,autoincrement"`
	AgentID  int64
	ThreadID string
	// Name is the name of its folder. No other task of the agent has had it.
	Name string
	// Project is the workspace's folder whose repository the task is a worktree of, on Branch.
	// Without them the task has a plain folder.
	Project, Branch string
	// Repository is the project's address, if the agent was given one.
	Repository string
	// Base names the branch that the task started from, such as "main". It was read in the workspace, so it is untrusted.
	Base      string
	State     TaskState
	CreatedAt time.Time
	// Removing is set from when the task is cleared or ended until its folder is gone.
	Removing bool
	// ThreadLost is set if the thread was deleted, until people have been told of its new one.
	ThreadLost bool
}

// TaskState says whether a task has its folder.
type TaskState string

// The states of a task. The next run makes the folder of one that is preparing or cleared, on its branch if that exists.
const (
	TaskPreparing TaskState = "preparing"
	TaskReady     TaskState = "ready"
	TaskCleared   TaskState = "cleared"
	// TaskEnded is final. The thread takes no more messages.
	TaskEnded TaskState = "ended"
)

// Threads says what becomes of a new message in an agent's channel.
type Threads string

// With ThreadsOff it is answered there, and with ThreadsTasks it starts a task.
const (
	ThreadsOff   Threads = ""
	ThreadsTasks Threads = "tasks"
)

// Tree is the task's id negated, so it is never an agent's.
func (t Task) Tree() Tree { return Tree(-t.ID) }

// IsTask reports whether a tree is a task's, and not an agent's own.
func (t Tree) IsTask() bool { return t < 0 }

// Folder is the task's path in the workspace, or empty for the zero Task.
func (t Task) Folder() string {
	if t.Name == "" {
		return ""
	}
	return TasksFolder + "/" + t.Name
}

// AddTask stores a task and sets its ID. It returns ErrExists if its name or thread is taken, and
// ErrTooManyTasks if limit tasks of the agent have a folder or wait for one.
func (s *Store) AddTask(ctx context.Context, task *Task, limit int) error {
	return s.transact(ctx, func(tx *transaction) {
		var open int
		if tx.scan(&open, "SELECT count(*) FROM task_trees WHERE agent_id = ? AND state IN ('preparing', 'ready')", task.AgentID) && open >= limit {
			tx.err = ErrTooManyTasks
		}
		tx.mustChange(tx.NewInsert().Model(task).On("CONFLICT DO NOTHING").Returning("id"), ErrExists)
	})
}

// ChangeTask reads, changes and stores a task in one step. change must not use the Store.
func (s *Store) ChangeTask(ctx context.Context, id int64, change func(*Task)) (task Task, err error) {
	err = s.transact(ctx, func(tx *transaction) {
		if tx.scan(&task, "SELECT * FROM task_trees WHERE id = ?", id) {
			change(&task)
			tx.run(tx.NewUpdate().Model(&task).WherePK())
		}
	})
	return task, err
}

// Tasks lists an agent's tasks that have not ended, oldest first.
func (s *Store) Tasks(ctx context.Context, agentID int64) ([]Task, error) {
	return all[Task](ctx, s.db, "SELECT * FROM task_trees WHERE agent_id = ? AND state <> 'ended' ORDER BY id", agentID)
}

// TaskIn returns the task of a thread, in any state. It is zero if the channel is no task's.
func (s *Store) TaskIn(ctx context.Context, agentID int64, channelID string) (Task, error) {
	return orZero(one[Task](ctx, s.db, "SELECT * FROM task_trees WHERE agent_id = ? AND thread_id = ?", agentID, channelID))
}

// TaskOf returns the task of a tree, in any state. It is zero for an agent's own tree.
func (s *Store) TaskOf(ctx context.Context, tree Tree) (Task, error) {
	if !tree.IsTask() {
		return Task{}, nil
	}
	return one[Task](ctx, s.db, "SELECT * FROM task_trees WHERE id = ?", -tree)
}

// TreeOf returns the tree in which an agent works on the messages of a channel or thread.
func (s *Store) TreeOf(ctx context.Context, agent Agent, channelID string) (Tree, error) {
	task, err := s.TaskIn(ctx, agent.ID, channelID)
	if task.ID == 0 {
		return agent.Tree(), err
	}
	return task.Tree(), err
}

// Trees lists an agent's own tree, and then those of its tasks that have not ended.
func (s *Store) Trees(ctx context.Context, agent Agent) ([]Tree, error) {
	tasks, err := s.Tasks(ctx, agent.ID)
	trees := []Tree{agent.Tree()}
	for _, task := range tasks {
		trees = append(trees, task.Tree())
	}
	return trees, err
}
