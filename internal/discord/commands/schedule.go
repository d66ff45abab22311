package commands

import (
	"context"
	"fmt"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

var (
	scheduleWhen   = option[string]{name: "when", description: "0 9 * * mon-fri, every 30m, 2027-01-05 09:00 or in 2h", required: true}
	schedulePrompt = option[string]{name: "prompt", description: "What the agent is asked each time", required: true}
	scheduleKeep   = option[bool]{name: "keep-session", description: "Let each run remember the earlier ones"}
	scheduleQuiet  = option[bool]{name: "quiet", description: "Post nothing when there is nothing to report"}
	scheduleAny    = option[string]{name: "schedule", description: "Which schedule", required: true, suggest: suggestSchedules(false), labelled: true}
	schedulePaused = option[string]{name: "schedule", description: "Which paused schedule", required: true, suggest: suggestSchedules(true), labelled: true}
)

var manageSchedules = command{
	name:        "schedule",
	description: "Give an agent a prompt at set times",
	subcommands: []command{
		{
			name: "add", description: "Run a prompt later, once or repeatedly", run: withAgent(call.namedAgent, addSchedule),
			options: []parameter{scheduleWhen, schedulePrompt, scheduleKeep, scheduleQuiet, agentOption},
		},
		{name: "list", description: "Show an agent's schedules", private: true, options: []parameter{agentOption}, run: withAgent(call.namedAgent, listSchedules)},
		{name: "remove", description: "End a schedule", options: []parameter{scheduleAny, agentOption}, run: withAgent(call.namedAgent, removeSchedule)},
		{name: "resume", description: "Start a paused schedule again, as you", options: []parameter{schedulePaused, agentOption}, run: withAgent(call.namedAgent, resumeSchedule)},
	},
}

func addSchedule(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	if err := c.checkThread(ctx, agent); err != nil {
		return store.Content{}, err
	}
	added, err := c.Schedule.Add(ctx, c.from, agent, schedule.Request{
		When: scheduleWhen.of(c), Prompt: schedulePrompt.of(c), KeepSession: scheduleKeep.of(c), MayStayQuiet: scheduleQuiet.of(c),
	})
	if err != nil {
		return store.Content{}, err
	}
	return say("⏰ Added schedule %d to **%s**: %s", added.ID, agent.Name, render.Words(c.Schedule.Describe(added)))
}

func listSchedules(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	schedules, err := c.Schedule.List(ctx, c.from, agent)
	if err != nil {
		return store.Content{}, err
	}
	if len(schedules) == 0 {
		return say("**%s** has no schedules. Add one with `/schedule add`, or ask the agent for one.", agent.Name)
	}
	var items []listItem
	for _, one := range schedules {
		state := fmt.Sprintf("next <t:%d:f>", one.NextAt.Unix())
		if one.PausedFor != "" {
			state = "⏸️ paused, because " + one.PausedFor
		}
		items = append(items, listItem{plain: c.Schedule.Line(one), shown: fmt.Sprintf("**%d** · %s · %s · by %s%s\n%s",
			one.ID, notice.Code(one.Timing), state, notice.Escape(one.Author.Name), schedule.Traits(one), notice.Code(one.Prompt))})
	}
	return listing(fmt.Sprintf("The schedules of **%s**:", agent.Name), "schedules.txt", items), nil
}

func removeSchedule(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	id := number(scheduleAny.of(c))
	if err := c.Schedule.Remove(ctx, c.from, agent, id); err != nil {
		return store.Content{}, err
	}
	return say("Removed schedule %d.", id)
}

func resumeSchedule(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	resumed, err := c.Schedule.Resume(ctx, c.from, agent, number(schedulePaused.of(c)))
	if err != nil {
		return store.Content{}, err
	}
	return say("⏰ Resumed schedule %d. It runs as you, next <t:%d:F>.", resumed.ID, resumed.NextAt.Unix())
}

func suggestSchedules(onlyPaused bool) action[[]client.Choice] {
	return withAgent(call.namedAgent, func(ctx context.Context, c call, agent store.Agent) (choices []client.Choice, err error) {
		schedules, err := c.Schedule.List(ctx, c.from, agent)
		for _, one := range schedules {
			text := fmt.Sprintf("%d %s %s", one.ID, one.Timing, one.Prompt)
			found := strings.Contains(strings.ToLower(text), strings.ToLower(c.typed))
			if found && c.Schedule.MayChange(c.from, one) && (!onlyPaused || one.PausedFor != "") {
				choices = append(choices, labelledChoice(fmt.Sprint(one.ID), one.Timing, one.Prompt))
			}
		}
		return choices, err
	})
}
