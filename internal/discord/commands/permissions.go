package commands

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/store"
)

var revokedGrant = option[string]{
	name: "revoke", description: "One to take back", suggest: withAgent(call.namedAgent, suggestGrants), labelled: true,
}

var managePermissions = command{
	name:        "permissions",
	description: "List what an agent is always allowed, or take one back",
	options:     []parameter{agentOption, revokedGrant},
	privateIf:   func(c call) bool { return revokedGrant.given(c) == nil },
	run: withAgent(call.namedAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		if revokedGrant.given(c) == nil {
			return listGrants(ctx, c, agent)
		}
		grant, err := c.Consent.Revoke(ctx, c.from, agent, revokedGrant.of(c))
		if err != nil {
			return store.Content{}, err
		}
		return say("**%s** needs consent again for %s.", agent.Name, grant.Covers)
	}),
}

func listGrants(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
	grants, err := c.Consent.Grants(ctx, c.from, agent)
	if err != nil {
		return store.Content{}, err
	}
	if len(grants) == 0 {
		return say("**%s** is allowed nothing beyond its `%s` profile.", agent.Name, agent.Profile)
	}
	var items []listItem
	for _, g := range grants {
		by := g.ApprovedBy
		if number(by) > 0 { // Others are the dashboard's and the API's.
			by = "<@" + by + ">"
		}
		items = append(items, listItem{
			shown: fmt.Sprintf("- `%s` %s, by %s on <t:%d:d>", g.ID, g.Covers, by, g.ApprovedAt.Unix()),
			plain: fmt.Sprintf("%s %s, by %s on %s", g.ID, g.Covers, g.ApprovedBy, g.ApprovedAt.UTC().Format(time.DateOnly)),
		})
	}
	return listing("**"+agent.Name+"** is always allowed these. Take one back with `/permissions revoke:`.", "permissions.txt", items), nil
}

func suggestGrants(ctx context.Context, c call, agent store.Agent) (choices []client.Choice, err error) {
	grants, err := c.Consent.Grants(ctx, c.from, agent)
	for _, g := range grants {
		if covers := strings.ReplaceAll(g.Covers, "`", ""); c.matches(strings.ToLower(g.ID + " " + covers)) {
			choices = append(choices, labelledChoice(g.ID, covers))
		}
	}
	return choices, err
}
