package orchestrator

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

const (
	pausesFact = "pauses"
	// allModels stands for the model of a pause that holds the whole queue.
	allModels = ""
	// checkEvery is how often DisClaw looks whether the cause of a pause is gone.
	checkEvery = time.Second
	// A run is tried after maxPause anyway, in case the cause has gone unseen. For a usage limit,
	// which another plan would lift, it is maxLimitPause.
	firstPause, maxPause, maxLimitPause = 30 * time.Second, 15 * time.Minute, time.Hour
	// A pause is over if no run has met its cause again within overAfterCheck. A limit cannot be checked, so it has longer.
	overAfterCheck, overAfterLimit = 5 * time.Second, 30 * time.Second
	// A limit that lifts within briefLimit shows as stuck only if it keeps coming back for that long.
	briefLimit = 5 * time.Minute
	// engineUnavailable is the cause for ErrEngineUnavailable. The others are kinds of Outcome.
	engineUnavailable OutcomeKind = "engine_away"
)

// A pause holds the messages for one model, or all, for a cause that each of their runs would meet.
// It is stored, so that a restart neither tries early nor announces it again.
type pause struct {
	// ID lasts through failed tries until a run is answered. Each channel is told once for each ID.
	ID    string      `json:"id"`
	Model string      `json:"model,omitempty"`
	Cause OutcomeKind `json:"cause"`
	// Credential is the CredentialID that met the cause.
	Credential string    `json:"credential,omitempty"`
	Until      time.Time `json:"until"`
	// LiftsAt is the time that people were told, if any.
	LiftsAt time.Time `json:"lifts_at"`
	Tries   int       `json:"tries"`

	detail notice.Notice
	phase  pausePhase
	// since is when the phase began.
	since time.Time
}

type pausePhase int

const (
	// pauseOver is kept until a run is answered, so that a cause that comes back is not announced again.
	pauseOver pausePhase = iota
	pauseHolds
	// pauseTrying lets runs start, and still shows as stuck.
	pauseTrying
)

func (p pause) reason() notice.Notice {
	const kept = "%s Messages are kept, and run by themselves %s."
	switch p.Cause {
	case engineUnavailable:
		return notice.New(kept, p.detail, "when it is back")
	case Unauthorized:
		return notice.New(kept, notice.New("%s Mend the account, or put a working `CLAUDE_CODE_OAUTH_TOKEN` or `ANTHROPIC_API_KEY` in `.env`; "+
			"no restart is needed.", p.detail.Or(notice.Markdown("The model's service rejected the credential."))), "after that")
	}
	whose, sooner := notice.Markdown("The model's"), notice.Markdown("put another credential in `.env`")
	if p.Model != allModels {
		whose, sooner = notice.New("The `%s` model's", p.Model), notice.New("choose another model with %s or %s, or %s", notice.Command("model"), notice.ConfigureAgent, sooner)
	}
	reason := notice.New(kept, notice.New("%s usage limit is reached. It lifts %s.", whose, notice.In(p.LiftsAt)), "then")
	if p.LiftsAt.IsZero() {
		reason = notice.New(kept, notice.New("%s rate limit is reached.", whose), "when it lifts")
	}
	return notice.New("%s To go on sooner, %s.", reason, sooner)
}

func (p pause) stuckKey() string { return "pause:" + string(p.Cause) + "/" + p.Model }

func (p pause) stuck() Stuck {
	s := Stuck{What: notice.Markdown("The queue"), Why: p.reason(), EndsByItself: p.Cause == Limited}
	if p.Model != allModels {
		s.What = notice.New("Messages for the `%s` model", p.Model)
	}
	if p.Cause == Limited && time.Until(p.Until) < briefLimit {
		s.After = briefLimit
	}
	return s
}

type pauseList struct {
	mu      sync.Mutex
	byModel map[string]pause
	added   retry.Signal
}

func (l *pauseList) all() map[string]pause {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.byModel)
}

// Paused returns why the whole queue waits. It is empty if the queue does not.
func (o *Orchestrator) Paused() notice.Notice { return o.pausedFor(allModels) }

// pausedFor returns why the messages for a model wait, if they do.
func (o *Orchestrator) pausedFor(model string) notice.Notice {
	pauses := o.pauses.all()
	for _, p := range []pause{pauses[allModels], pauses[model]} {
		if p.phase == pauseHolds {
			return p.reason()
		}
	}
	return notice.Notice{}
}

