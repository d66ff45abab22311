package orchestrator

import (
	"maps"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/store"
)

// WarmByMemory, as WarmBoxes, sizes the warm pool by the machine's memory, and keeps a box for longer if its tree is used often.
const WarmByMemory = textfile.Auto

const (
	// A waiting box with a short session takes 30 MB. warmBoxMB leaves room for a long one, and runMB for a run's commands.
	warmBoxMB, runMB = 128, 512
	// maxWarmBoxes bounds the processor time of waiting CLIs on a large machine.
	maxWarmBoxes = 64
	// warmBoxesOnCluster is few, since each pod holds its request, and a cluster's free memory is not ours to take.
	warmBoxesOnCluster = 8

	// A box waits warmLife for each of its tree's recent runs, and at most maxWarmLife.
	warmLife, maxWarmLife = 5 * time.Minute, 30 * time.Minute
)

// warmSize is how many boxes may wait now. They get a quarter of the memory, and together with the runs half.
func (o *Orchestrator) warmSize() int {
	if size := o.settings.Load().WarmBoxes; size != WarmByMemory {
		return size
	}
	memory := o.opts.MemoryMB()
	if memory == 0 {
		return warmBoxesOnCluster
	}
	spare := min(memory/4, memory/2-runMB*len(o.queue.locks.runs()))
	// It is rounded, since a machine reports a little less memory than it has.
	return min(max(spare+warmBoxMB/2, 0)/warmBoxMB, maxWarmBoxes)
}

// lifeOf is how long a box waits in a tree that has been used so.
func (o *Orchestrator) lifeOf(use treeUse) time.Duration {
	if o.settings.Load().WarmBoxes != WarmByMemory {
		return warmLife
	}
	return min(warmLife*time.Duration(max(use.runs, 1)), maxWarmLife)
}

// A treeUse counts people's runs in a tree since it was last left alone for maxWarmLife.
type treeUse struct {
	runs int
	// conversation had the last of them.
	conversation string
	last         time.Time
}

type treeUses struct {
	mu     sync.Mutex
	byTree map[store.Tree]treeUse
}

func (u *treeUses) add(tree store.Tree, conversation string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.forgetOld()
	if u.byTree == nil {
		u.byTree = map[store.Tree]treeUse{}
	}
	u.byTree[tree] = treeUse{u.byTree[tree].runs + 1, conversation, time.Now()}
}

func (u *treeUses) of(tree store.Tree) treeUse {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.forgetOld()
	return u.byTree[tree]
}

func (u *treeUses) forgetOld() {
	maps.DeleteFunc(u.byTree, func(_ store.Tree, use treeUse) bool { return time.Since(use.last) > maxWarmLife })
}
