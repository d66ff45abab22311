package harness

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// Shell returns a prompt that has the model run commands, one for each turn, and to answer with what they printed.
func Shell(commands ...string) string {
	type input struct {
		Command string `json:"command"`
		Timeout int64  `json:"timeout"`
	}
	var steps []simmodel.Reply
	for _, command := range commands {
		steps = append(steps, simmodel.Call("Bash", input{command, maxWait.Milliseconds()}))
	}
	return simmodel.Steps(append(steps, simmodel.EchoResults())...)
}

// An Exchange is one message of the owner's and what the bot makes of it.
type Exchange struct {
	fixture *Fixture
	channel string
	message simdiscord.Message
	earlier int
	// asked holds the ids of the questions that the test has seen.
	asked []string
}

// Begin writes in a channel as the owner, and does not wait.
func (f *Fixture) Begin(channel, text string) *Exchange {
	earlier := len(f.Discord.BotMessages(channel))
	return &Exchange{fixture: f, channel: channel, earlier: earlier, message: f.Say(channel, text)}
}

// Question waits for the next question, which must mention subject.
func (e *Exchange) Question(subject string) simdiscord.Message {
	e.fixture.T.Helper()
	question, asked := e.next()
	require.True(e.fixture.T, asked, "no question about %s came before:\n%s", subject, e.text())
	require.Contains(e.fixture.T, strings.ReplaceAll(question.Content, `\`, ""), subject)
	e.asked = append(e.asked, question.ID)
	return question
}

// Click answers the next question as the owner.
func (e *Exchange) Click(subject, button string) {
	e.fixture.T.Helper()
	_, err := e.fixture.Discord.Owner().Click(e.Question(subject), button).Await(e.fixture.Context())
	require.NoError(e.fixture.T, err)
}

// End requires that the message gets a reaction with no further question. It returns what the bot
// wrote, and apart from that its last line of small print.
func (e *Exchange) End(reaction string) (text, smallPrint string) {
	e.fixture.T.Helper()
	question, asked := e.next()
	require.False(e.fixture.T, asked, "one question too many: %s", question.Content)
	text = e.text()
	e.fixture.T.Logf("#%s was told:\n%s", e.channel, text)
	require.Equal(e.fixture.T, reaction, e.fixture.Outcome(e.message), text)
	return Split(text)
}

// Over reports whether the message has its outcome.
func (e *Exchange) Over() bool {
	_, final := e.fixture.reaction(e.message)
	return final
}

// next waits for a new question, or else for the message's outcome.
func (e *Exchange) next() (question simdiscord.Message, asked bool) {
	e.fixture.T.Helper()
	e.fixture.Await("a question or an outcome", func() bool {
		if e.Over() {
			return true
		}
		for _, question = range e.posts() {
			if asked = isQuestion(question); asked {
				break
			}
		}
		return asked
	})
	return question, asked
}

// isQuestion tells a question from a post with a single button, such as one to stop the run, and
// from one that offers to show and undo changes, to end a task, or to open a preview.
func isQuestion(post simdiscord.Message) bool {
	answers := slices.DeleteFunc(slices.Clone(post.Buttons), func(button simdiscord.Component) bool {
		return slices.Contains([]string{"Diff", "Undo", "Merge", "Discard", "Open"}, button.Label)
	})
	return len(answers)+len(post.Selects) > 1
}

func (e *Exchange) posts() []simdiscord.Message {
	return slices.DeleteFunc(e.fixture.Discord.BotMessages(e.channel)[e.earlier:], func(post simdiscord.Message) bool {
		return post.Ephemeral || slices.Contains(e.asked, post.ID)
	})
}

func (e *Exchange) text() string {
	var texts []string
	for _, post := range e.posts() {
		texts = append(texts, post.Content)
	}
	return strings.Join(texts, "\n")
}
