package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var (
	admin  = orchestrator.Person{ID: "1", Name: "admin"}
	member = orchestrator.Person{ID: "2", Name: "member"}
	// The guest's access is granted, and may be revoked.
	guest = orchestrator.Person{ID: "3", Name: "guest"}

	// Each of these may delegate to the others.
	firstAgents = []string{"lead", "writer", "tester"}
)

// actions are what people do. Messages are counted apart.
var actions = []event{
	{"", 120, (*world).send},
	{"tasks", 12, (*world).startTask},
	{"merges or discards", 5, (*world).endTask},
	{"plans", 3, (*world).plan},
	{"approvals", 8, (*world).approve},
	{"new sessions", 2, (*world).newSession},
	{"edits", 12, (*world).edit},
	{"deletions", 6, (*world).delete},
	{"steers", 10, (*world).steer},
	{"stops", 5, (*world).stopAgent},
	{"cancels", 4, (*world).cancel},
	{"buttons", 36, (*world).pressAny},
	{"undos", 2, (*world).undo},
	{"schedules", 2, (*world).addSchedule},
	{"", 1, func(w *world, _ *rand.Rand) bool { w.pass(100 * time.Second); return true }},
	{"backups", 2, (*world).backUp},
}

func (w *world) setUp() {
	w.channels[management] = &channel{id: management}
	w.start()
	p := w.process
	w.outside(func() {
		p.core.SetManagementChannel(management)
		var made []store.Agent
		for _, name := range firstAgents {
			agent, err := p.core.NewAgent(p.ctx, admin, orchestrator.AgentRequest{Name: name, Profile: "developer"})
			require.NoError(w.t, err)
			for _, other := range made {
				require.NoError(w.t, p.db.AddLink(p.ctx, store.Link{AskerID: agent.ID, ReceiverID: other.ID}))
				require.NoError(w.t, p.db.AddLink(p.ctx, store.Link{AskerID: other.ID, ReceiverID: agent.ID}))
			}
			made = append(made, agent)
		}
		_, err := p.core.Grant(p.ctx, admin, orchestrator.Permit{Who: guest.ID})
		require.NoError(w.t, err)
		_, err = p.agentService.Configure(p.ctx, admin, made[len(made)-1].ID, agents.Change{Model: new("opus")})
		require.NoError(w.t, err)
	})
	w.agents[len(firstAgents)-1].mayUseOpus = true
}

func (w *world) agentNamed(name string) *agent {
	return w.agents[slices.IndexFunc(w.agents, func(a *agent) bool { return a.Name == name })]
}

func (w *world) anyAgent(dice *rand.Rand) *agent {
	return pick(dice, w.agents, len(w.agents), func(a *agent) bool { return !a.isGone })
}

func (w *world) newMessage(prefix string, origin store.Origin, in *channel, author orchestrator.Person) *message {
	m := &message{name: w.newName(prefix), origin: origin, channel: in, author: author, sentAt: time.Now(), passedAt: map[*agent]time.Time{}}
	m.owed, w.messages, w.byName[m.name] = []string{m.text()}, append(w.messages, m), m
	return m
}

// write makes a person's message to an agent, in its channel or one of its threads.
func (w *world) write(dice *rand.Rand, origin store.Origin, in *channel) *message {
	m := w.newMessage("m", origin, in, oneOf(dice, admin, member, guest))
	m.sourceID, m.agent, m.script = m.name, in.agent, newScript(dice, true)
	return m
}

func (w *world) anyChannel(dice *rand.Rand) *channel {
	a, mayBeOver := w.anyAgent(dice), dice.IntN(3) == 0
	if in := pick(dice, a.taskThreads, 3, func(in *channel) bool { return mayBeOver || !in.mayHaveEnded }); in != nil && dice.IntN(5) < 3 {
		return in
	}
	id := a.ChannelID + oneOf(dice, "", "", "", "/one", "/two")
	if w.channels[id] == nil {
		w.channels[id] = &channel{id: id, agent: a}
	}
	return w.channels[id]
}

func (m *message) submitted() orchestrator.Message {
	message := orchestrator.Message{
		SourceID: m.sourceID, Origin: m.origin, Agent: m.agent.Name, ChannelID: m.channel.id, ChannelName: m.channel.id,
		From: m.author, Text: m.text(), SentAt: m.sentAt,
	}
	if m.hasFile {
		open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("text")), nil }
		message.Attachments = []orchestrator.Attachment{{Name: m.file(), MediaType: "text/plain", Size: 4, Open: open}}
	}
	return message
}

