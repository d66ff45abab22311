//go:build integration

package chaos

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

func second(n int) time.Time { return time.Unix(int64(1000+n), 0) }

// Positions in the channel of agent a.
const (
	firstJob = iota
	secondJob
	firstAnswer
	secondFailure
)

// validRun has two agents take turns. A kill cuts a's second job off after its tool.
func validRun() Evidence {
	return Evidence{
		Channels: map[string][]simdiscord.Message{
			"a": {
				firstJob:      {ID: "1", Content: "job0001 " + toolRequest, Reactions: []string{"✅"}},
				secondJob:     {ID: "2", Content: "job0002 " + toolRequest, Reactions: []string{"❌"}},
				firstAnswer:   {FromBot: true, Content: "Finished job0001.\n-# 2s · 1 tool · 240 tokens"},
				secondFailure: {FromBot: true, Content: "❌ Interrupted.", ReplyTo: "2", Buttons: []simdiscord.Component{{Label: "Continue"}}},
			},
			"b": {{ID: "3", Content: "job0003", Reactions: []string{"✅"}}, {FromBot: true, Content: "Finished job0003."}},
		},
		Ledgers:  map[string][]string{"a": {"job0001", "job0002"}},
		Words:    map[string]string{"job0001": "word0001"},
		Expected: map[string]Expectation{"job0004": {NeverRuns: true}},
		Requests: []Request{
			{second(2), "a", "job0001", true, second(3)}, {second(12), "b", "job0003", true, second(13)}, {second(22), "a", "job0002", true, second(23)},
		},
		Containers: []Container{
			{"a1", "a", second(0), second(1), second(3), second(4)},
			{"b1", "b", second(0), second(1), second(13), second(14)}, // started ahead
			{"a2", "a", second(20), second(21), second(28), second(40)},
			{ID: "b2", Agent: "b", Created: second(22), Removed: second(40)},
		},
		Kills: []time.Time{second(23), second(30)}, Cap: 1, Integrity: "ok",
	}
}

func TestASoundRunPasses(t *testing.T) {
	want := Report{Messages: 3, Answered: 2, Failed: 1, ToolCalls: 2, MaxAtWork: 1, Orphans: 1, SlowestOrphan: 5 * time.Second}
	assert.Equal(t, want, Check(validRun()))

	cutOffAtItsLastWord := validRun()
	cutOffAtItsLastWord.Channels["a"] = slices.Insert(cutOffAtItsLastWord.Channels["a"], secondFailure, simdiscord.Message{FromBot: true, Content: "Finished job0002."})
	assert.Equal(t, want, Check(cutOffAtItsLastWord))

	pausedAtItsLastWord := validRun()
	pausedAtItsLastWord.Channels["b"] = slices.Insert(pausedAtItsLastWord.Channels["b"], 1, simdiscord.Message{FromBot: true, Content: "Finished job0003.\n-# Interrupted here"})
	assert.Equal(t, want, Check(pausedAtItsLastWord))
}

func TestOneNoticeServesAsManyFailuresAsItNames(t *testing.T) {
	run := validRun()
	run.Channels["a"][secondFailure].Content += "\nThe same goes for 1 later message with that reaction."
	run.Channels["a"] = append(run.Channels["a"], simdiscord.Message{ID: "5", Content: "job0005", Reactions: []string{"❌"}})
	run.Channels["a"][secondFailure].Buttons = nil
	assert.Empty(t, Check(run).Violations)

	run.Channels["a"] = append(run.Channels["a"], simdiscord.Message{ID: "6", Content: "job0006", Reactions: []string{"❌"}})
	assert.Equal(t, []string{`outcome: job0006 has the reactions "❌", 0 answers and 0 failure notices`}, Check(run).Violations)
}

