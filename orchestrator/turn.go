package orchestrator

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/store"
)

// A Turn is a message's words and steps, with what only a run at work knows. Every surface draws from it.
type Turn struct {
	store.Turn
	// Answer is the part of Said that concludes it, once there is one.
	Answer string
	// Tool is the summary of the latest tool call that has not ended, and Plan the progress on the agent's to-do list.
	Tool string
	Plan Event
	// Preparing is the slow step that the box waits for, if any. Asking is set while the run waits for a person.
	Preparing string
	Asking    bool

	// unstored are the details of steps that the store lacks.
	unstored []store.StepDetail
}

// Doing says in a few words what the agent is at.
func (t Turn) Doing() string {
	const maxTool, maxStep = 40, 22
	doing := "Working"
	if t.Tool != "" {
		doing = "Running " + notice.Shorten(t.Tool, maxTool)
	}
	if t.Asking {
		doing = "Waiting for an answer"
	}
	if t.Plan.Total > 0 {
		doing += strings.TrimRight(fmt.Sprintf(" · %d/%d %s", t.Plan.Done, t.Plan.Total, notice.Shorten(t.Plan.Text, maxStep)), " ")
	}
	return doing
}

const (
	paragraphBreak = "\n\n"
	// cutMark stands where words were left out, and maxAnswer is the room kept after it for the conclusion.
	cutMark   = "\n\n*[Words beyond the limit of 4 MiB are left out.]*"
	maxAnswer = 64 << 10
)

// A record builds a Turn from a run's events. An event costs the same however long the turn is:
// the words are joined and masked only when they are read.
type record struct {
	secrets *secret.Set
	changed retry.Signal

	mu sync.Mutex
	// turn has the steps, whose offsets count unmasked words. Its Said is what earlier boxes said, and written is this box's.
	turn    Turn
	written string
	// complete is the length of written at the last step. Past that, it may end in the start of a secret.
	complete int
	// isResuming is set until a later box has done more than repeat what the last one said.
	isResuming bool
	// open has each tool call that has not ended, and calls the position of every one counted from 1, by the engine's id.
	open  map[string]openCall
	calls map[string]int
	// detailBytes is how much of inputs and results has been kept.
	detailBytes int
	refused     map[string]bool
	seen        map[traffic]bool
}

func newRecord(secrets *secret.Set) *record {
	return &record{
		secrets: secrets, changed: retry.NewSignal(),
		open: map[string]openCall{}, calls: map[string]int{}, refused: map[string]bool{}, seen: map[traffic]bool{},
	}
}

// traffic is a verdict of the gateway's, in brief.
type traffic struct {
	summary string
	refused bool
}

// isRepeated reports whether it was called with the same value before.
func (r *record) isRepeated(t traffic) bool {
	const maxSeen = 1000
	r.mu.Lock()
	defer r.mu.Unlock()
	repeated := r.seen[t]
	if len(r.seen) < maxSeen {
		r.seen[t] = true
	}
	return repeated
}

func (r *record) observe(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch event.Kind {
	case Wrote:
		r.write(event.Text)
	case ToolStarted:
		r.startCall(store.UsedTool, event)
	case ToolEnded:
		r.endCall(event)
	case ToolRejected:
		r.startCall(store.MisusedTool, event)
		r.endCall(event)
	case Planned:
		event.Text = r.secrets.MaskClipped(event.Text)
		r.turn.Plan = event
	case Alive:
		return
	}
	r.changed.Send()
}

// write takes all that this box has said. A box that starts over with the words of the last does not say them twice.
func (r *record) write(text string) {
	if r.isResuming {
		from := 0
		if steps := r.turn.Steps; len(steps) > 0 {
			from = steps[len(steps)-1].At
		}
		switch last := strings.TrimPrefix(r.turn.Said[from:], paragraphBreak); {
		case last != "" && strings.HasPrefix(text, last):
			r.turn.Said, r.isResuming = r.turn.Said[:from], false
		case strings.HasPrefix(last, text):
			return
		default:
			r.resume()
		}
	}
	r.written = text
	if len(text) < r.complete { // words were taken back
		r.complete = len(text)
	}
	for i := len(r.turn.Steps) - 1; i >= 0 && r.turn.Steps[i].At > r.length(); i-- {
		r.turn.Steps[i].At = r.length()
	}
}

