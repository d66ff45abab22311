package orchestrator_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var whichDatabase = orchestrator.Question{Text: notice.Markdown("Which database?"), Options: []orchestrator.Option{{Label: "Postgres"}}, FreeText: true}

func TestOnlyAMessageThatIsMeantForAQuestionAnswersIt(t *testing.T) {
	const questionPost, howToAnswer = "post-0001", "reply to it or use its buttons"
	quote, file := store.Part{Kind: store.Quote, Text: "quoted"}, store.Part{Kind: store.Attached, Path: "schema.sql"}
	for name, c := range map[string]struct {
		question orchestrator.Question
		change   func(*orchestrator.Message)
		// heard is the answer, and added what the turn gets with it. Without an answer, note is posted.
		heard, note string
		added       int
	}{
		"typed":             {question: whichDatabase, change: func(*orchestrator.Message) {}, heard: "SQLite"},
		"with a file":       {question: whichDatabase, change: func(m *orchestrator.Message) { m.Parts = []store.Part{file} }, heard: "SQLite", added: 1},
		"only a file":       {question: whichDatabase, change: func(m *orchestrator.Message) { m.Text, m.Parts = "", []store.Part{file} }, heard: "See what I have sent.", added: 1},
		"quoting elsewhere": {question: whichDatabase, change: func(m *orchestrator.Message) { m.ReplyTo, m.Parts = "older", []store.Part{quote} }, heard: "SQLite", added: 1},
		"another's reply": {
			question: whichDatabase, heard: "SQLite",
			change: func(m *orchestrator.Message) { m.From, m.ReplyTo, m.Parts = member, questionPost, []store.Part{quote} },
		},
		"another's message":  {question: whichDatabase, change: func(m *orchestrator.Message) { m.From = member }, note: howToAnswer},
		"written earlier":    {question: whichDatabase, change: func(m *orchestrator.Message) { m.SentAt = time.Now().Add(-time.Minute) }, note: howToAnswer},
		"in a thread":        {question: whichDatabase, change: func(m *orchestrator.Message) { m.ChannelID = "thread" }},
		"from a schedule":    {question: whichDatabase, change: func(m *orchestrator.Message) { m.Origin = store.FromSchedule }},
		"typed consent":      {question: yesOrNo, change: func(m *orchestrator.Message) { m.Text = "Yes" }, note: "not consent"},
		"a reply to consent": {question: yesOrNo, change: func(m *orchestrator.Message) { m.Text, m.ReplyTo = "Yes", questionPost }, note: "not consent"},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.engine.script = asking(c.question)
				r.start("scout")
				r.say("scout", "ask")
				r.pass(5 * time.Second)
				message := r.message("scout", "SQLite")
				c.change(&message)
				r.submit(message)
				r.submit(message) // as a catch-up would
				r.pass(5 * time.Second)
				posts := r.chat.in("#scout")
				if c.heard == "" {
					require.Equal(t, c.question.Options[0].Label, posts[0].Buttons[0].Label, "the question is still open")
					if c.note != "" {
						require.Contains(t, posts[1].Text, c.note)
					}
					r.pass(time.Hour)
					require.Equal(t, []string{"ask", message.Text}, r.engine.asked())
					require.NotContains(t, r.shown("#scout"), "its own turn", "the answer replaces the note")
					return
				}
				require.Equal(t, message.From.Name+": "+c.heard, posts[0].Footer)
				require.Equal(t, store.ReactionDone, r.chat.reactionOn(message.SourceID))
				r.pass(time.Hour)
				require.Equal(t, []string{"Which database?", "[]" + c.heard}, r.chat.texts("#scout"))
				require.Equal(t, []string{"ask"}, r.engine.asked())
				require.Len(t, r.engine.steered, c.added)
			})
		})
	}
}

func TestContinueBringsATypedAnswerOnlyIfTheAgentHasNotHadIt(t *testing.T) {
	// With one slot, the asker has to wait for the other agent before it gets the answer.
	for slots, want := range map[int]int{1: 1, 2: 0} {
		t.Run(fmt.Sprint(slots, " slots"), func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.opts.MaxConcurrent, r.engine.script = slots, asking(whichDatabase)
				r.start("asker", "other")
				r.say("asker", "ask")
				r.say("other", "work")
				r.say("asker", "SQLite")
				require.NoError(t, r.Stop(t.Context(), owner, r.agent("asker")))
				r.pass(2 * time.Minute)
				posts := r.chat.in("#asker")
				require.NoError(t, r.click(owner, posts[len(posts)-1], "Continue"))
				require.Contains(t, r.engine.last().Text, "Continue")
				require.Equal(t, want, strings.Count(fmt.Sprint(r.engine.last().Parts), "SQLite"))
			})
		})
	}
}
