package simulation

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const silenceLimit = 2 * time.Minute

// A session is what an agent remembers.
type session struct{ heard map[string]bool }

// A run is an agent's work on a message in one box. Every word that it says is new, so that a post shows whose it is.
type run struct {
	*box
	message *message
	memory  *session
	ctx     context.Context
	host    orchestrator.Host

	words, takenBack []string
	usedTool         bool
	// isWaiting is set during a call that may wait for a person.
	isWaiting bool
	outcome   orchestrator.OutcomeKind
	// isCutOff is set if the process ended before it had stored the outcome.
	isCutOff bool
}

// A step is what an agent does after one model request.
type step func(*run)

func newScript(dice *rand.Rand, mayDelegate bool) (script []step) {
	steps := []step{(*run).say, (*run).say, (*run).write, (*run).write, (*run).work, (*run).takeBack, (*run).ask, (*run).reachHost, (*run).sendFile}
	if mayDelegate {
		steps = append(steps, (*run).delegate, (*run).delegate)
	}
	for range oneOf(dice, 0, 0, 0, 0, 1, 1, 2, 3) {
		script = append(script, oneOf(dice, steps...))
	}
	return script
}

func (r *run) serve(prompt orchestrator.Prompt) (outcome orchestrator.Outcome) {
	m := r.message
	r.note("%s runs on %s with %q", m.name, r.session, prompt.Text)
	r.checkStart(r, prompt)
	m.mayFail = m.mayFail || r.process.ctx.Err() != nil // It was taken in the instant of a shutdown.
	r.countRun(m)
	in := r.treeOf(m)
	m.runs, in.running = append(m.runs, r), r
	defer func() {
		if len(r.allRunning()) >= r.slots {
			r.fullAt = time.Now()
		}
		r.outcome, in.running, in.freeAt = outcome.Kind, nil, time.Now()
		r.note("%s ends as %s", m.name, outcome.Kind)
	}()
	r.hear(prompt)
	for {
		if outcome = r.request(); outcome.Kind != "" {
			return outcome
		}
		if len(m.script) == 0 {
			break
		}
		step := m.script[0]
		m.script = m.script[1:]
		step(r)
	}
	r.say()
	r.isOver = true
	r.hearSteered()
	r.checkAnswer(r)
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: r.words[len(r.words)-1]}
}

var textPattern = regexp.MustCompile(`\b[mt]\d+\.(\d+|txt)\b`)

func (r *run) hear(prompt orchestrator.Prompt) {
	for _, text := range textPattern.FindAllString(fmt.Sprint(prompt.Text, prompt.Parts, prompt.History, prompt.Notes), -1) {
		r.memory.heard[text] = true
	}
}

func (r *run) hearSteered() {
	for _, prompt := range r.steered {
		r.hear(prompt)
	}
	r.steered = nil
}

// request is one model request. It returns an outcome if that ends the run.
func (r *run) request() orchestrator.Outcome {
	usage, model := store.Usage{InputTokens: 90, OutputTokens: 10}, cmp.Or(r.plan.Model, r.plan.Profile.Model)
	var release func()
	var allowed bool
	if r.outside(func() { release, allowed = r.host.Reserve(r.ctx, usage) }); allowed {
		defer r.outside(release)
	}
	switch {
	case !r.sleep(r.ctx, ticks(r.luck, 1, 1, 2, 5)), !allowed, !r.survives():
		return orchestrator.Outcome{Kind: orchestrator.Interrupted}
	case r.has(credentialRejected):
		return orchestrator.Outcome{Kind: orchestrator.Unauthorized}
	case r.has(usageLimit):
		return orchestrator.Outcome{Kind: orchestrator.Limited, RetryAt: r.until[usageLimit]}
	case r.has(opusLimit) && model == "opus":
		return orchestrator.Outcome{Kind: orchestrator.Limited, RetryAt: r.until[opusLimit], ModelOnly: true}
	case r.has(rateLimit):
		return orchestrator.Outcome{Kind: orchestrator.Limited}
	case r.has(overload):
		return orchestrator.Outcome{Kind: orchestrator.Overloaded}
	case r.has(boxesCrash) && r.luck.IntN(3) == 0, r.has(engineAway):
		r.message.mayFail = true
		return orchestrator.Outcome{Kind: oneOf(r.luck, orchestrator.Crashed, orchestrator.Crashed, orchestrator.OutOfMemory, orchestrator.Rejected)}
	}
	r.hearSteered()
	r.workedAt = time.Now()
	r.message.agent.tokens += int(usage.Tokens())
	r.outside(func() { r.host.Meter(usage) })
	return orchestrator.Outcome{}
}

