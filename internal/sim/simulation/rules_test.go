package simulation

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// DisClaw's longest pause between two tries is 30 seconds, and it reports what has failed for a minute.
const blockedAfter, stuckAfter = 45 * time.Second, 100 * time.Second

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
		if later.agent == m.agent && w.treeOf(later) == w.treeOf(m) && m.position > 0 && later.position > m.position && len(later.runs) > 0 && !m.isRestored && !m.isHeldBack {
			w.violate("order", m, "%s runs after %s, which came later", m.name, later.name)
		}
	}
	switch other := w.treeOf(m).running; {
	case other != nil:
		w.violate("cap", m, "%s runs beside %s", m.name, other.message.name)
	case m.isStopped:
		w.violate("stop", m, "%s runs after it was stopped", m.name)
	case m.isOffered:
		w.violate("restore", m, "%s runs after a restore, though nobody asked for that", m.name)
	case m.isAnswer:
		w.violate("doubled", m, "%s runs, though it was the answer to a question", m.name)
	case m.author.ID == guest.ID && w.guestIsRevoked:
		w.violate("access", m, "%s runs, though its author has lost access", m.name)
	}
	if root := m.root(); root != m && root.reaction == store.ReactionStopped && !root.isRestored && time.Since(root.reactedAt) > 0 && !w.wasTroubled(m) {
		w.violate("stop", m, "%s runs, though it grew from %s, which was stopped", m.name, root.name)
	}
	if ran := w.count(m.agent, func(other *message) bool { return other == m || len(other.runs) > 0 }); w.dailyRuns > 0 && ran > w.dailyRuns && w.restores == 0 {
		w.violate("budget", m, "%s is one of %d messages to run, with a budget of %d", m.name, ran, w.dailyRuns)
	}
	w.checkCap(m)
}

func (w *world) count(a *agent, counts func(*message) bool) (count int) {
	for _, m := range w.messages {
		if m.agent == a && counts(m) {
			count++
		}
	}
	return count
}

// checkProgress follows every pause between two events.
func (w *world) checkProgress() {
	p := w.up()
	if p == nil {
		return
	}
	isReported := func() bool {
		stuck, _ := ask(w, func() ([]orchestrator.Stuck, error) { return p.core.AllStuck(), nil })
		return len(stuck) > 0 || p.isDead
	}
	for _, in := range w.channels {
		if since := maxTime(in.failingSince, p.startedAt); !in.failingSince.IsZero() && w.has(chatDown) && time.Since(since) > stuckAfter && !isReported() {
			w.violate("stuck", nil, "posts in %s have failed for %s, and nothing is reported", in.id, time.Since(since))
			return
		}
	}
	for _, a := range w.agents {
		queue, rows := p.unfinished(a)
		seen := map[*tree]bool{}
		for i, m := range queue {
			in := w.treeOf(m)
			if seen[in] || a.isGone || w.up() == nil {
				continue
			}
			seen[in] = true
			since := maxTime(p.startedAt, rows[i].AdmittedAt)
			freeFrom, idleSince := w.freeFrom(m, rows[i]), time.Now()
			if len(w.allRunning()) == 0 {
				idleSince = w.workedAt
			}
			if idleSince.Before(freeFrom) { // Runs that get nowhere are no cause.
				freeFrom = idleSince
			}
			if waited := time.Since(maxTime(maxTime(since, freeFrom), w.calmFor(a))); waited > blockedAfter {
				w.violate("blocked", m, "%s has waited for %s, though its tree and a slot are free and nothing is wrong with it", m.name, waited)
			} else if waited := time.Since(maxTime(since, idleSince)); waited > stuckAfter && w.hasLasted(stuckAfter) && !isReported() && !p.isBrieflyHeld(m, waited) {
				w.violate("stuck", m, "%s has waited for %s, and nothing is reported", m.name, waited)
			}
		}
	}
}

// calmFor returns when the last fault that holds up an agent is over.
func (w *world) calmFor(a *agent) time.Time {
	if a.mayUseOpus {
		return maxTime(w.calmFrom, w.opusCalmFrom)
	}
	return w.calmFrom
}

