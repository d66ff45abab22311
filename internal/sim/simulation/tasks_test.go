package simulation

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/store"
)

// A tree is an agent's own files or a task's. It has one run at a time.
type tree struct {
	running *run
	// freeAt is when its last run ended.
	freeAt time.Time
}

// tree returns the tree that a channel's messages belong in.
func (w *world) tree(in *channel) *tree {
	if in.isTask {
		return w.treeNamed(in.id)
	}
	return w.treeNamed(in.agent.ChannelID)
}

func (w *world) treeOf(m *message) *tree {
	if m.channel == nil { // It was deleted with its agent.
		return w.treeNamed(m.agent.ChannelID)
	}
	return w.tree(m.channel)
}

func (w *world) treeNamed(id string) *tree {
	if w.trees[id] == nil {
		w.trees[id] = &tree{}
	}
	return w.trees[id]
}

func (w *world) allRunning() (runs []*run) {
	for _, t := range w.trees {
		if t.running != nil {
			runs = append(runs, t.running)
		}
	}
	return runs
}

func isTaskFolder(folder string) bool { return strings.HasPrefix(folder, store.TasksFolder+"/") }

// boxKey names a tree by what the engine knows of it.
func boxKey(agent, folder string) string {
	if isTaskFolder(folder) {
		return agent + "/" + folder
	}
	return agent
}

// startTask is /task. Half of all tasks go to the first agent, so that its runs compete for the slots.
func (w *world) startTask(dice *rand.Rand) bool {
	p, a := w.up(), oneOf(dice, w.agents[0], w.anyAgent(dice))
	if p == nil {
		return false
	}
	m := w.write(dice, store.FromCommand, w.channels[a.ChannelID])
	request, thread := m.submitted(), &channel{id: w.newName(a.ChannelID + "/task-"), agent: a, isTask: true}
	newThread := func(string) (id, name string, err error) {
		defer p.lock()()
		return thread.id, thread.id, chat{p}.request(func() error {
			w.channels[thread.id], m.channel, m.position = thread, thread, w.next()
			return nil
		})
	}
	p.call("/task sends "+m.name+" in "+thread.id, func(ctx context.Context) error {
		_, err := p.tasks.Start(ctx, a.Agent, request, newThread)
		return err
	}, func(err error) {
		if m.isTaken = err == nil; m.isTaken {
			thread.makeKnown()
		}
	})
	return true
}

// endTask leaves out the tasks in a repository, since the simulation has no git.
func (w *world) endTask(dice *rand.Rand) bool {
	buttons := slices.DeleteFunc(w.buttons(oneOf(dice, "Merge", "Merge", "Discard"), "Discard anyway"), func(b *button) bool {
		return b.source() != endsTask || b.post.channel.agent.Repository != ""
	})
	return len(buttons) > 0 && w.press(oneOf(dice, buttons...))
}

// countRun shows in the totals how often an agent's runs overlap.
func (w *world) countRun(m *message) {
	kind := "in an agent's own tree"
	if m.channel != nil && m.channel.isTask {
		kind = "in a task"
	}
	if slices.ContainsFunc(w.allRunning(), func(r *run) bool { return r.message.agent == m.agent }) {
		kind += " beside another of the agent's"
	}
	w.total.runs[kind]++
}

// makeKnown lets people write in a task's thread.
func (in *channel) makeKnown() {
	if !slices.Contains(in.agent.taskThreads, in) {
		in.agent.taskThreads = append(in.agent.taskThreads, in)
	}
}

// checkTree comes when a message has been given its tree.
func (w *world) checkTree(m *message, task store.Task) {
	var wanted string
	if m.channel != nil && m.channel.isTask {
		wanted = m.channel.id
		m.channel.makeKnown() // A crash may have cut off the answer to /task.
	}
	if task.ThreadID != wanted {
		w.violate("tree", m, "%s belongs to the task %q, and runs in %q", m.name, wanted, task.ThreadID)
	}
}

// freeFrom returns since when the first message of a tree has had that tree and a slot to run in.
func (w *world) freeFrom(m *message, row store.Message) time.Time {
	needed := []*tree{w.treeOf(m)}
	if row.Kind == store.MergeTask {
		needed = append(needed, w.treeNamed(m.agent.ChannelID))
	}
	from := w.fullAt
	for _, t := range needed {
		if from = maxTime(from, t.freeAt); t.running != nil || len(w.allRunning()) >= w.slots {
			return time.Now()
		}
	}
	return from
}

// checkShare comes a little after a message has got a slot. Its agent may not go twice before one that waits with no run at all.
func (p *process) checkShare(m *message, claimedAt time.Time) {
	if m.agent.Repository != "" { // It may have had the slot since long before, to clone.
		return
	}
	for _, a := range p.agents {
		if a == m.agent || a.isGone || a.Repository != "" || time.Since(p.calmFor(a)) < blockedAfter {
			continue
		}
		queue, rows := p.unfinished(a)
		if len(rows) == 0 || p.up() != p || slices.ContainsFunc(rows, func(row store.Message) bool { return row.State == store.Running }) {
			continue
		}
		waiting, now := queue[0], time.Now()
		if rows[0].Attempts > 0 || !rows[0].NotBefore.IsZero() || a.undoneAt.Equal(now) {
			continue
		}
		// The other agent may have had a slot since, for a message that ended at once, such as a refused one.
		stored, err := ask(p.world, func() (store.Agent, error) { return p.db.Agent(context.Background(), a.ID) })
		if err != nil || stored.ServedAt.After(claimedAt) {
			continue
		}
		// An older message, such as one that was held back, may have had the other agent's slot in between.
		before, passed := waiting.passedAt[m.agent]
		if passed && before.Before(now) && !stored.ServedAt.After(before) && len(waiting.runs) == 0 && !waiting.isRestored {
			p.violate("starved", waiting, "%s still waits, and %s gets a second slot, for %s", waiting.name, m.agent.Name, m.name)
		}
		waiting.passedAt[m.agent] = now
	}
}