func (r *record) resume() {
	r.isResuming = false
	r.appendStep(store.Step{Kind: store.Resumed})
}

func (r *record) separator() string {
	if r.turn.Said == "" || r.written == "" {
		return ""
	}
	return paragraphBreak
}

func (r *record) length() int { return len(r.turn.Said) + len(r.separator()) + len(r.written) }

// add appends a step that the engine does not report. describe is called with mu held, if the step is kept.
func (r *record) add(step store.Step, describe func() store.StepDetail) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.appendStep(step) {
		r.keep(describe())
	}
	r.changed.Send()
}

// appendStep reports whether it kept the step. The agent has finished its sentence by then, unless it
// is an added message or a refusal, which can come at any time. A refusal that repeats is left out.
func (r *record) appendStep(step store.Step) bool {
	if r.isResuming {
		r.resume()
	}
	isRefusal := step.Kind == store.WasRefused
	if !isRefusal && step.Kind != store.Steered {
		r.complete = len(r.written)
	}
	if len(r.turn.Steps) >= store.MaxSteps || isRefusal && r.refused[step.Summary] {
		return false
	}
	if isRefusal {
		r.refused[step.Summary] = true
	}
	step.At = r.length()
	r.turn.Steps = append(r.turn.Steps, step)
	return true
}

// prepare sends no signal, since a draft would have nothing in it.
func (r *record) prepare(step string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn.Preparing = step
}

// restore begins the record with what the message's earlier runs said and did.
func (r *record) restore(earlier store.Turn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn.Turn = earlier
	for i, step := range earlier.Steps {
		// The store masks secrets that are newer than the words, which moves them.
		r.turn.Steps[i].At = min(step.At, len(earlier.Said))
		r.refused[step.Summary] = r.refused[step.Summary] || step.Kind == store.WasRefused
	}
}

// beginBox keeps what an earlier box said, and ends its tool calls.
func (r *record) beginBox() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn.Turn, r.turn.Preparing = r.masked(), ""
	r.written, r.complete, r.isResuming = "", 0, r.turn.Said != ""
	r.abandonCalls()
}

// conclude adds an answer that the engine did not report as it was written.
func (r *record) conclude(answer string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn.Answer, r.complete = strings.TrimRight(answer, " \n"), len(r.written)
	// A steered run's answer joins several, with more said between them, so its last paragraph decides.
	closing := strings.TrimSpace(r.turn.Answer[strings.LastIndex(r.turn.Answer, paragraphBreak)+1:])
	if said := r.secrets.Mask(r.written); !strings.HasSuffix(strings.TrimSpace(said), closing) {
		r.write(strings.TrimLeft(r.written+paragraphBreak+r.turn.Answer, "\n"))
		r.complete = len(r.written)
	}
}

func (r *record) current() Turn {
	r.mu.Lock()
	defer r.mu.Unlock()
	turn, latest := r.turn, -1
	turn.Turn = r.masked()
	for _, call := range r.open {
		latest = max(latest, call.Position)
	}
	if latest >= 0 {
		turn.Tool = turn.Steps[latest].Summary
	}
	return turn
}

// masked returns a copy of the words and steps without the secrets, within store.MaxSaid.
func (r *record) masked() store.Turn {
	mask := r.secrets.Mask
	if len(r.written) > r.complete {
		mask = r.secrets.MaskPartial
	}
	raw := r.turn.Said + r.separator() + r.written
	turn := store.Turn{Said: shortened(mask(raw)), Steps: slices.Clone(r.turn.Steps)}
	if turn.Said != raw {
		from, at := 0, 0
		for i, step := range turn.Steps {
			from, at = max(from, step.At), at+len(r.secrets.Mask(raw[from:max(from, step.At)]))
			turn.Steps[i].At = min(at, len(turn.Said))
		}
	}
	return turn
}

// shortened keeps the start of words that pass the limit, and their end, which has the conclusion.
func shortened(said string) string {
	if len(said) <= store.MaxSaid {
		return said
	}
	start, end := said[:store.MaxSaid-len(cutMark+paragraphBreak)-maxAnswer], said[len(said)-maxAnswer:]
	return strings.ToValidUTF8(start+cutMark+paragraphBreak+end, "")
}
