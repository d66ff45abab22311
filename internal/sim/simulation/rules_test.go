package simulation

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var wordPattern = regexp.MustCompile(`\bw\d+\b`)

func isFinal(r store.Reaction) bool {
	return r != store.NoReaction && r != store.ReactionSeen && r != store.ReactionWaiting
}

// mayBeAnswered is true from the moment in which the agent has finished, unless a crash has lost that answer.
func (m *message) mayBeAnswered() bool {
	return len(m.owed) == 0 || m.isAnswer || slices.ContainsFunc(m.runs, func(r *run) bool { return r.isOver && r.outcome == orchestrator.Answered && !r.isCutOff })
}

// checkStart comes before an agent gets a prompt.
func (w *world) checkStart(r *run, prompt orchestrator.Prompt) {
	m := r.message
	for _, earlier := range m.runs {
		if earlier.outcome == orchestrator.Answered && !earlier.isCutOff {
			w.violate("doubled", m, "%s runs again after its answer", m.name)
		}
		if earlier.usedTool && w.messageIn(prompt.Text) == m && !strings.Contains(strings.ToLower(prompt.Text), "continue") {
			w.violate("repeat", m, "the prompt of %s is repeated after a tool", m.name)
		}
	}
	for _, later := range w.messages {
		if later.agent == m.agent && m.position > 0 && later.position > m.position && len(later.runs) > 0 && !m.isRestored {
			w.violate("order", m, "%s runs after %s, which came later", m.name, later.name)
		}
	}
	switch {
	case m.agent.running != nil:
		w.violate("cap", m, "%s runs beside %s", m.name, m.agent.running.message.name)
	case m.isStopped:
		w.violate("stop", m, "%s runs after it was stopped", m.name)
	case m.isOffered:
		w.violate("restore", m, "%s runs after a restore, though nobody asked for that", m.name)
	case m.isAnswer:
		w.violate("doubled", m, "%s runs, though it was the answer to a question", m.name)
	case m.author.ID == guest.ID && w.guestIsRevoked:
		w.violate("access", m, "%s runs, though its author has lost access", m.name)
	}
	w.checkCap(m)
}

// checkWork comes before a tool has its effect.
func (w *world) checkWork(r *run) {
	if r.message.isStopped {
		w.violate("stop", r.message, "%s uses a tool after it was stopped", r.message.name)
	}
	w.checkCap(r.message)
}

func (w *world) checkCap(m *message) {
	working := 1
	for _, a := range w.agents {
		if r := a.running; a != m.agent && r != nil && !r.isWaiting && r.ctx.Err() == nil && !r.isDead {
			working++
		}
	}
	if working > w.slots {
		w.violate("cap", m, "with %s, %d agents work", m.name, working)
	}
}

// checkAnswer comes when an agent has finished.
func (w *world) checkAnswer(r *run) {
	m := r.message
	for i, text := range m.owed {
		heard := r.memory.heard[text]
		for edit := m.edits; i == 0 && !heard && edit > 0 && m.name+"."+strconv.Itoa(edit) != text; edit-- {
			heard = r.memory.heard[m.name+"."+strconv.Itoa(edit)] // a later edit will do
		}
		if !heard && !w.wasLeftOut(m, text) {
			w.violate("unheard", m, "the agent answers %s without having heard %s", m.name, text)
		}
	}
}

func (w *world) wasLeftOut(m *message, text string) bool { return text == m.file() && w.wasTroubled(m) }

// wasTroubled reports whether the disk or the store has failed since a message was sent.
func (w *world) wasTroubled(m *message) bool { return m.sentAt.Before(w.troubledUntil) }

// checkPost follows every revision of a post.
func (w *world) checkPost(p *post, key string) {
	if p.key != key && !p.isForgotten {
		w.violate("lost", nil, "post %d in %s is overwritten by another", p.id, p.channel.id)
	}
	for _, other := range p.channel.posts {
		if other != p && other.key == p.key && !other.isForgotten {
			w.violate("doubled", nil, "posts %d and %d in %s are the same", other.id, p.id, p.channel.id)
		}
	}
	for _, b := range p.Buttons {
		if b.Label == "Stop" {
			w.noteStopButton(p, b.Action)
		}
	}
}

// noteStopButton lets a Stop button stop any message that has run in its channel and is not known to be over.
func (w *world) noteStopButton(p *post, action string) {
	if slices.ContainsFunc(w.messages, func(m *message) bool { return slices.Contains(m.stopButtons, action) }) && !w.wasRestored {
		return
	}
	for _, m := range w.messages {
		if m.channel == p.channel && m.wasCharged && !isFinal(m.reaction) {
			m.stopButtons = append(m.stopButtons, action)
		}
	}
}

// checkReaction comes before a message's reaction changes.
func (w *world) checkReaction(m *message, wanted store.Reaction) {
	if isFinal(m.reaction) && wanted != m.reaction && !m.isRestored {
		w.violate("outcome", m, "%s had the outcome %q, and now gets %q", m.name, m.reaction, wanted)
	}
	if wanted == store.ReactionThrottled {
		w.checkRate(m)
	}
}