func (o *Orchestrator) credentialID() string {
	if o.opts.CredentialID == nil {
		return ""
	}
	return o.opts.CredentialID()
}

// AgentChanged makes the queue look again, since an agent's new model may not be paused.
func (o *Orchestrator) AgentChanged() { o.queue.wake() }

// CheckEngine pauses the queue if the engine is unavailable, so that this shows before a message meets it.
func (o *Orchestrator) CheckEngine(ctx context.Context) {
	if err := o.opts.Engine.Check(ctx); errors.Is(err, ErrEngineUnavailable) && o.queue.isOpen.Load() && o.Paused().IsEmpty() {
		o.addPause(pause{Cause: engineUnavailable, detail: Explain(err)})
	}
}

// pauseFor holds the messages that would meet the same limit or rejection as this run.
func (r *Run) pauseFor(outcome Outcome) {
	p := pause{Cause: outcome.Kind, Credential: r.credential, LiftsAt: outcome.RetryAt, detail: notice.Markdown(outcome.Text)}
	if outcome.ModelOnly {
		p.Model = r.o.modelOf(r.Agent, r.chosen.Model)
	}
	r.o.addPause(p)
}

// reportOverload shows an overload that lasts. It pauses nothing, since other requests may pass.
func (r *Run) reportOverload(nextTry time.Duration) {
	r.o.SetStuck(overloadKey(r.Agent), Stuck{
		What: notice.New("Messages to %s", notice.Text(r.Agent.Name)), Agent: r.Agent.Name,
		Why: notice.Markdown("The model's service is overloaded or out of reach. Each message is tried for about an hour. " +
			"If this lasts, check the network and status.claude.com."),
		EndsByItself: true, After: briefLimit, Until: time.Now().Add(nextTry + time.Minute),
	})
}

func overloadKey(agent store.Agent) string { return "overload:" + agent.Name }

func (o *Orchestrator) addPause(p pause) {
	o.pauses.mu.Lock()
	defer o.pauses.mu.Unlock()
	now, last := time.Now(), o.pauses.byModel[p.Model]
	if p.Cause != Limited || !p.LiftsAt.After(now) {
		p.LiftsAt = time.Time{}
	}
	p.ID, p.Tries, p.phase, p.since = last.ID, last.Tries+1, pauseHolds, now
	// Runs that meet one limit together are told slightly different times. A rate limit names a new one each minute.
	if p.Cause != last.Cause || (p.LiftsAt.Sub(last.LiftsAt) > time.Minute && p.LiftsAt.Sub(now) > briefLimit) {
		p.ID, p.Tries = rand.Text(), 0
	}
	switch {
	case p.Cause != Limited:
		p.Until = now.Add(maxPause)
	case p.LiftsAt.IsZero():
		p.Until = now.Add(min(firstPause<<min(p.Tries, 10), maxPause))
	default:
		p.Until = now.Add(min(p.LiftsAt.Sub(now), maxLimitPause))
	}
	o.log.Warn("queue paused", "cause", p.Cause, "model", p.Model, "until", p.Until)
	if p.Cause != last.Cause {
		o.ClearStuck(last.stuckKey())
	}
	o.SetStuck(p.stuckKey(), p.stuck())
	o.pauses.byModel[p.Model] = p
	o.storePauses()
	o.pauses.added.Send()
	o.queue.wake()
}

// forgetPauses is called when a run was answered, so that the next pause is announced again.
func (o *Orchestrator) forgetPauses(agent store.Agent, chosenModel string) {
	o.ClearStuck(overloadKey(agent))
	o.pauses.mu.Lock()
	defer o.pauses.mu.Unlock()
	for _, model := range []string{allModels, o.modelOf(agent, chosenModel)} {
		if p, known := o.pauses.byModel[model]; known && p.phase != pauseHolds {
			o.removePause(p)
		}
	}
}

// removePause is called with the lock held.
func (o *Orchestrator) removePause(p pause) {
	delete(o.pauses.byModel, p.Model)
	o.ClearStuck(p.stuckKey())
	o.storePauses()
}

// storePauses is called with the lock held.
func (o *Orchestrator) storePauses() {
	text, err := json.Marshal(o.pauses.byModel)
	if err == nil {
		err = o.store.SetFact(context.Background(), pausesFact, string(text))
	}
	if err != nil {
		o.log.Error("cannot store the queue's pause", "error", err)
	}
}

