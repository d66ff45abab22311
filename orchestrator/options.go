package orchestrator

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// Default, as a model or an effort, drops a conversation's own choice.
const Default = "default"

// Efforts are the levels of effort, the lowest first.
var Efforts = []string{"low", "medium", "high", "xhigh", "max"}

// turnOptions adds a conversation's choices to the start of its next turn.
func turnOptions(chosen store.ConversationOptions, start TurnOptions) TurnOptions {
	start.Model, start.Effort, start.Planning = chosen.Model, chosen.Effort, chosen.Mode == store.Planning
	return start
}

// modelOf names the model of a conversation that has chosen one, or "", as people wrote it. Two names
// for one model each meet its limit once.
func (o *Orchestrator) modelOf(agent store.Agent, chosen string) string {
	if profile, known := o.settings.Load().Profiles.Get(agent.Profile); known {
		return cmp.Or(chosen, agent.Model, profile.Model, Default)
	}
	return cmp.Or(chosen, agent.Model, Default)
}

// SetModel chooses a conversation's model from its next run on, and returns the one that then applies.
// Unless a budget limits the dollars that the agent spends, only an admin may choose a model that can cost more than the agent's.
func (o *Orchestrator) SetModel(ctx context.Context, by Person, agent store.Agent, conversation, model string, hasDollarLimit bool) (string, error) {
	if err := o.CheckAgent(by, agent); err != nil {
		return "", err
	}
	switch model = strings.TrimSpace(model); {
	case strings.EqualFold(model, Default):
		model = ""
	case profiles.CheckModel(model) != "":
		return "", notice.New("That is not a model's name. %s", profiles.CheckModel(model))
	case !hasDollarLimit && o.CheckAdmin(by) != nil && profiles.MayCostMore(model, o.modelOf(agent, "")):
		return "", notice.New("`%s` may cost more than this agent's model, `%s`, and no budget limits its dollars. "+
			"Ask an admin to choose it, or to set `daily-usd`.", model, o.modelOf(agent, ""))
	}
	_, err := o.store.ChangeOptions(ctx, agent.ID, conversation, func(options *store.ConversationOptions) { options.Model = model })
	if err != nil {
		return "", err
	}
	o.log.Info("model chosen", "agent", agent.Name, "conversation", conversation, "model", model, "person", by.ID)
	o.queue.wake() // the new model may not be paused
	return o.modelOf(agent, model), nil
}

// SetEffort chooses a conversation's effort from its next run on, and returns it. That is empty for the default.
func (o *Orchestrator) SetEffort(ctx context.Context, by Person, agent store.Agent, conversation, effort string) (string, error) {
	if err := o.CheckAgent(by, agent); err != nil {
		return "", err
	}
	if effort = strings.ToLower(strings.TrimSpace(effort)); effort == Default {
		effort = ""
	} else if !slices.Contains(Efforts, effort) {
		return "", notice.New("That is not a level of effort. %s", textfile.Suggest(effort, append(slices.Clone(Efforts), Default)))
	}
	_, err := o.store.ChangeOptions(ctx, agent.ID, conversation, func(options *store.ConversationOptions) { options.Effort = effort })
	return effort, err
}
