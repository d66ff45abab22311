package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func (s *Service) tools() []orchestrator.Tool {
	return []orchestrator.Tool{
		{Call: s.addTool, ToolSpec: orchestrator.ToolSpec{
			Name: "add_schedule",
			Description: "Have a prompt sent to you later, once or repeatedly, when someone asks for that. Your answers appear in your channel. " +
				"A person confirms it with a button, so do not ask first. Times are in " + s.opts.Location.String() + ".",
			Schema: json.RawMessage(`{"type":"object","required":["when","prompt"],"properties":{
				"when":{"type":"string","description":"Days and times (every weekday at 9am), an interval (every 30m; at least 5m), one time (tomorrow 14:30, 2027-01-05 09:00, in 2h) or a cron line"},
				"prompt":{"type":"string","maxLength":1200,"description":"What to do each time. It must stand alone: you will not remember this conversation"},
				"keep_session":{"type":"boolean","description":"Let each run remember this schedule's earlier runs"},
				"quiet":{"type":"boolean","description":"Let a run with nothing to report post nothing"}}}`),
		}},
		{Call: s.listTool, ReadsOnly: true, ToolSpec: orchestrator.ToolSpec{Name: "list_schedules", Description: "List your schedules, each after its id."}},
		{Call: s.removeTool, ToolSpec: orchestrator.ToolSpec{
			Name: "remove_schedule", Description: "End one of your schedules. Its author or an admin confirms with a button.",
			Schema: json.RawMessage(`{"type":"object","required":["id"],"properties":{"id":{"type":"integer"}}}`),
		}},
	}
}

func (s *Service) addTool(ctx context.Context, run *orchestrator.Run, input json.RawMessage) (string, error) {
	var request Request
	if json.Unmarshal(input, &request) != nil {
		return "", orchestrator.Problem("Give `when` and `prompt` as strings, and the others as booleans.")
	}
	schedule, err := s.parseRequest(run.Agent, request)
	if err = cmp.Or(err, s.checkLimit(ctx, run.Message.Author, run.Agent)); err != nil {
		return "", err
	}
	schedule.ByAgent = true
	question := orchestrator.Question{
		Text: notice.New("⏰ Add this schedule? %s", s.Describe(schedule)), Hint: "It runs as whoever confirms, and posts in the agent's channel.",
		Options: []orchestrator.Option{{Label: "Schedule it", Style: store.Primary, Outcome: "✅ Scheduled"}},
	}
	if run.Task.ID != 0 {
		question.Hint += " It works on the agent's own files, not on this task's."
	}
	if err := confirm(ctx, run, question, func(ctx context.Context, by orchestrator.Person) error {
		return s.save(ctx, by, run.Agent, &schedule)
	}); err != nil {
		return "", err
	}
	return "Scheduled: " + s.Line(schedule), nil
}

func (s *Service) listTool(ctx context.Context, run *orchestrator.Run, _ json.RawMessage) (string, error) {
	schedules, err := s.List(ctx, run.Message.Author, run.Agent)
	var lines []string
	for _, schedule := range schedules {
		lines = append(lines, s.Line(schedule))
	}
	return cmp.Or(strings.Join(lines, "\n"), "You have no schedules."), err
}

func (s *Service) removeTool(ctx context.Context, run *orchestrator.Run, input json.RawMessage) (string, error) {
	var request struct {
		ID int64 `json:"id"`
	}
	if json.Unmarshal(input, &request) != nil {
		return "", orchestrator.Problem("Give `id` as a number from list_schedules.")
	}
	schedule, err := s.find(ctx, run.Message.Author, run.Agent, request.ID)
	if err != nil {
		return "", err
	}
	question := orchestrator.Question{
		Text: notice.New("⏰ Remove schedule %d? %s", schedule.ID, s.Describe(schedule)), Hint: "Its author or an admin can remove it.",
		Options: []orchestrator.Option{{Label: "Remove it", Style: store.Danger, Outcome: "✅ Removed"}},
	}
	return "Removed.", confirm(ctx, run, question, func(ctx context.Context, by orchestrator.Person) error {
		return s.Remove(ctx, by, run.Agent, schedule.ID)
	})
}

// confirm offers Cancel beside a question's one option, and acts for the person who picks that option.
func confirm(ctx context.Context, run *orchestrator.Run, question orchestrator.Question, act func(context.Context, orchestrator.Person) error) error {
	question.Options = append(question.Options, orchestrator.Option{Label: "Cancel", Outcome: "Cancelled"})
	question.Accept = func(ctx context.Context, answer orchestrator.Answer) error {
		if answer.Picked[0] != 0 {
			return nil
		}
		return act(ctx, answer.By)
	}
	answer, err := run.Ask(ctx, question)
	if err == nil && answer.Picked[0] != 0 {
		return orchestrator.Problem(answer.By.Name + " cancelled this, so nothing has changed.")
	}
	return err
}
