package simulation

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A fault is a state of the world that lasts for a while.
type fault string

const (
	usageLimit         fault = "usage limits"
	opusLimit          fault = "limits on one model"
	rateLimit          fault = "limits with no time"
	overload           fault = "overloads"
	credentialRejected fault = "rejected credentials"
	engineAway         fault = "outages of the engine"
	boxesCrash         fault = "periods of crashing boxes"
	diskFull           fault = "full disks"
	storeDown          fault = "outages of the store"
	storeFlaky         fault = "periods of failing commits"
	chatDown           fault = "outages of the chat"
	chatFlaky          fault = "periods of failing chat calls"
	filesFail          fault = "periods of failing uploads"
)

var faults = []event{
	lasting(usageLimit, 4), lasting(opusLimit, 3), lasting(rateLimit, 1), lasting(overload, 3), lasting(credentialRejected, 2),
	lasting(engineAway, 2), lasting(boxesCrash, 3), lasting(diskFull, 2), lasting(storeDown, 2), lasting(storeFlaky, 2),
	lasting(chatDown, 2), lasting(chatFlaky, 4), lasting(filesFail, 1),
	{"", 12, (*world).lightFuse}, // counted when it happens
	{"restarts", 3, (*world).restart},
	{"restores", 2, (*world).restore},
	{"lost sessions", 3, (*world).loseSessions},
	{"agents made", 2, (*world).makeAgent},
	{"agents changed", 3, (*world).changeAgent},
	{"agents deleted", 1, (*world).deleteAgent},
	{"changes of access", 2, (*world).changeAccess},
}

func (w *world) has(f fault) bool { return time.Now().Before(w.until[f]) }

func lasting(f fault, weight int) event {
	return event{string(f), weight, func(w *world, dice *rand.Rand) bool {
		d := oneOf[time.Duration](dice, 2, 2, 5, 5, 10, 10, 10, 20, 20, 35, 35, 150) * time.Second
		if w.has(f) {
			return false
		}
		w.note("%s for %s", f, d)
		w.since[f], w.until[f] = time.Now(), time.Now().Add(d)
		switch f {
		case rateLimit, overload: // DisClaw cannot know when these end, and tries less and less often
			w.calmFrom = maxTime(w.calmFrom, w.until[f].Add(15*time.Minute))
		case opusLimit:
			w.opusCalmFrom = w.until[f]
		case filesFail:
		default:
			w.calmFrom = maxTime(w.calmFrom, w.until[f])
		}
		if f == diskFull || f == storeDown || f == storeFlaky {
			w.troubledUntil = maxTime(w.troubledUntil, w.until[f].Add(time.Second))
		}
		return true
	}}
}

