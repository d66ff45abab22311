package commands

import (
	"context"
	"fmt"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

var (
	watchGlob   = option[string]{name: "glob", description: "Which files of the workspace, such as notes/**/*.md", required: true}
	watchPrompt = option[string]{name: "prompt", description: "What the agent is to do when they change", required: true}
	watchNumber = option[string]{name: "watch", description: "Its number in /watch list", required: true, suggest: withAgent(call.channelAgent, suggestWatches), labelled: true}
)

var manageWatches = command{
	name:        "watch",
	description: "Have this channel's agent act when files change",
	subcommands: []command{
		{name: "add", description: "Give the agent a prompt whenever some files change", options: []parameter{watchGlob, watchPrompt}, run: withAgent(call.channelAgent, addWatch)},
		{name: "list", description: "Show the agent's watches", private: true, run: withAgent(call.channelAgent, listWatches)},
		{name: "remove", description: "End a watch of yours, or as an admin any", options: []parameter{watchNumber}, run: withAgent(call.channelAgent, removeWatch)},
	},
}

func addWatch(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	if err := c.checkThread(ctx, agent); err != nil {
		return store.Content{}, err
	}
	added, err := c.Watch.Add(ctx, c.from, agent, watchGlob.of(c), watchPrompt.of(c))
	if err != nil {
		return store.Content{}, err
	}
	return store.Content{
		Text:   fmt.Sprintf("Watch %d is on %s (%s now). When files change, **%s** is told: %s", added.ID, notice.Code(added.Glob), notice.Counted(added.Files, "file"), agent.Name, promptPreview(added.Prompt)),
		Footer: "Changes made while the agent works do not count.",
	}, nil
}

func listWatches(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	watches, err := c.Watch.List(ctx, c.from, agent)
	if err != nil {
		return store.Content{}, err
	}
	if len(watches) == 0 {
		return say("**%s** has no watches. Add one with `/watch add`.", agent.Name)
	}
	var items []listItem
	for _, w := range watches {
		item := listItem{
			shown: fmt.Sprintf("- **%d** %s (%s), by %s: %s", w.ID, notice.Code(w.Glob), notice.Counted(w.Files, "file"), notice.Code(w.Author.Name), promptPreview(w.Prompt)),
			plain: strings.TrimSpace(fmt.Sprintf("%d %q (%s), by %q: %q %s", w.ID, w.Glob, notice.Counted(w.Files, "file"), w.Author.Name, w.Prompt, w.Problem)),
		}
		if w.Problem != "" {
			item.shown += "\n  ⚠️ " + w.Problem
		}
		items = append(items, item)
	}
	return listing("The watches of **"+agent.Name+"**:", "watches.txt", items), nil
}

func removeWatch(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	removed, err := c.Watch.Remove(ctx, c.from, agent, number(watchNumber.of(c)))
	if err != nil {
		return store.Content{}, err
	}
	return say("Watch %d on %s is removed.", removed.ID, notice.Code(removed.Glob))
}

func suggestWatches(ctx context.Context, c call, agent store.Agent) (choices []client.Choice, err error) {
	watches, err := c.Watch.List(ctx, c.from, agent)
	for _, w := range watches {
		if strings.Contains(fmt.Sprintf("%d %s", w.ID, w.Glob), c.typed) {
			choices = append(choices, labelledChoice(fmt.Sprint(w.ID), w.Glob))
		}
	}
	return choices, err
}

func promptPreview(prompt string) string {
	const maxLength = 200
	if start := notice.Clip(prompt, maxLength); start != prompt {
		prompt = start + "…"
	}
	return notice.Code(prompt)
}
