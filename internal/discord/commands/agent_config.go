package commands

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var (
	configProfile    = option[string]{name: "profile", description: "What the agent may do", suggest: suggestProfiles, labelled: true}
	configModel      = option[string]{name: "model", description: "sonnet, opus, haiku or a model's full id", suggest: suggestWords("sonnet", "opus", "haiku")}
	configRole       = option[string]{name: "role", description: "What the agent is for, in a sentence or two"}
	configRuns       = option[int]{name: "daily-runs", description: "Most runs in a day; 0 is no limit"}
	configTokens     = option[int]{name: "daily-tokens", description: "Most tokens in a day; 0 is no limit"}
	configUSD        = option[string]{name: "daily-usd", description: "Most dollars in a day, such as 2.50; 0 is no limit"}
	configReset      = option[string]{name: "reset", description: "Go back to the default model, role, budget or packages", suggest: suggestWords("model", "role", "budget", "packages")}
	configRepo       = option[string]{name: "repo", description: "Clone this git repository for it, and let it use that"}
	configRemoveRepo = option[string]{name: "remove-repo", description: "Take this repository away; its folder stays"}
	configThreads    = option[string]{name: "threads", description: "tasks: each new message in its channel starts a task; off: it is answered there", suggest: suggestWords("tasks", "off")}
	configLink       = option[string]{name: "link", description: "Let it delegate to this agent", suggest: suggestAgents}
	configUnlink     = option[string]{name: "unlink", description: "Stop it delegating to this agent", suggest: suggestAgents}
)

var configureAgent = command{
	name:        "agent-config",
	description: "Show or change an agent's settings",
	private:     true,
	options:     []parameter{agentOption, configProfile, configModel, configRole, configRuns, configTokens, configUSD, configPackages, configReset, configRepo, configRemoveRepo, configThreads, configLink, configUnlink},
	run: withAgent(call.namedAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		change, err := requestedChange(c)
		if err != nil {
			return store.Content{}, err
		}
		settings, err := c.Agents.Configure(ctx, c.from, agent.ID, change)
		if err != nil {
			return store.Content{}, err
		}
		notes, err := changeLists(ctx, c, agent)
		if err != nil {
			return store.Content{}, err
		}
		if configRepo.of(c)+configRemoveRepo.of(c) != "" && ctx.Err() == nil {
			changed, err := c.Agents.Configure(ctx, c.from, agent.ID, agents.Change{})
			if err != nil {
				return store.Content{}, err
			}
			settings.Agent = changed.Agent
		}
		settings.Notes = append(settings.Notes, notes...)
		if notes, err = changePackages(ctx, c, settings.Agent); err != nil {
			return store.Content{}, err
		}
		settings.Notes = append(settings.Notes, notes...)
		linked, err := c.Delegate.Links(context.WithoutCancel(ctx), c.from, agent)
		return store.Content{Text: describeSettings(settings, linked), Buttons: settings.Buttons}, err
	}),
}

// changeLists changes the agent's links and repositories. It reports a refusal in a note, since the other settings are saved by then.
func changeLists(ctx context.Context, c call, agent store.Agent) (notes []notice.Notice, err error) {
	for _, step := range []struct {
		option[string]
		apply func(context.Context, orchestrator.Person, store.Agent, string) (notice.Notice, error)
	}{{configUnlink, c.Delegate.Unlink}, {configLink, c.Delegate.Link}, {configRemoveRepo, c.Core.RemoveRepository}, {configRepo, c.Agents.AddRepository}} {
		if step.of(c) == "" {
			continue
		}
		note, err := step.apply(ctx, c.from, agent, step.of(c))
		if orchestrator.IsProblem(err) {
			note = notice.New("❌ `%s` changed nothing. %s", step.name, orchestrator.Explain(err))
		} else if err != nil {
			return nil, err
		}
		notes = append(notes, note)
	}
	return notes, nil
}

func requestedChange(c call) (agents.Change, error) {
	change := agents.Change{
		Profile: configProfile.given(c), Model: configModel.given(c), Role: configRole.given(c),
		Runs: configRuns.given(c), Tokens: configTokens.given(c),
	}
	if typed := configUSD.given(c); typed != nil {
		dollars, err := strconv.ParseFloat(strings.Trim(*typed, "$ "), 64)
		if err != nil {
			return change, orchestrator.Problem("Write `daily-usd` as a number with a point for decimals, such as `2.50`.")
		}
		change.USD = &dollars
	}
	switch strings.ToLower(strings.TrimSpace(configThreads.of(c))) {
	case "":
	case "tasks":
		change.Threads = new(store.ThreadsTasks)
	case "off":
		change.Threads = new(store.ThreadsOff)
	default:
		return change, orchestrator.Problem("`threads` takes `tasks` or `off`.")
	}
	switch strings.ToLower(strings.TrimSpace(configReset.of(c))) {
	case "", "packages":
	case "model":
		change.Model = cmp.Or(change.Model, new(""))
	case "role":
		change.Role = cmp.Or(change.Role, new(""))
	case "budget":
		change.DefaultBudget = true
	default:
		return change, orchestrator.Problem("`reset` takes `model`, `role`, `budget` or `packages`.")
	}
	return change, nil
}

func describeSettings(s agents.Settings, linked []store.Agent) string {
	const roleShown = 400
	channel, model, limits := "<#"+s.ChannelID+">", notice.Code(s.Model), cmp.Or(describeAmounts(s.DailyBudget), "no limit")
	if s.ChannelID == "" {
		channel = "has no channel"
	}
	switch {
	case s.Model != "":
	case s.ProfileModel != "":
		model = notice.Code(s.ProfileModel) + " (the profile's)"
	default:
		model = "Claude Code's default"
	}
	if s.Budget == nil {
		limits += " (default)"
	}
	var links []string
	for _, agent := range linked {
		links = append(links, agent.Name)
	}
	text := fmt.Sprintf("**%s** %s\nProfile: `%s`\nModel: %s\nDaily budget: %s\nDelegates to: %s\nRole: %s", s.Name, channel, s.Profile, model, limits,
		cmp.Or(strings.Join(links, ", "), "nobody"), cmp.Or(notice.Escape(notice.Shorten(render.OneLine(s.Role), roleShown)), "none given"))
	if s.Threads == store.ThreadsTasks {
		text += "\nThreads: each new message in the channel starts a task"
	}
	if repositories := s.Repositories(); len(repositories) > 0 {
		text += "\nRepositories: `" + strings.Join(repositories, "`, `") + "`"
	}
	return strings.TrimSpace(text + "\n\n" + render.Words(notice.Join("\n", s.Notes...)))
}

// describeAmounts leaves out what is zero.
func describeAmounts(amounts store.Budget) string {
	var parts []string
	if amounts.Runs > 0 {
		parts = append(parts, notice.Counted(amounts.Runs, "run"))
	}
	if amounts.Tokens > 0 {
		parts = append(parts, inThreeDigits(amounts.Tokens)+" tokens")
	}
	if amounts.USD > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", amounts.USD))
	}
	return strings.Join(parts, ", ")
}