func maxTime(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// lightFuse has DisClaw crash just before one of its next effects: a commit, a step of a box, or either half of a request.
func (w *world) lightFuse(dice *rand.Rand) bool {
	if p := w.process; p != nil && !p.isDead && p.fuse == 0 {
		p.fuse = 1 + dice.IntN(40)
	}
	return true
}

func (w *world) restart(*rand.Rand) bool {
	p := w.up()
	if p != nil {
		w.note("DisClaw is told to stop")
		for _, m := range w.serving {
			m.mayFail = m.mayFail || !isFinal(m.reaction)
		}
		p.stop()
	}
	return p != nil
}

// cutOff notes the messages that a process has left running.
func (w *world) cutOff(interrupted []store.Message) {
	for _, row := range interrupted {
		m := w.identify(row, w.agents[slices.IndexFunc(w.agents, func(a *agent) bool { return a.ID == row.AgentID })])
		w.note("%s was cut off", m.name)
		if m.mayFail = true; len(m.runs) > 0 {
			m.runs[len(m.runs)-1].isCutOff = true
		}
	}
}

func (w *world) loseSessions(*rand.Rand) bool {
	w.note("all sessions are lost")
	clear(w.sessions)
	return true
}

func (w *world) makeAgent(*rand.Rand) bool {
	p := w.up()
	if p != nil {
		request := orchestrator.AgentRequest{Name: w.newName("agent-"), Profile: "developer", Repository: "https://example.com/a/b"}
		p.call("/new-agent for "+request.Name, func(ctx context.Context) error {
			_, err := p.core.NewAgent(ctx, admin, request)
			return err
		}, nil)
	}
	return p != nil
}

func (w *world) changeAgent(dice *rand.Rand) bool {
	p, a := w.up(), w.anyAgent(dice)
	if p != nil {
		change := agents.Change{Model: new(oneOf(dice, "opus", "opus", "haiku")), Role: new(oneOf(dice, "Write.", "Test."))}
		a.mayUseOpus = a.mayUseOpus || *change.Model == "opus"
		p.call(a.Name+" gets the model "+*change.Model, func(ctx context.Context) error {
			_, err := p.agentService.Configure(ctx, admin, a.ID, change)
			return err
		}, nil)
	}
	return p != nil
}

// deleteAgent spares the first, so that people always have one to write to.
func (w *world) deleteAgent(dice *rand.Rand) bool {
	p, a := w.up(), w.anyAgent(dice)
	if p == nil || a == w.agents[0] {
		return false
	}
	a.isDeleted, a.isGone, w.backup = true, true, nil
	p.call(a.Name+" is deleted", func(ctx context.Context) error {
		_, err := p.agentService.Delete(ctx, admin, a.ID)
		return err
	}, nil)
	return true
}

func (w *world) changeAccess(*rand.Rand) bool {
	p := w.up()
	if p == nil {
		return false
	}
	if w.guestIsOut {
		p.call("the guest is let in", func(ctx context.Context) error {
			_, err := p.core.Grant(ctx, admin, orchestrator.Permit{Who: guest.ID})
			return err
		}, func(err error) { w.guestIsOut = err != nil })
		w.guestIsRevoked = false
	} else {
		w.guestIsOut, w.guestWasOut, w.backup = true, true, nil
		p.call("the guest loses access", func(ctx context.Context) error {
			_, err := p.core.Revoke(ctx, admin, orchestrator.Permit{Who: guest.ID})
			return err
		}, func(err error) { w.guestIsRevoked = err == nil })
	}
	w.rest()
	return true
}

// A backup is a copy of the data, with what the simulation knew then.
type backup struct {
	dir string
	// read is how much of each agent's inbox DisClaw had taken, and finished holds the messages that were over.
	read     map[*agent]int
	finished map[*message]bool
	tasks    map[*channel]bool
}

var backedUp = []string{"workspaces", "checkpoints"}

func (w *world) backUp(*rand.Rand) bool {
	w.rest()
	p := w.up()
	if p == nil || w.guestIsOut {
		return false
	}
	w.note("a backup is made")
	b := &backup{dir: filepath.Join(w.home, w.newName("backup-")), read: map[*agent]int{}, finished: map[*message]bool{}, tasks: map[*channel]bool{}}
	for _, in := range w.channels {
		b.tasks[in] = in.isTask
	}
	var queued []*message
	for _, a := range w.agents {
		messages, _ := p.unfinished(a)
		b.read[a], queued = a.read, append(queued, messages...)
	}
	for _, m := range w.messages {
		b.finished[m] = !slices.Contains(queued, m) && !m.isRestored && (m.origin != store.FromChat && p.isStored(m) || isFinal(m.reaction))
	}
	snapshot, _, err := store.Snapshot(context.Background(), w.database())
	require.NoError(w.t, err)
	w.copyFolders(w.home, b.dir)
	require.NoError(w.t, os.Rename(snapshot, filepath.Join(b.dir, "disclaw.db")))
	w.backup = b
	return true
}

func (p *process) isStored(m *message) bool {
	_, row := p.outcomeOf(m)
	return row.ID != 0
}

func (w *world) copyFolders(from, to string) {
	for _, name := range backedUp {
		require.NoError(w.t, os.MkdirAll(filepath.Join(from, name), 0o700))
		require.NoError(w.t, os.RemoveAll(filepath.Join(to, name)))
		require.NoError(w.t, os.CopyFS(filepath.Join(to, name), os.DirFS(filepath.Join(from, name))))
	}
}

// restore loses the machine. The chat keeps all that it has shown since the backup.
func (w *world) restore(*rand.Rand) bool {
	b := w.backup
	if b == nil {
		return false
	}
	if p := w.process; p != nil && !p.isDead {
		p.crash()
	}
	w.shutDown()
	w.note("the backup is restored")
	w.outside(func() { w.restoreDatabase(filepath.Join(b.dir, "disclaw.db")) })
	w.copyFolders(b.dir, w.home)

	for _, a := range w.agents {
		read, known := b.read[a]
		a.read, a.isGone = read, a.isGone || !known
	}
	for _, m := range w.messages {
		if !b.finished[m] {
			m.forget()
		}
	}
	for _, in := range w.channels {
		in.isTask = b.tasks[in] // The thread of a later task is an ordinary one from now on.
		for _, p := range in.posts {
			p.isForgotten = true
		}
	}
	clear(w.delegations)
	w.backup, w.restores = nil, w.restores+1
	w.pass(tick)
	return true
}

func (w *world) restoreDatabase(from string) {
	require.NoError(w.t, os.Remove(w.database()))
	restoration, err := store.BeginRestore(context.Background(), w.database())
	require.NoError(w.t, err)
	defer restoration.Close()
	snapshot, err := os.Open(from)
	require.NoError(w.t, err)
	defer snapshot.Close()
	_, err = restoration.Stage(context.Background(), snapshot)
	require.NoError(w.t, err)
	require.NoError(w.t, restoration.Commit())
}

// forget starts a message anew, since the restored DisClaw cannot know what became of it.
func (m *message) forget() {
	m.isOffered = m.isOffered || m.origin == store.FromChat || m.origin == store.FromSchedule && len(m.runs) > 0
	m.isRestored, m.mayFail, m.isStopped, m.isAnswer = true, true, false, false
	if m.origin != store.FromChat {
		m.sourceID = "" // DisClaw may give it to another
	}
	m.runs, m.position, m.owed = nil, 0, nil
}
