package claude

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

// An agentQuestion is one of the questions in a call of AskUserQuestion.
type agentQuestion struct {
	Question    string
	MultiSelect bool
	Options     []struct{ Label, Description string }
}

// askUsers puts the questions one after another, and stops at the first that gets no answer.
func askUsers(ctx context.Context, host orchestrator.Host, input json.RawMessage) permissionAnswer {
	var call struct{ Questions []agentQuestion }
	if json.Unmarshal(input, &call) != nil || len(call.Questions) == 0 {
		return permissionAnswer{Behavior: "deny", Message: "DisClaw could not read these questions."}
	}
	answers := map[string]string{}
	for _, question := range call.Questions {
		answer, err := host.Ask(ctx, question.question())
		if err != nil {
			text := orchestrator.Explain(err).Error() + " Go on as you think best, and say what you assumed."
			if len(answers) > 0 {
				text += " These questions were answered: " + string(encode(answers))
			}
			return permissionAnswer{Behavior: "deny", Message: text}
		}
		answers[question.Question] = question.format(answer)
	}
	return permissionAnswer{Behavior: "allow", Input: withField(input, "answers", answers)}
}

func (q agentQuestion) question() orchestrator.Question {
	question := orchestrator.Question{Text: notice.Markdown(q.Question), Many: q.MultiSelect, FreeText: true}
	for _, option := range q.Options {
		question.Options = append(question.Options, orchestrator.Option{Label: option.Label, Detail: option.Description})
	}
	return question
}

func (q agentQuestion) format(answer orchestrator.Answer) string {
	var labels []string
	for _, at := range answer.Picked {
		labels = append(labels, q.Options[at].Label)
	}
	if answer.Text != "" {
		labels = append(labels, answer.Text)
	}
	return strings.Join(labels, ", ")
}