func TestEachRuleCatchesItsBreach(t *testing.T) {
	type channel = []simdiscord.Message
	add := func(post simdiscord.Message) func(*Evidence, channel) {
		post.FromBot = true
		return func(e *Evidence, a channel) { e.Channels["a"] = append(a, post) }
	}
	for want, doctor := range map[string]func(e *Evidence, a channel){
		`outcome: job0001 has the reactions "", 1 answers`:        func(_ *Evidence, a channel) { a[firstJob].Reactions = nil },
		`outcome: job0001 has the reactions "👀✅"`:                 func(_ *Evidence, a channel) { a[firstJob].Reactions = []string{"👀", "✅"} },
		`outcome: job0001 has the reactions "✅", 0 answers`:       func(_ *Evidence, a channel) { a[firstAnswer].Content = "Finis" },
		`outcome: job0001 has the reactions "❌", 1 answers and 0`: func(_ *Evidence, a channel) { a[firstJob].Reactions = []string{"❌"} },
		`outcome: job0002 has the reactions "❌", 0 answers and 0`: func(e *Evidence, a channel) { e.Channels["a"] = a[:secondFailure] },
		`outcome: job0002 has the reactions "❌", 0 answers and 2`: add(simdiscord.Message{Content: "❌ Again.", ReplyTo: "2"}),
		`outcome: job0002 has the reactions "❌", 1 answers and 1`: add(simdiscord.Message{Content: "Finished job0002."}),
		`outcome: job0003 has the reactions "✅", 2 answers`: func(e *Evidence, _ channel) {
			e.Channels["b"] = append(e.Channels["b"], e.Channels["b"][1])
		},
		`outcome: job0003 has the reactions "✅", 1 answers and 1`: func(e *Evidence, _ channel) {
			e.Channels["b"] = append(e.Channels["b"], simdiscord.Message{FromBot: true, Content: "❌ No.", ReplyTo: "3"})
		},

		"event: job0004 came to {Reaction: Answers:0 NeverRuns:false}": func(e *Evidence, _ channel) {
			e.Requests = append(e.Requests, Request{At: second(30), Agent: "b", Job: "job0004"})
		},
		"event: job0004 came to {Reaction: Answers:1": add(simdiscord.Message{Content: "Finished job0004."}),
		"event: job0003 came to {Reaction:✅":          func(e *Evidence, _ channel) { e.Expected["job0003"] = Expectation{Reaction: "⏹️", Answers: 1} },
		"word: job0001 was answered, but":             func(e *Evidence, _ channel) { e.Requests[0].HasWord = false },

		"retry: job0002 was left to Continue": func(e *Evidence, _ channel) { e.Requests, e.Ledgers["a"] = e.Requests[:2], e.Ledgers["a"][:1] },
		"retry: job0003 was left to Continue": func(e *Evidence, a channel) {
			b := e.Channels["b"]
			b[0].Reactions, b[1] = []string{"❌"}, a[secondFailure]
			b[1].ReplyTo = b[0].ID
		},

		`leftover: #a still shows a run at work: "-# Working`: add(simdiscord.Message{Content: "-# Working · 1m 02s"}),
		`leftover: #a still shows a run at work: "So far"`:    add(simdiscord.Message{Content: "So far", Buttons: []simdiscord.Component{{Label: "Stop"}}}),

		"tool: the tool of job0002 ❌ ran 2 times": func(e *Evidence, _ channel) { e.Ledgers["a"] = append(e.Ledgers["a"], "job0002") },
		"tool: the tool of job0001 ✅ ran 0 times": func(e *Evidence, _ channel) { e.Ledgers["a"] = e.Ledgers["a"][1:] },
		"tool: a tool ran for job0003":            func(e *Evidence, _ channel) { e.Ledgers["b"] = []string{"job0003"} },

		"order: job0001 came after job0002 in a's ledger":  func(e *Evidence, _ channel) { slices.Reverse(e.Ledgers["a"]) },
		"order: job0001 came after job0002 in a's channel": func(_ *Evidence, a channel) { slices.Reverse(a[firstAnswer:]) },
		"order: job0001 came after job0002 in a's model requests": func(e *Evidence, _ channel) {
			e.Requests = append(e.Requests, Request{At: second(23), Agent: "a", Job: "job0001", HasWord: true})
		},

		"cap: [a b] were all at work during job0003": func(e *Evidence, _ channel) { e.Requests[0].OpenAt = second(13) },
		"container: b2 of b was never removed":       func(e *Evidence, _ channel) { e.Containers[3].Removed = time.Time{} },
		"orphan: a2 of a ended 6s after kill 1":      func(e *Evidence, _ channel) { e.Containers[2].Died = second(29) },
		"orphan: a2 of a never ended":                func(e *Evidence, _ channel) { e.Containers[2].Died = time.Time{} },
		"orphan: b2 of b ended 9s after kill 1":      func(e *Evidence, _ channel) { e.Containers[3].Started, e.Containers[3].Died = second(24), second(32) },
		`integrity: SQLite says "page 3 is lost"`:    func(e *Evidence, _ channel) { e.Integrity = "page 3 is lost" },
	} {
		t.Run(want, func(t *testing.T) {
			evidence := validRun()
			doctor(&evidence, evidence.Channels["a"])
			violations := Check(evidence).Violations
			require.Len(t, violations, 1)
			assert.Contains(t, violations[0], want)
		})
	}
}