// A delivery passes on one thing that a person did in the chat. It is repeated until DisClaw has taken it.
type delivery func(*process) (taken bool)

func (w *world) enqueue(a *agent, d delivery) {
	if a.inbox = append(a.inbox, d); w.process != nil {
		w.process.arrived.Send()
	}
}

// deliver does the work of internal/discord/ingest: each agent gets what happened in its channels, in order and at least once.
func (p *process) deliver(ctx context.Context) {
	defer p.lock()()
	for ctx.Err() == nil {
		wait := time.Hour
		for _, a := range p.agents {
			for a.read < len(a.inbox) && !a.isGone && ctx.Err() == nil {
				if p.has(chatDown) || !a.inbox[a.read](p) || p.isDead {
					wait = 2 * time.Second
					break
				}
				a.read++
			}
		}
		p.outside(func() { p.arrived.Wait(ctx, time.Now().Add(wait)) })
	}
}

// took makes a call, and reports whether the process has agreed to it.
func (p *process) took(what string, call func(context.Context) error) bool {
	_, err := ask(p.world, func() (any, error) { return nil, call(context.Background()) })
	if !p.isDead {
		p.note("%s is passed on: %v", what, err)
	}
	return !p.isDead && (err == nil || errors.Is(err, orchestrator.ErrNoAccess))
}

func (w *world) send(dice *rand.Rand) bool {
	m := w.write(dice, store.FromChat, w.anyChannel(dice))
	m.hasFile = dice.IntN(12) == 0
	w.note("%s sends %s in %s", m.author.Name, m.name, m.channel.id)
	w.enqueue(m.agent, func(p *process) bool {
		if m.isDeleted {
			return true
		}
		message := m.submitted()
		if m.position == 0 {
			if m.owed = []string{m.text()}; m.hasFile {
				m.owed = append(m.owed, m.file())
			}
		}
		taken := p.took(message.Text, func(ctx context.Context) error { return p.core.Submit(ctx, message) })
		if taken && m.position == 0 {
			m.position = w.next()
			if w.restores > 0 {
				_, row := w.outcomeOf(m)
				m.isHeldBack = row.State == store.Offered
			}
		}
		return taken
	})
	return true
}

// recent returns one of the latest messages in the chat, and mostly an unfinished one. It prefers one that is
// partly done and waits, since that state is rare.
func (w *world) recent(dice *rand.Rand) *message {
	anyState := dice.IntN(5) == 0
	fits := func(m *message) bool {
		return m.origin == store.FromChat && !m.isDeleted && !m.agent.isGone && (anyState || !isFinal(m.reaction))
	}
	waits := pick(dice, w.messages, 8, func(m *message) bool {
		return fits(m) && !anyState && m.edits == 0 && w.treeOf(m).running == nil && slices.ContainsFunc(m.runs, func(r *run) bool { return r.usedTool })
	})
	return cmp.Or(waits, pick(dice, w.messages, 8, fits))
}

func (w *world) edit(dice *rand.Rand) bool {
	m := w.recent(dice)
	if m == nil {
		return false
	}
	m.edits++
	w.note("%s is edited", m.name)
	w.enqueue(m.agent, func(p *process) bool {
		if m.isDeleted || m.author.ID == guest.ID && w.guestIsOut {
			return true
		}
		text := m.text()
		taken := p.took("the edit "+text, func(ctx context.Context) error { return p.core.Edit(ctx, m.sourceID, text) })
		if taken && !m.mayBeAnswered() {
			m.owed[0] = text
		}
		return taken
	})
	return true
}

func (w *world) delete(dice *rand.Rand) bool {
	m := w.recent(dice)
	if m == nil {
		return false
	}
	w.note("%s is deleted", m.name)
	m.isDeleted, m.mayStop = true, true
	w.enqueue(m.agent, func(p *process) bool {
		taken := p.took("the deletion of "+m.name, func(ctx context.Context) error { return p.core.CancelDeleted(ctx, m.sourceID) })
		m.isStopped = m.isStopped || taken
		return taken
	})
	return true
}

// unfinished lists an agent's running and queued messages, as /status does.
func (p *process) unfinished(a *agent) (messages []*message, rows []store.Message) {
	rows, _ = ask(p.world, func() ([]store.Message, error) { return p.db.Unfinished(context.Background(), a.ID) })
	for _, row := range rows {
		messages = append(messages, p.identify(row, a))
	}
	return messages, rows
}