// checkRate wants a refused message to be one too many, when each message counts once.
func (w *world) checkRate(m *message) {
	near := 0
	for _, other := range w.messages {
		if other.author.ID == m.author.ID && other.origin != store.FromAgent && other.sentAt.Sub(m.sentAt).Abs() < time.Minute && other.reaction != store.ReactionThrottled {
			near++
		}
	}
	if m.reaction != store.ReactionThrottled && (w.perMinute == 0 || near <= w.perMinute) && !m.isRestored {
		w.violate("rate", m, "%s is refused as too fast, with %d messages in a minute and a limit of %d", m.name, near, w.perMinute)
	}
}

// checkDeletion comes before DisClaw deletes a channel.
func (w *world) checkDeletion(*channel) {}

// checkEnd comes when all faults are lifted and nothing is left to do.
func (w *world) checkEnd() {
	shown := w.checkPosts()
	for _, m := range w.messages {
		if m.agent != nil && !m.agent.isGone {
			w.checkOutcome(m, shown)
		}
	}
}

// checkPosts returns the words that people can see.
func (w *world) checkPosts() map[string]*post {
	shown := map[string]*post{}
	for _, in := range w.channels {
		newest := 0
		for _, p := range in.posts {
			for _, word := range wordPattern.FindAllString(p.Text, -1) {
				number, _ := strconv.Atoi(word[1:])
				if other := shown[word]; other != nil {
					w.violate("doubled", nil, "%s is in posts %d and %d", word, other.id, p.id)
				} else if number < newest && !w.wasRestored {
					w.violate("order", nil, "%s stands below w%d in %s", word, newest, in.id)
				}
				shown[word], newest = p, max(newest, number)
			}
			isLive := func(b store.Button) bool {
				return slices.Contains([]string{"Stop", "Yes", "Allow once", "Run them"}, b.Label)
			}
			if !p.isForgotten && in.agent != nil && !in.agent.isGone && slices.ContainsFunc(p.Buttons, isLive) {
				w.violate("leftover", nil, "post %d in %s still has the buttons %v", p.id, in.id, p.Buttons)
			}
		}
	}
	return shown
}

// outcomeOf is what people see of a message in the chat. Any other has its outcome in the dashboard.
func (w *world) outcomeOf(m *message) (store.Reaction, store.Message) {
	row, err := ask(w, func() (store.Message, error) { return w.process.db.MessageFrom(context.Background(), m.sourceID) })
	if m.origin == store.FromChat && !m.isDeleted && !m.isRestored {
		return m.reaction, row
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		w.violate("outcome", m, "%s cannot be read: %v", m.name, err)
	}
	return row.Reaction, row
}

func (w *world) checkOutcome(m *message, shown map[string]*post) {
	outcome, row := w.outcomeOf(m)
	lostAccess := m.author.ID == guest.ID && w.guestWasOut
	if row.ID == 0 && outcome == store.NoReaction {
		if isOwed := m.origin == store.FromChat || m.position != 0; isOwed && !m.isDeleted && !m.isAnswer && !lostAccess {
			w.violate("lost", m, "%s was never stored", m.name)
		}
		return
	}
	w.total.outcomes[string(outcome)]++
	var last *run
	for _, last = range m.runs {
		w.checkWords(last, outcome, shown)
	}
	isAnswered := last != nil && last.outcome == orchestrator.Answered
	switch outcome {
	case store.ReactionDone:
		if !isAnswered && !m.isAnswer && !m.isRestored {
			w.violate("outcome", m, "%s is marked as done, though the agent did not answer it", m.name)
		}
	case store.ReactionStopped:
		if !w.mayBeStopped(m) && !lostAccess {
			w.violate("stop", m, "%s was stopped, though nobody asked for that", m.name)
		}
	case store.ReactionFailed:
		w.checkFailure(m, row, lostAccess)
	case store.ReactionThrottled:
	default:
		w.violate("outcome", m, "%s has no outcome: it is %s, with the reaction %q", m.name, row.State, outcome)
	}
}

// mayBeStopped lets a stop end all the work that grew from one message.
func (w *world) mayBeStopped(m *message) bool {
	return slices.ContainsFunc(w.messages, func(other *message) bool {
		return other.root() == m.root() && (other.mayStop || other.isRestored || other.agent.isGone)
	})
}

func (w *world) checkFailure(m *message, row store.Message, lostAccess bool) {
	reason := row.Reason.Error()
	isTold := m.origin != store.FromChat || m.isDeleted || slices.ContainsFunc(m.channel.posts, func(p *post) bool { return p.ReplyTo == m.sourceID })
	switch {
	case !isTold:
		w.violate("outcome", m, "%s failed, and no post says why", m.name)
	case strings.Contains(reason, "budget") && (w.dailyRuns > 0 || w.dailyTokens > 0):
	case !m.mayFail && !lostAccess && !w.wasTroubled(m):
		w.violate("outcome", m, "%s failed for no cause: %s", m.name, reason)
	}
}

// checkWords wants all that was said to be shown.
func (w *world) checkWords(r *run, outcome store.Reaction, shown map[string]*post) {
	m := r.message
	for _, word := range r.takenBack {
		if shown[word] != nil && !r.isCutOff && !shown[word].isForgotten {
			w.violate("words", m, "%s was taken back by %s, and is still shown", word, m.name)
		}
	}
	if r.outcome != orchestrator.Answered || r.isCutOff || outcome != store.ReactionDone {
		return
	}
	for _, word := range r.words[len(r.words)-1:] {
		if shown[word] == nil || shown[word].channel != m.channel {
			w.violate("words", m, "%s was said for %s, and is not shown in its channel", word, m.name)
		}
	}
}