func (o *Orchestrator) restorePauses(ctx context.Context) error {
	text, err := o.store.Fact(ctx, pausesFact)
	if text == "" {
		return err
	}
	o.pauses.mu.Lock()
	defer o.pauses.mu.Unlock()
	err = json.Unmarshal([]byte(text), &o.pauses.byModel)
	for model, p := range o.pauses.byModel {
		// Any other cause may be what the restart was for.
		if p.Cause == Limited && (p.Until.After(time.Now()) || p.LiftsAt.After(time.Now())) {
			p.phase = pauseHolds
			o.pauses.byModel[model] = p
			o.SetStuck(p.stuckKey(), p.stuck())
		}
	}
	return err
}

// watchPauses lifts each pause when its time has come or its cause is gone, until ctx ends.
func (o *Orchestrator) watchPauses(ctx context.Context) {
	retry.Policy{}.Loop(ctx, o.pauses.added, func(ctx context.Context) (next time.Time, _ error) {
		for _, p := range o.pauses.all() {
			if p.phase != pauseOver {
				o.reviewPause(ctx, p)
				next = time.Now().Add(checkEvery)
			}
		}
		return next, nil
	})
}

func (o *Orchestrator) reviewPause(ctx context.Context, p pause) {
	isGone := func(after time.Duration) bool {
		if p.Cause == Limited {
			return time.Since(p.since) >= overAfterLimit && !p.LiftsAt.After(time.Now())
		}
		return time.Since(p.since) >= after && o.opts.Engine.Check(ctx) == nil
	}
	phase := p.phase
	isObsolete := p.Cause != engineUnavailable && p.Credential != o.credentialID() || p.Model != allModels && o.isUnused(ctx, p.Model)
	switch {
	case isObsolete:
	case phase == pauseHolds && (!p.Until.After(time.Now()) || (p.Cause != Limited && isGone(checkEvery))):
		phase = pauseTrying
	case phase == pauseTrying && isGone(overAfterCheck):
		phase = pauseOver
	default:
		return
	}
	o.pauses.mu.Lock()
	defer o.pauses.mu.Unlock()
	if !o.pauses.byModel[p.Model].since.Equal(p.since) || o.pauses.byModel[p.Model].ID != p.ID {
		return // a run has just met the cause again, or was answered
	}
	if p.phase == pauseHolds {
		o.log.Info("queue resumed", "cause", p.Cause, "model", p.Model)
		defer o.queue.wake()
	}
	p.phase, p.since = phase, time.Now()
	if o.pauses.byModel[p.Model] = p; isObsolete {
		o.removePause(p)
	} else if phase == pauseOver {
		o.ClearStuck(p.stuckKey())
	}
}

// isUnused reports whether it is known that no agent or conversation has this model.
func (o *Orchestrator) isUnused(ctx context.Context, model string) bool {
	agents, listErr := o.store.Agents(ctx)
	chosen, err := o.store.ChosenModels(ctx)
	return errors.Join(listErr, err) == nil && !slices.Contains(chosen, model) &&
		!slices.ContainsFunc(agents, func(agent store.Agent) bool { return o.modelOf(agent, "") == model })
}

// pausedTrees returns the trees whose messages must wait, and tells each channel that has such a message.
func (o *Orchestrator) pausedTrees(ctx context.Context) (trees []store.Tree, err error) {
	pauses := o.pauses.all()
	if maps.DeleteFunc(pauses, func(_ string, p pause) bool { return p.phase != pauseHolds }); len(pauses) == 0 {
		return nil, nil
	}
	agents, listErr := o.store.Agents(ctx)
	queued, err := o.store.ChannelsWithQueued(ctx)
	next, nextErr := o.store.NextModels(ctx)
	if err := errors.Join(listErr, err, nextErr); err != nil {
		return nil, err
	}
	held := map[store.Tree]pause{}
	for _, agent := range agents {
		own, err := o.store.Trees(ctx, agent)
		if err != nil {
			return nil, err
		}
		for _, tree := range own {
			for _, model := range []string{o.modelOf(agent, next[tree]), allModels} {
				if p, holds := pauses[model]; holds {
					held[tree], trees = p, append(trees, tree)
				}
			}
		}
	}
	for _, channel := range queued {
		tree, treeErr := o.store.TreeOf(ctx, store.Agent{ID: channel.AgentID}, channel.ID)
		err = errors.Join(err, treeErr)
		if p, holds := held[tree]; holds && err == nil {
			err = o.Announce(ctx, "pause:"+p.ID+"/"+channel.ID, channel.ID, store.Content{Notice: p.reason().WithKind(notice.Waiting)})
		}
	}
	return trees, err
}