func (r *run) emit(event orchestrator.Event) { r.outside(func() { r.host.Emit(event) }) }

func (r *run) say() {
	word := r.newName("w")
	r.note("%s says %s", r.message.name, word)
	r.words = append(r.words, word)
	r.emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: strings.Join(r.words, "\n\n")})
}

// takeBack says a word and withdraws it, as when a model request is repeated.
func (r *run) takeBack() {
	r.say()
	r.sleep(r.ctx, 6*tick)
	last := len(r.words) - 1
	r.note("%s takes back %s", r.message.name, r.words[last])
	r.words, r.takenBack = r.words[:last], append(r.takenBack, r.words[last])
	r.emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: strings.Join(r.words, "\n\n")})
}

// tool says a word, and then calls a tool. It reports whether that was allowed.
func (r *run) tool(name string, call func() error) bool {
	r.say()
	id := r.newName("call-")
	r.emit(orchestrator.Event{Kind: orchestrator.ToolStarted, ID: id, Text: name})
	defer r.emit(orchestrator.Event{Kind: orchestrator.ToolEnded, ID: id})
	r.isWaiting = true
	_, err := ask(r.world, func() (any, error) { return nil, call() })
	r.isWaiting, r.workedAt = false, time.Now()
	if r.note("%s calls %s: %v", r.message.name, name, err); err != nil || r.ctx.Err() != nil || !r.survives() {
		return false
	}
	r.usedTool = true
	r.checkWork(r)
	return true
}

func (r *run) decide(action orchestrator.Action) bool {
	return r.tool(action.Name, func() error {
		if verdict := r.host.Decide(r.ctx, action); verdict.Refused {
			return orchestrator.Problem(verdict.Reason)
		}
		return nil
	})
}

func (r *run) write() {
	name := oneOf(r.luck, "a.md", "b.md")
	if isTaskFolder(r.plan.Folder) {
		name = r.plan.Folder + "/" + name
	}
	input := fmt.Appendf(nil, `{"file_path": "/workspace/%s", "content": "text"}`, name)
	if r.decide(orchestrator.Action{Kind: orchestrator.UseTool, Name: "Write", Input: input, Dir: path.Join("/workspace", r.plan.Folder)}) {
		if r.plan.Planning {
			r.violate("plan", r.message, "%s writes a file in plan mode", r.message.name)
		}
		assert.NoError(r.t, os.WriteFile(filepath.Join(r.home, "workspaces", r.plan.Agent, name), []byte(r.message.name), 0o644))
	}
}

func (r *run) work() {
	if r.decide(orchestrator.Action{Kind: orchestrator.UseTool, Name: "Bash", Input: json.RawMessage(`{"command": "make"}`), Dir: path.Join("/workspace", r.plan.Folder)}) {
		r.sleep(r.ctx, ticks(r.luck, 8, 20, 60))
	}
}

func (r *run) reachHost() {
	r.decide(orchestrator.Action{Kind: orchestrator.ReachHost, Name: "example.com:443"})
}

func (r *run) ask() {
	var answer orchestrator.Answer
	question := orchestrator.Question{Text: notice.Markdown("Go on?"), Options: []orchestrator.Option{{Label: "Yes"}, {Label: "No"}}, FreeText: true}
	r.tool("AskUserQuestion", func() (err error) {
		if verdict := r.host.Decide(r.ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "AskUserQuestion", Input: json.RawMessage(`{}`)}); verdict.Refused {
			return orchestrator.Problem(verdict.Reason)
		}
		answer, err = r.host.Ask(r.ctx, question)
		return err
	})
	if typed := r.messageIn(answer.Text); typed != nil {
		r.note("%s is the answer to the question of %s", typed.name, r.message.name)
		typed.isAnswer = true
	}
}

