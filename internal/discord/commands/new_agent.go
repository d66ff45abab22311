package commands

import (
	"context"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var (
	newAgentName    = option[string]{name: "name", description: "Also the channel's name: 2 to 31 letters, digits or hyphens"}
	newAgentRole    = option[string]{name: "role", description: "What the agent is for, in a sentence or two"}
	newAgentProfile = option[string]{name: "profile", description: "What the agent may do", suggest: suggestProfiles, labelled: true}
	newAgentRepo    = option[string]{name: "repo", description: "A git repository to clone and work on: its https address, or owner/name on GitHub"}
	newAgentPrivate = option[bool]{name: "private", description: "Leave it out of a grant to everyone"}
)

var newAgent = command{
	name:        "new-agent",
	description: "Make an agent with its own channel and workspace",
	options:     []parameter{newAgentName, newAgentRole, newAgentProfile, newAgentRepo, newAgentPrivate},
	privateIf: func(c call) bool {
		management, _ := c.ManagementChannel() // without one, the answer is private
		return newAgentPrivate.of(c) || c.channel.ID != management
	},
	run: func(ctx context.Context, c call) (store.Content, error) {
		agent, err := c.Core.NewAgent(ctx, c.from, orchestrator.AgentRequest{
			Name:       newAgentName.of(c),
			Role:       newAgentRole.of(c),
			Profile:    newAgentProfile.of(c),
			Repository: newAgentRepo.of(c),
			Private:    newAgentPrivate.of(c),
		})
		if err != nil {
			return store.Content{}, err
		}
		var privacy string
		if agent.Private {
			privacy = " Only those with access to it, and the server's administrators, can see that channel."
		}
		return say("**%s** is ready, with the `%s` profile. Talk to it in <#%s>.%s", agent.Name, agent.Profile, agent.ChannelID, privacy)
	},
}

func suggestProfiles(_ context.Context, c call) (choices []client.Choice, _ error) {
	for _, profile := range c.Core.Profiles() {
		if c.matches(profile.Name) {
			choices = append(choices, labelledChoice(profile.Name, profile.Description))
		}
	}
	return choices, nil
}