func (w *world) steer(dice *rand.Rand) bool {
	p, in := w.up(), w.anyChannel(dice)
	if p == nil {
		return false
	}
	if r := w.tree(in).running; r != nil && r.message.channel != nil {
		in = r.message.channel
	}
	m := w.write(dice, store.FromCommand, in)
	message := m.submitted()
	var steered bool
	var rows []store.Message
	p.call("/steer sends "+m.name, func(ctx context.Context) (err error) {
		if steered, err = p.core.Steer(ctx, message); steered {
			rows, _ = p.db.Unfinished(context.Background(), m.agent.ID)
		}
		return err
	}, func(err error) {
		if err == nil && !steered {
			m.isTaken = true
		}
		for _, row := range rows {
			if target := w.identify(row, m.agent); err == nil && strings.Contains(fmt.Sprint(row.Parts), m.text()) && !target.mayBeAnswered() {
				w.note("%s is added to %s", m.name, target.name)
				target.owed = append(target.owed, m.text())
			}
		}
	})
	return true
}

func (w *world) plan(dice *rand.Rand) bool {
	return w.command(dice, "/plan", func(message *orchestrator.Message) { message.Mode = store.Planning })
}

func (w *world) newSession(dice *rand.Rand) bool {
	return w.command(dice, "/new", func(message *orchestrator.Message) { message.Kind, message.Text = store.Reset, "" })
}

// command queues a message that change has made into a command's.
func (w *world) command(dice *rand.Rand, name string, change func(*orchestrator.Message)) bool {
	p, in := w.up(), w.anyChannel(dice)
	if p == nil {
		return false
	}
	m := w.write(dice, store.FromCommand, in)
	message := m.submitted()
	change(&message)
	p.call(name+" sends "+m.name+" in "+in.id, func(ctx context.Context) error { return p.core.Submit(ctx, message) },
		func(err error) { m.isTaken = err == nil })
	return true
}

// stopAgent is the one command that races with nothing, or nobody could say which message it was meant for.
func (w *world) stopAgent(dice *rand.Rand) bool {
	w.rest()
	p, in := w.up(), w.anyChannel(dice)
	if p == nil {
		return false
	}
	a, isScoped := in.agent, dice.IntN(3) > 0
	queue, rows := p.unfinished(a)
	name := "/stop for " + a.Name
	var targets []*message
	for i, row := range rows {
		isUnderWay, isHere := row.State == store.Running || row.Began, row.ChannelID == in.id
		switch {
		case !isScoped && isUnderWay:
			targets = append(targets, queue[i])
		case isScoped && isHere && (isUnderWay || targets == nil):
			targets = []*message{queue[i]}
		}
	}
	for _, m := range w.messages { // An agent that is not at work stops the delegations that it waits for.
		m.mayStop = m.mayStop || slices.Contains(targets, m) || targets == nil && m.agent == a && (!isScoped || m.channel == nil || m.channel == in)
	}
	stop := func(ctx context.Context) error { return p.core.Stop(ctx, member, a.Agent) }
	if isScoped {
		name, stop = "/stop in "+in.id, func(ctx context.Context) error {
			_, err := p.core.StopIn(ctx, member, a.Agent, in.id)
			return err
		}
	}
	p.call(name, stop, func(err error) {
		for _, target := range targets {
			if err == nil {
				w.note("%s is stopped", target.name)
				target.isStopped = true
			} else if orchestrator.IsProblem(err) {
				w.violate("stop", target, "%s is unfinished, and /stop says: %v", target.name, err)
			}
		}
	})
	w.rest()
	return true
}

// cancel is the dashboard's button, which messages of every origin have.
func (w *world) cancel(dice *rand.Rand) bool {
	p := w.up()
	if p == nil {
		return false
	}
	queue, _ := p.unfinished(w.anyAgent(dice))
	if len(queue) == 0 || w.up() == nil {
		return false
	}
	m := oneOf(dice, queue[0], oneOf(dice, queue...))
	m.mayStop = true
	sourceID := m.sourceID
	p.call(m.name+" is cancelled", func(ctx context.Context) error { return p.core.Cancel(ctx, sourceID, orchestrator.StoppedBy(admin)) },
		func(err error) { m.isStopped = m.isStopped || err == nil })
	return true
}

