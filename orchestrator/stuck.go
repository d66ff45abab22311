package orchestrator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

const (
	// stuckAfter is how long work may fail before it counts as stuck.
	stuckAfter = time.Minute
	// toldFact holds what the admins were told is stuck, so that a restart does not tell them again.
	toldFact = "stuck"
	// What was stuck before a restart is over, unless it is stuck again within overAfterRestart.
	overAfterRestart = 10 * time.Minute
	// maxToldOfKind keeps one cause that holds up many channels from flooding the management channel.
	maxToldOfKind = 3
)

// Stuck describes work that makes no progress.
type Stuck struct {
	// What names the work in a few words with no full stop, such as "Posts in #scout".
	What notice.Notice
	// Why gives the cause and the fix, in sentences.
	Why notice.Notice
	// Agent or ChannelID is set if only that one is affected. Then only admins and its users see it.
	Agent, ChannelID string
	// EndsByItself is set for a wait that needs nobody, such as a usage limit.
	EndsByItself bool
	// After is how long it must last before it shows.
	After time.Duration
	// Until, if set, clears it unless it is set again by then. It is for work that may be dropped between two tries.
	Until time.Time

	// SetStuck fills in these.
	Key   string
	Since time.Time

	// whyForMembers, if set, replaces Why for those who are not admins.
	whyForMembers notice.Notice
}

// Kind is the part of the key before its colon.
func (s Stuck) Kind() string {
	kind, _, _ := strings.Cut(s.Key, ":")
	return kind
}

// The stuckList is in memory, because the store may be what is stuck.
type stuckList struct {
	mu    sync.Mutex
	byKey map[string]Stuck
	// told holds what the admins must hear the end of.
	told    map[string]*toldStuck
	changed retry.Signal
}

type toldStuck struct {
	What  notice.Notice `json:"what"`
	Since time.Time     `json:"since"`
	// Omitted is set if there were too many of its kind to post.
	Omitted bool `json:"omitted,omitempty"`
	cleared bool
}

// SetStuck shows that something is stuck in /status, the dashboard, the health check and the metrics, and
// tells the admins once. The key is "kind" or "kind:which". It may be called at every failed try, and never blocks.
func (o *Orchestrator) SetStuck(key string, s Stuck) {
	s.Key, s.Since = key, time.Now()
	s.What, s.Why = s.What.MapText(o.Secrets().Mask), s.Why.MapText(o.Secrets().Mask)
	o.stuck.mu.Lock()
	defer o.stuck.mu.Unlock()
	o.stuck.expire()
	old, known := o.stuck.byKey[key]
	if known {
		s.Since, s.After = old.Since, min(s.After, old.After)
	}
	if o.stuck.byKey[key] = s; !known || s.After != old.After {
		o.stuck.changed.Send()
	}
}

// ClearStuck undoes SetStuck, and tells the admins that it is over. It may be called at every success.
func (o *Orchestrator) ClearStuck(key string) {
	o.stuck.mu.Lock()
	defer o.stuck.mu.Unlock()
	o.stuck.clear(key)
}

func (l *stuckList) clear(key string) {
	delete(l.byKey, key)
	if told := l.told[key]; told != nil {
		told.cleared = true
		l.changed.Send()
	}
}

// lasted returns how long a key has been set, or 0.
func (l *stuckList) lasted(key string) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s, isSet := l.byKey[key]; isSet {
		return time.Since(s.Since)
	}
	return 0
}

func (l *stuckList) expire() {
	for key, s := range l.byKey {
		if !s.Until.IsZero() && !s.Until.After(time.Now()) {
			l.clear(key)
		}
	}
}

// ReportTry takes the result of each try of work that is repeated until it succeeds. A minute of failures makes it stuck.
func (o *Orchestrator) ReportTry(key string, s Stuck, err error) {
	if err == nil {
		o.ClearStuck(key)
		return
	}
	const keepsTrying = "%s DisClaw keeps trying."
	s.Why = s.Why.Or(notice.Markdown("Check that DisClaw's disk has room and can be written to. Its log has the cause."))
	if s.Agent+s.ChannelID == "" { // Every member sees this, and the error may name a private agent.
		s.whyForMembers = notice.New(keepsTrying, s.Why)
	}
	if IsProblem(err) {
		s.Why = Explain(err)
	}
	s.Why, s.After = notice.New(keepsTrying, s.Why), stuckAfter
	o.SetStuck(key, s)
}

// AllStuck lists what is stuck. What needs a person comes first, and then the oldest.
func (o *Orchestrator) AllStuck() []Stuck {
	o.stuck.mu.Lock()
	defer o.stuck.mu.Unlock()
	o.stuck.expire()
	return slices.DeleteFunc(o.stuck.sorted(), func(s Stuck) bool { return time.Since(s.Since) < s.After })
}

