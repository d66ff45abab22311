package chaos

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

// orphanLimit is how long a container may outlive the program.
const orphanLimit = 5 * time.Second

// statusLine matches the small print of a run at work. A receipt begins with its time instead.
var statusLine = regexp.MustCompile(`(?m)^-# .* · (\d+m )?\d+s$`)

// A Report is the checker's verdict. The run has passed if Violations is empty.
type Report struct {
	// Each violation begins with the name of its rule.
	Violations []string

	// Messages counts those that are in Discord at the end. Ended ones were stopped or refused by an event.
	Messages, Answered, Failed, Ended, ToolCalls int
	// MaxAtWork is the largest number of agents that worked at once.
	MaxAtWork int
	// Orphans counts the containers that a kill left running, of which the last took SlowestOrphan to end.
	Orphans       int
	SlowestOrphan time.Duration
}

// Check holds the evidence against every rule.
func Check(e Evidence) Report {
	var r Report
	reactions := map[string]string{}
	for _, agent := range slices.Sorted(maps.Keys(e.Channels)) {
		jobs := jobsIn(e.Channels[agent])
		for _, j := range jobs {
			reactions[j.id] = j.reactions()
		}
		r.checkOutcomes(jobs, e.Expected)
		r.checkRetries(agent, jobs, e)
		r.checkLeftovers(agent, e.Channels[agent])
		r.checkTools(jobs, e.Ledgers[agent])
		conversations := map[string][]job{}
		for _, j := range jobs {
			conversations[j.message.ChannelID] = append(conversations[j.message.ChannelID], j)
		}
		for _, id := range slices.Sorted(maps.Keys(conversations)) {
			r.checkOrder(agent, conversations[id], e)
		}
	}
	r.checkEvents(reactions, e)
	r.checkWords(reactions, e)
	r.checkCap(e)
	r.checkContainers(e)
	if e.Integrity != "ok" {
		r.violation("integrity", "SQLite says %q", e.Integrity)
	}
	return r
}

func (r *Report) violation(rule, format string, args ...any) {
	r.Violations = append(r.Violations, rule+": "+fmt.Sprintf(format, args...))
}

func (r *Report) checkOutcomes(jobs []job, expected map[string]Expectation) {
	for _, j := range jobs {
		r.Messages++
		answers, failures := len(j.answers), len(j.failures)
		switch want, isCertain := expected[j.id]; {
		case isCertain && want.Reaction != "✅":
			r.Ended++
		case j.reactions() == "✅" && answers == 1 && failures == 0:
			r.Answered++
		// What an agent had said before it was cut off stays above the notice.
		case j.reactions() == "❌" && failures == 1 && (answers == 0 || answers == 1 && j.answers[0] < j.failures[0]):
			r.Failed++
		default:
			r.violation("outcome", "%s has the reactions %q, %d answers and %d failure notices", j.id, j.reactions(), answers, failures)
		}
	}
}

func (r *Report) checkEvents(reactions map[string]string, e Evidence) {
	for _, id := range slices.Sorted(maps.Keys(e.Expected)) {
		want, got := e.Expected[id], Expectation{Reaction: reactions[id]}
		for _, channel := range e.Channels {
			got.Answers += len(answersTo(id, channel))
		}
		got.NeverRuns = !slices.ContainsFunc(e.Requests, func(request Request) bool { return request.Job == id })
		if got != want {
			r.violation("event", "%s came to %+v, not %+v", id, got, want)
		}
	}
}

func (r *Report) checkWords(reactions map[string]string, e Evidence) {
	for _, id := range slices.Sorted(maps.Keys(e.Words)) {
		if reactions[id] == "✅" && !slices.ContainsFunc(e.Requests, func(request Request) bool { return request.Job == id && request.HasWord }) {
			r.violation("word", "%s was answered, but the model never read %s", id, e.Words[id])
		}
	}
}