// isBrieflyHeld reports whether /status names a limit or an overload, which counts as stuck only after five minutes.
// The check may also fall on the instant of a new try.
func (p *process) isBrieflyHeld(m *message, waited time.Duration) bool {
	status, _ := ask(p.world, func() (orchestrator.Status, error) {
		return p.core.Status(context.Background(), admin, m.agent.Agent, m.channel.id)
	})
	why, isTried := status.WaitingFor.Error(), status.Running != nil
	return waited < 6*time.Minute && (isTried || strings.Contains(why, "limit is reached") || strings.Contains(why, "overloaded") || strings.Contains(why, "about to start"))
}

// hasLasted reports whether a fault that holds up messages has been there all that time.
func (w *world) hasLasted(d time.Duration) bool {
	for f, since := range w.since {
		if w.has(f) && time.Since(since) > d && f != filesFail && f != chatDown && f != chatFlaky {
			return true
		}
	}
	return false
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
	for _, r := range w.allRunning() {
		if r.message != m && !r.isWaiting && r.ctx.Err() == nil && !r.isDead {
			working++
		}
	}
	if working > w.slots {
		w.violate("cap", m, "with %s, %d runs are at work", m.name, working)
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
	if slices.ContainsFunc(w.messages, func(m *message) bool { return slices.Contains(m.stopButtons, action) }) && w.restores == 0 {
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

// checkRate wants a refused message to be one too many of those that its author sent, when each counts once.
func (w *world) checkRate(m *message) {
	near := 0
	for _, other := range w.messages {
		isSent := (other.origin == store.FromChat || other.origin == store.FromCommand) && !other.isFollowUp
		if isSent && other.author.ID == m.author.ID && other.sentAt.Sub(m.sentAt).Abs() < time.Minute && other.reaction != store.ReactionThrottled {
			near++
		}
	}
	if m.reaction != store.ReactionThrottled && (w.perMinute == 0 || near <= w.perMinute) && !m.isRestored {
		w.violate("rate", m, "%s is refused as too fast, with %d messages in a minute and a limit of %d", m.name, near, w.perMinute)
	}
}

// checkDeletion comes before DisClaw deletes a channel.
func (w *world) checkDeletion(in *channel) {
	written := w.count(in.agent, func(m *message) bool {
		return m.origin == store.FromChat && (in.foundEmptyAt.IsZero() || m.sentAt.Before(in.foundEmptyAt))
	})
	if !in.agent.isDeleted && written > 0 {
		w.violate("lost", nil, "%s is deleted with %d messages, though nobody deleted its agent", in.id, written)
	}
}

// checkEnd comes when all faults are lifted and nothing is left to do.
func (w *world) checkEnd() {
	shown := w.checkPosts()
	w.identifyAll()
	for _, m := range w.messages {
		if m.agent != nil && !m.agent.isGone {
			w.checkOutcome(m, shown)
		}
	}
	for number, delegation := range w.delegations {
		w.checkDelegation(number, delegation)
	}
}

// checkDelegation wants the agent that gave a delegation to hear of its end, once.
func (w *world) checkDelegation(number string, delegation *message) {
	var told int
	for _, p := range delegation.parent.channel.posts {
		if !p.isForgotten && (strings.Contains(p.Text, "answered delegation "+number+".") || strings.Contains(p.Text, "finish delegation "+number+".")) {
			told++
		}
	}
	if told > 1 || told == 0 && !w.mayBeStopped(delegation) && !w.hasLostAccess(delegation) {
		w.violate("delegation", delegation, "the end of %s, which is delegation %s, is told %d times", delegation.name, number, told)
	}
}

func (w *world) hasLostAccess(m *message) bool { return m.author.ID == guest.ID && w.guestWasOut }

// checkPosts returns the words that people can see.
func (w *world) checkPosts() map[string]*post {
	shown := map[string]*post{}
	for _, in := range w.channels {
		newest := 0
		for _, p := range in.posts {
			for _, word := range p.words {
				number, _ := strconv.Atoi(word[1:])
				// A restored DisClaw cannot know what the lost one went on to post, so it shows an unfinished turn from its start.
				if other := shown[word]; other != nil && other.restores == p.restores {
					w.violate("doubled", nil, "%s is in posts %d and %d", word, other.id, p.id)
				} else if number < newest && w.restores == 0 {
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
	lostAccess := w.hasLostAccess(m)
	if row.ID == 0 && outcome == store.NoReaction {
		if isOwed := m.origin == store.FromChat || m.isTaken && !m.isRestored; isOwed && !m.isDeleted && !m.isAnswer && !lostAccess {
			w.violate("lost", m, "%s was never stored", m.name)
		}
		return
	}
	w.total.outcomes[string(outcome)]++
	var last *run
	for _, last = range m.runs {
		w.checkWords(last, shown)
	}
	isAnswered := last != nil && last.outcome == orchestrator.Answered
	switch outcome {
	case store.ReactionDone:
		if row.Kind == store.TypedAnswer && !m.isAnswer && !m.isRestored {
			w.checkKept(m)
		} else if needsAgent := row.Kind != store.Reset && m.pressed != endsTask; needsAgent && !isAnswered && !m.isAnswer && !m.isRestored {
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

// checkKept wants an answer that the agent did not get to be stored with the message that asked, for its next run.
func (w *world) checkKept(answer *message) {
	for _, m := range w.messages {
		if m.channel == answer.channel && m.sourceID != "" {
			_, row := w.outcomeOf(m)
			if slices.ContainsFunc(row.Parts, func(part store.Part) bool { return w.messageIn(part.Text) == answer }) {
				return
			}
		}
	}
	w.violate("unheard", answer, "%s was taken as the answer to a question, and the agent can never get it", answer.name)
}

// mayBeStopped lets a stop end all the work that grew from one message.
func (w *world) mayBeStopped(m *message) bool {
	return slices.ContainsFunc(w.messages, func(other *message) bool {
		return other.root() == m.root() && (other.mayStop || other.isRestored || other.agent.isGone)
	})
}

func (w *world) checkFailure(m *message, row store.Message, lostAccess bool) {
	reason := row.Reason.Error()
	isTold := m.origin != store.FromChat || m.isDeleted || slices.ContainsFunc(m.channel.posts, func(p *post) bool {
		return p.ReplyTo == m.sourceID || strings.Contains(p.Text, render.Words(row.Reason)+"\nThe same goes for")
	})
	switch {
	case !isTold:
		w.violate("outcome", m, "%s failed, and no post says why", m.name)
	case strings.Contains(reason, "is used up"):
		others := w.count(m.agent, func(other *message) bool { return other != m && other.wasCharged })
		if (w.dailyRuns == 0 || others < w.dailyRuns || len(m.runs) > 0) && (w.dailyTokens == 0 || m.agent.tokens < w.dailyTokens) && w.restores == 0 {
			w.violate("budget", m, "%s is refused after %d other messages and %d tokens: %s", m.name, others, m.agent.tokens, reason)
		}
	case m.channel != nil && m.channel.mayHaveEnded && strings.Contains(reason, "This task has ended"):
	case strings.Contains(reason, "That plan no longer waits") && slices.ContainsFunc(w.messages, func(other *message) bool {
		// It went first, and changed the plan. So does one from before a restore that is run after all.
		return other != m && other.channel == m.channel && (other.sentAt.Equal(m.sentAt) || other.isRestored && other.reactedAt.After(m.sentAt))
	}):
	case !m.mayFail && !lostAccess && !w.wasTroubled(m):
		w.violate("outcome", m, "%s failed for no cause: %s", m.name, reason)
	}
}

// checkWords wants all that was said to be shown.
func (w *world) checkWords(r *run, shown map[string]*post) {
	m := r.message
	for _, word := range r.takenBack {
		if shown[word] != nil && !r.isCutOff && !shown[word].isForgotten {
			w.violate("words", m, "%s was taken back by %s, and is still shown", word, m.name)
		}
	}
	for _, word := range r.words {
		if !r.isCutOff && (shown[word] == nil || shown[word].channel != m.channel) {
			w.violate("words", m, "%s was said for %s, and is not shown in its channel", word, m.name)
		}
	}
}