// A button is one that people can see.
type button struct {
	store.Button
	post *post
}

const endsTask = "task-end"

// sources holds how the source id of a button's message begins, by the button's verb.
var sources = map[string]string{
	"continue": "continue", store.PlanVerb + "approve": store.PlanVerb + "approve", "task-merge": endsTask, "task-discard": endsTask,
}

// source is empty for a button that sends no message.
func (b *button) source() string {
	verb, _, _ := strings.Cut(b.Action, ":")
	return sources[verb]
}

func isPress(source string) bool {
	return slices.Contains(slices.Collect(maps.Values(sources)), source)
}

func (w *world) buttons(labels ...string) (found []*button) {
	for _, id := range slices.Sorted(maps.Keys(w.channels)) {
		for _, p := range w.channels[id].posts {
			for _, b := range p.Buttons {
				if slices.Contains(labels, b.Label) && (p.channel.agent == nil || !p.channel.agent.isGone) {
					found = append(found, &button{b, p})
				}
			}
		}
	}
	return found
}

func (w *world) pressAny(dice *rand.Rand) bool {
	buttons := w.buttons("Yes", "Allow once", "Deny", "Run them")
	if len(buttons) == 0 || dice.IntN(4) == 0 {
		buttons = w.buttons(oneOf(dice, "Continue", "Continue", "Continue", "Stop", "Undo", "Skip"))
	}
	return len(buttons) > 0 && w.press(oneOf(dice, buttons...))
}

func (w *world) approve(dice *rand.Rand) bool {
	buttons := w.buttons("Approve")
	return len(buttons) > 0 && w.press(oneOf(dice, buttons...))
}

func (w *world) pressAll(labels ...string) (pressed bool) {
	for _, b := range w.buttons(labels...) {
		if !b.post.isPressed && w.press(b) {
			b.post.isPressed, pressed = true, true
		}
	}
	return pressed
}

func (w *world) press(b *button) bool {
	p, in := w.up(), b.post.channel
	if p == nil {
		return false
	}
	for _, m := range w.messages {
		switch {
		case m.channel != in:
		case b.Label == "Stop":
			m.mayStop = m.mayStop || slices.Contains(m.stopButtons, b.Action)
		case b.Label == "Skip":
			m.mayStop = m.mayStop || m.isRestored || m.isHeldBack
		case b.Label == "Run them":
			m.isOffered = false
		}
	}
	if source := b.source(); source != "" {
		m := w.newMessage("m", store.FromCommand, in, admin)
		m.agent, m.pressed, m.owed = in.agent, source, nil
		in.mayHaveEnded = in.mayHaveEnded || source == endsTask
	}
	p.call(fmt.Sprintf("%s is pressed on post %d in %s", b.Label, b.post.id, in.id), func(ctx context.Context) error {
		_, err := p.core.Press(ctx, admin, b.Action, nil)
		return err
	}, nil)
	return true
}

func (w *world) undo(dice *rand.Rand) bool {
	p, in := w.up(), w.anyChannel(dice)
	if p != nil {
		in.agent.undoneAt = time.Now()
		p.call("/undo in "+in.id, func(ctx context.Context) error {
			_, err := p.checkpoints.Undo(ctx, admin, in.agent.Agent, in.id)
			return err
		}, nil)
	}
	return p != nil
}

// addSchedule makes one that fires once, so that it is one message.
func (w *world) addSchedule(dice *rand.Rand) bool {
	p, a := w.up(), w.anyAgent(dice)
	if p == nil {
		return false
	}
	m, delay := w.write(dice, store.FromSchedule, w.channels[a.ChannelID]), ticks(dice, 20, 80, 160)
	m.sourceID, w.lastSchedule = "", maxTime(w.lastSchedule, time.Now().Add(delay))
	request := schedule.Request{When: fmt.Sprint("in ", delay), Prompt: m.text(), KeepSession: dice.IntN(2) == 0}
	var added store.Schedule
	p.call(m.name+" is scheduled for "+a.Name+" "+request.When, func(ctx context.Context) (err error) {
		added, err = p.schedules.Add(ctx, m.author, a.Agent, request)
		return err
	}, func(err error) {
		if m.isTaken = err == nil; m.isTaken { // A refused message has no text to be known by.
			m.sourceID = fmt.Sprintf("schedule:%d:%d", added.ID, added.NextAt.Unix())
		}
	})
	return true
}