// checkRetries allows Continue only where the model may have called a tool. Any other run must begin again by itself.
func (r *Report) checkRetries(agent string, jobs []job, e Evidence) {
	for _, j := range jobs {
		offered := slices.ContainsFunc(j.failures, func(at int) bool { return hasButton(e.Channels[agent][at], "Continue") })
		asked := slices.ContainsFunc(e.Requests, func(request Request) bool { return request.Job == j.id })
		if offered && (!asked || !j.wantsTool()) {
			r.violation("retry", "%s was left to Continue, though it called no tool", j.id)
		}
	}
}

func (r *Report) checkLeftovers(agent string, channel []simdiscord.Message) {
	for _, post := range channel {
		if statusLine.MatchString(post.Content) || hasButton(post, "Stop") {
			r.violation("leftover", "#%s still shows a run at work: %q", agent, post.Content)
		}
	}
}

func (r *Report) checkTools(jobs []job, ledger []string) {
	r.ToolCalls += len(ledger)
	calls := map[string]int{}
	for _, id := range ledger {
		calls[id]++
	}
	for _, j := range jobs {
		if !j.wantsTool() {
			continue
		}
		if n := calls[j.id]; n > 1 || n == 0 && j.reactions() == "✅" {
			r.violation("tool", "the tool of %s %s ran %d times", j.id, j.reactions(), n)
		}
		delete(calls, j.id)
	}
	for _, id := range slices.Sorted(maps.Keys(calls)) {
		r.violation("tool", "a tool ran for %s, which asked this agent for none", id)
	}
}

// checkOrder takes the jobs of one channel or thread.
func (r *Report) checkOrder(agent string, jobs []job, e Evidence) {
	var asked, posted []string
	for _, request := range e.Requests {
		if request.Agent == agent {
			asked = append(asked, request.Job)
		}
	}
	for at := range e.Channels[agent] {
		for _, j := range jobs {
			if slices.Contains(j.answers, at) || slices.Contains(j.failures, at) {
				posted = append(posted, j.id)
			}
		}
	}
	ascending := func(where string, ids []string) {
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
			return !slices.ContainsFunc(jobs, func(j job) bool { return j.id == id })
		})
		for i := 1; i < len(ids); i++ {
			if ids[i] < ids[i-1] {
				r.violation("order", "%s came after %s in %s's %s", ids[i], ids[i-1], agent, where)
			}
		}
	}
	ascending("model requests", asked)
	ascending("ledger", e.Ledgers[agent])
	ascending("channel", posted)
}

// checkCap counts an agent as at work while the model has its request. Docker reports a container's end too late for this.
func (r *Report) checkCap(e Evidence) {
	atWork := map[string]time.Time{}
	for _, request := range e.Requests {
		maps.DeleteFunc(atWork, func(_ string, until time.Time) bool { return !until.After(request.At) })
		atWork[request.Agent] = request.OpenAt
		r.MaxAtWork = max(r.MaxAtWork, len(atWork))
		if len(atWork) > e.Cap {
			r.violation("cap", "%v were all at work during %s, where %d may be", slices.Sorted(maps.Keys(atWork)), request.Job, e.Cap)
		}
	}
}

func (r *Report) checkContainers(e Evidence) {
	for _, c := range e.Containers {
		if c.Removed.IsZero() {
			r.violation("container", "%.12s of %s was never removed", c.ID, c.Agent)
		}
		// Docker may finish a start that the killed program had asked for, so creation decides whose it is.
		i := slices.IndexFunc(e.Kills, c.Created.Before)
		if i < 0 || c.Started.IsZero() || !c.Died.IsZero() && c.Died.Before(e.Kills[i]) {
			continue
		}
		r.Orphans++
		outlived := c.Died.Sub(e.Kills[i])
		r.SlowestOrphan = max(r.SlowestOrphan, outlived)
		if c.Died.IsZero() {
			r.violation("orphan", "%.12s of %s never ended after kill %d", c.ID, c.Agent, i+1)
		} else if outlived > orphanLimit {
			r.violation("orphan", "%.12s of %s ended %s after kill %d", c.ID, c.Agent, outlived.Round(time.Millisecond), i+1)
		}
	}
}
