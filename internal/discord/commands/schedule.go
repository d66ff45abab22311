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
	scheduleWhen   = option[string]{name: "when", description: "every weekday at 9am, tomorrow 14:30, in 2 hours, every 30m, or a cron line", required: true}
	schedulePrompt = option[string]{name: "prompt", description: "What the agent is asked each time", required: true}
	editedWhen     = option[string]{name: "when", description: scheduleWhen.description}
	editedPrompt   = option[string]{name: "prompt", description: "A new prompt. The schedule then runs as you"}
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
		{
			name: "edit", description: "Change a schedule's time, prompt or options", run: withAgent(call.namedAgent, editSchedule),
			options: []parameter{scheduleAny, editedWhen, editedPrompt, scheduleKeep, scheduleQuiet, agentOption},
		},
		{name: "run", description: "Run a schedule now, as you", options: []parameter{scheduleAny, agentOption}, run: withAgent(call.namedAgent, runSchedule)},
		{name: "pause", description: "Pause a schedule", options: []parameter{scheduleAny, agentOption}, run: withAgent(call.namedAgent, pauseSchedule)},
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
			state = "⏸️ paused, because " + notice.Escape(one.PausedFor)
		}
		items = append(items, listItem{plain: c.Schedule.Line(one), shown: fmt.Sprintf("**%d** · %s · %s · by %s%s\n%s",
			one.ID, notice.Code(one.Timing), state, notice.Escape(one.Author.Name), schedule.Traits(one), notice.Code(one.Prompt))})
	}
	return listing(fmt.Sprintf("The schedules of **%s**:", agent.Name), "schedules.txt", items), nil
}

func editSchedule(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	if err := c.checkThread(ctx, agent); err != nil {
		return store.Content{}, err
	}
	edited, err := c.Schedule.Edit(ctx, c.from, agent, number(scheduleAny.of(c)), schedule.Changes{
		When: editedWhen.given(c), Prompt: editedPrompt.given(c), KeepSession: scheduleKeep.given(c), MayStayQuiet: scheduleQuiet.given(c),
	})
	if err != nil {
		return store.Content{}, err
	}
	return say("⏰ Changed schedule %d, which runs as %s: %s", edited.ID, notice.Escape(edited.Author.Name), render.Words(c.Schedule.Describe(edited)))
}

func runSchedule(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	id := number(scheduleAny.of(c))
	if err := c.Schedule.RunNow(ctx, c.from, agent, id); err != nil {
		return store.Content{}, err
	}
	return say("⏰ Sent schedule %d to **%s**, as you. The outcome will be in <#%s>. Its times are unchanged.", id, agent.Name, agent.ChannelID)
}

func pauseSchedule(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	id := number(scheduleAny.of(c))
	if err := c.Schedule.Pause(ctx, c.from, agent, id); err != nil {
		return store.Content{}, err
	}
	return say("⏸️ Paused schedule %d. Start it again with `/schedule resume`.", id)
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