func (r *run) callHost(name, input string) (result string, ok bool) {
	ok = r.tool(name, func() (err error) {
		result, err = r.host.Call(r.ctx, name, json.RawMessage(input))
		return err
	})
	return result, ok
}

func (r *run) sendFile() { r.callHost("send_file", `{"path": "/workspace/CLAUDE.md"}`) }

func (r *run) delegate() {
	to := pick(r.luck, r.agents[:len(firstAgents)], len(firstAgents), func(a *agent) bool { return a != r.message.agent })
	delegation := r.newMessage("t", store.FromAgent, r.channels[to.ChannelID], r.message.author)
	delegation.agent, delegation.parent, delegation.script = to, r.message, newScript(r.luck, true)
	r.note("%s gives the delegation %s to %s", r.message.name, delegation.name, to.Name)
	if result, ok := r.callHost("delegate", fmt.Sprintf(`{"agent": %q, "task": %q}`, to.Name, delegation.text())); ok {
		delegation.isTaken = true
		r.delegations[delegationPattern.FindStringSubmatch(result)[1]] = delegation
	}
}

var delegationPattern = regexp.MustCompile(`[Dd]elegation (\d+)`)

// messageIn returns the message whose text is in another text, or nil.
func (w *world) messageIn(text string) *message {
	name, _, _ := strings.Cut(textPattern.FindString(text), ".")
	return w.byName[name]
}

// noteRun is the last hook before a box. It tells the simulation whose run that is, which a prompt to continue does not.
func (p *process) noteRun(_ context.Context, r *orchestrator.Run) error {
	defer p.lock()()
	if !p.isDead {
		m := p.identify(r.Message, p.agentNamed(r.Agent.Name))
		p.serving[boxKey(r.Agent.Name, r.Task.Folder())], m.wasCharged = m, true
		p.checkTree(m, r.Task)
		p.checkShare(m, r.Agent.ServedAt)
	}
	return nil
}

// identify finds a stored message, or adds it if DisClaw has made it by itself.
func (w *world) identify(stored store.Message, a *agent) *message {
	if at := slices.IndexFunc(w.messages, func(m *message) bool { return m.sourceID == stored.SourceID }); at >= 0 {
		return w.messages[at]
	}
	m := w.messageIn(stored.Text)
	kind, number, _ := strings.Cut(stored.SourceID, ":")
	isConflict := strings.HasSuffix(number, ":conflict")
	switch {
	case m != nil:
	case kind == "task":
		m = w.delegations[number]
	case isPress(kind) && !isConflict:
		m = pick(w.luck, w.messages, 1, func(m *message) bool {
			return m.pressed == kind && m.sourceID == "" && m.channel.id == stored.ChannelID
		})
		if m == nil {
			w.violate("button", nil, "%s is in %s, where nobody pressed its button", stored.SourceID, stored.ChannelID)
		}
	}
	if m == nil {
		m = w.newMessage("m", stored.Origin, w.channels[stored.ChannelID], stored.Author)
		m.agent, m.sentAt, m.owed, m.script = a, stored.SentAt, nil, newScript(w.luck, false)
		m.parent, m.isFollowUp = w.delegations[number], isConflict
		m.mayStop = m.parent == nil && !isConflict // a crash or a restore has hidden what it grew from
	}
	m.sourceID = stored.SourceID
	w.note("%s is %s", m.name, m.sourceID)
	return m
}

// identifyAll is for the messages that ended before they had a run.
func (w *world) identifyAll() {
	ctx, db := context.Background(), w.process.db
	rows, err := ask(w, func() ([]store.Excerpt, error) { return db.AllMessages(ctx, store.Page{Size: math.MaxInt32}) })
	assert.NoError(w.t, err)
	for _, row := range rows {
		if a := w.agentNamed(row.AgentName); row.Origin != store.FromChat && !a.isGone {
			w.outside(func() { row.Message, _, err = db.MessageWithAgent(ctx, row.ID) })
			assert.NoError(w.t, err)
			w.identify(row.Message, a)
		}
	}
}