// StuckFor lists what a person may know of when they ask about an agent in a channel. The agent may be zero.
func (o *Orchestrator) StuckFor(by Person, agent store.Agent, channelID string) (visible []Stuck) {
	if o.CheckAdmin(by) == nil {
		return o.AllStuck()
	}
	for _, s := range o.AllStuck() {
		isHere := s.Agent != "" && s.Agent == agent.Name || s.ChannelID != "" && (s.ChannelID == agent.ChannelID || s.ChannelID == channelID)
		if isHere || s.Agent+s.ChannelID == "" {
			s.Why = s.whyForMembers.Or(s.Why)
			visible = append(visible, s)
		}
	}
	return visible
}

func (l *stuckList) sorted() []Stuck {
	return slices.SortedFunc(maps.Values(l.byKey), func(a, b Stuck) int {
		switch {
		case a.EndsByItself == b.EndsByItself:
			return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Key, b.Key))
		case a.EndsByItself:
			return 1
		default:
			return -1
		}
	})
}

// restoreStuck reads what an earlier process told the admins.
func (o *Orchestrator) restoreStuck(ctx context.Context) error {
	text, err := o.store.Fact(ctx, toldFact)
	if text == "" {
		return err
	}
	o.stuck.mu.Lock()
	defer o.stuck.mu.Unlock()
	return json.Unmarshal([]byte(text), &o.stuck.told)
}

// tellOfStuck keeps the management channel up to date until ctx ends.
func (o *Orchestrator) tellOfStuck(ctx context.Context) {
	var unsent []stuckNews
	warn := func(err error, _ time.Duration) { o.log.Warn("cannot tell the admins what is stuck", "error", err) }
	retry.Policy{Notify: warn}.Loop(ctx, o.stuck.changed, func(ctx context.Context) (time.Time, error) {
		if channelID, err := o.store.Fact(ctx, managementFact); channelID == "" && err == nil {
			return time.Time{}, nil // SetManagementChannel wakes this
		}
		agents, err := o.store.Agents(ctx)
		if err != nil {
			return time.Time{}, err
		}
		news, told, next := o.stuck.news(o.startedAt.Add(overAfterRestart), agents)
		if unsent = append(unsent, news...); len(unsent) == 0 {
			return next, nil
		}
		for _, n := range unsent {
			if n.text.IsEmpty() {
				continue
			}
			if err := o.NotifyAdmins(ctx, n.postKey, n.text); err != nil {
				return next, err
			}
		}
		err = o.store.SetFact(ctx, toldFact, told)
		if err == nil {
			unsent = nil
		}
		return next, err
	})
}

// A stuckNews is the beginning or the end of something stuck. It has no text if it is omitted.
type stuckNews struct {
	postKey string
	text    notice.Notice
}

// news returns what has begun or ended since the last call, what is told by then as JSON, and when to ask again.
func (l *stuckList) news(restartEnds time.Time, agents []store.Agent) (news []stuckNews, told string, next time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	isPast := func(t time.Time) bool {
		past := !t.After(time.Now())
		if !past && (next.IsZero() || t.Before(next)) {
			next = t
		}
		return past
	}
	add := func(event, key string, text notice.Notice) {
		if l.told[key].Omitted {
			text = notice.Notice{}
		}
		news = append(news, stuckNews{fmt.Sprintf("%s:%s/%d", event, key, l.told[key].Since.UnixMicro()), text})
	}
	l.expire()
	ofKind := map[string]int{}
	for _, key := range slices.Sorted(maps.Keys(l.told)) {
		if _, isStuck := l.byKey[key]; isStuck {
			l.told[key].cleared = false
		} else if l.told[key].cleared || isPast(restartEnds) {
			add("unstuck", key, notice.New("✅ **No longer stuck:** %s.", l.told[key].What))
			delete(l.told, key)
			continue
		}
		ofKind[Stuck{Key: key}.Kind()]++
	}
	for _, s := range l.sorted() {
		if isPast(s.Until) && !s.Until.IsZero() || l.told[s.Key] != nil || !isPast(s.Since.Add(s.After)) {
			continue
		}
		ofKind[s.Kind()]++
		s = s.unlessPrivate(agents)
		l.told[s.Key] = &toldStuck{What: s.What, Since: s.Since, Omitted: ofKind[s.Kind()] > maxToldOfKind}
		text := s.Notice()
		if ofKind[s.Kind()] == maxToldOfKind {
			text = notice.New("%s\nAny more like this show only in %s and the dashboard.", text, notice.Command("status"))
		}
		add("stuck", s.Key, text)
	}
	encoded, _ := json.Marshal(l.told) // it holds only texts and times
	return news, string(encoded), next
}

// unlessPrivate is UnlessPrivate for what is stuck. An agent that is not listed may be private.
func (s Stuck) unlessPrivate(agents []store.Agent) Stuck {
	if s.Agent != "" && !slices.ContainsFunc(agents, func(agent store.Agent) bool { return agent.Name == s.Agent && !agent.Private }) {
		s.What = notice.Markdown("Work of a private agent")
		s.Why = notice.New("%s and the dashboard have the cause and the fix.", notice.Command("status"))
	}
	return s
}

// Notice words it in one line.
func (s Stuck) Notice() notice.Notice {
	if s.EndsByItself {
		return notice.New("⏳ **Waiting:** %s. %s", s.What, s.Why)
	}
	return notice.New("⚠️ **Stuck:** %s. %s", s.What, s.Why)
}
