package commands

import (
	"context"
	"fmt"
	"time"

	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var listAgents = command{
	name:        "list-agents",
	description: "List the agents you can use",
	private:     true,
	run: func(ctx context.Context, c call) (store.Content, error) {
		agents, err := c.Agents.List(ctx, c.from)
		if err != nil {
			return store.Content{}, err
		}
		if len(agents) == 0 {
			return say("There is no agent for you yet. An admin makes one with `/new-agent`.")
		}
		var items []listItem
		for _, agent := range agents {
			items = append(items, listedAgent(agent))
		}
		return listing(fmt.Sprintf("**Agents: %d**", len(agents)), "agents.txt", items), nil
	},
}

// listedAgent takes two short lines, since a table would not fit a phone.
func listedAgent(agent agents.Summary) listItem {
	running, queued := orchestrator.CountWork(agent.Status.Trees...)
	state := describeLoad(running, queued)
	if running+queued == 0 && agent.ChannelID == "" {
		state = "no channel"
	}
	if tasks := len(agent.Status.Trees) - 1; tasks > 0 {
		state = fmt.Sprintf("%s, %s", state, notice.Counted(tasks, "open task"))
	}
	used, usedPlain := "never used", "never used"
	if at := agent.ServedAt; !at.IsZero() {
		used, usedPlain = fmt.Sprintf("used <t:%d:R>", at.Unix()), "used "+at.UTC().Format(time.RFC3339)
	}
	spent := "nothing today"
	if today := agent.Today; today.Runs > 0 || today.Tokens > 0 {
		spent = "today " + describeAmounts(store.Budget(today))
	}
	channel := ""
	if agent.ChannelID != "" {
		channel = " <#" + agent.ChannelID + ">"
	}
	return listItem{
		shown: fmt.Sprintf("**%s**%s · %s\n-# %s · %s · %s", agent.Name, channel, state, agent.Profile, used, spent),
		plain: fmt.Sprintf("%s: %s; %s; %s; %s", agent.Name, state, agent.Profile, usedPlain, spent),
	}
}
