package discord

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/feature/delegate"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/feature/instructions"
	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/feature/sessions"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/internal/feature/watch"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
)

// Any command that is in neither list must be for admins only.
var (
	aboutOneAgent = []string{
		"plan", "model", "effort", "preview",
		"stop", "steer", "new", "compact", "run", "file", "status", "diff", "undo", "rewind", "fork", "task", "resume", "memory",
		"schedule add", "schedule list", "schedule edit", "schedule run", "schedule pause", "schedule remove", "schedule resume", "watch add", "watch list", "watch remove",
	}
	overviews = []string{"usage", "list-agents", "help"}
)

type optionList = []*discordgo.ApplicationCommandOption

// everyUse lists the options of each command and subcommand by the words that call it.
func everyUse() map[string]optionList {
	uses := map[string]optionList{}
	for _, c := range commands.Declarations() {
		if len(c.Options) == 0 || c.Options[0].Type != discordgo.ApplicationCommandOptionSubCommand {
			uses[c.Name] = c.Options
			continue
		}
		for _, sub := range c.Options {
			uses[c.Name+" "+sub.Name] = sub.Options
		}
	}
	return uses
}

// An target is a way to point a command at an agent.
type target struct {
	channel string
	args    simdiscord.Args
}

// targetsOf uses the agent's channel, and if the command can name an agent, another one too.
func targetsOf(agent, otherChannel string, c optionList) []target {
	inside, outside := simdiscord.Args{}, simdiscord.Args{}
	samples := map[discordgo.ApplicationCommandOptionType]any{discordgo.ApplicationCommandOptionString: agent, discordgo.ApplicationCommandOptionInteger: 1, discordgo.ApplicationCommandOptionBoolean: true}
	for _, o := range c {
		if o.Required {
			inside[o.Name], outside[o.Name] = samples[o.Type], samples[o.Type]
		}
		if o.Name == "agent" {
			outside[o.Name] = agent
		}
	}
	if outside["agent"] == nil {
		return []target{{agent, inside}}
	}
	return []target{{agent, inside}, {otherChannel, outside}}
}

// suggested returns all that a person is offered for a command's options.
func (w *fixture) suggested(to *simdiscord.Person, name string, c optionList, at target) (offers []string) {
	for _, o := range c {
		if o.Autocomplete {
			args := maps.Clone(at.args)
			args[o.Name] = ""
			for _, choice := range w.response(to.Autocomplete(at.channel, name, o.Name, args)).Choices {
				offers = append(offers, fmt.Sprint(choice.Value))
			}
		}
	}
	return offers
}

func TestEveryCommandChecksAccess(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	stranger, outsider, member := w.AddMember("stranger"), w.AddMember("outsider"), w.AddMember("member")
	root, rootPath := w.realWorkspaces()
	w.access.Members = []string{member.ID}
	var bot *Bot
	var manager *agents.Service
	w.configure = func(opts *orchestrator.Options) { opts.Workspaces, bot = root, opts.Chat.(*Bot) }
	w.plug = func(orch *orchestrator.Orchestrator, features *commands.Features) {
		features.Budget = budget.Plug(orch, budget.Options{Store: w.db, Location: time.UTC, Log: w.options.Log})
		features.Files = files.Plug(orch, files.Options{Store: w.db, Workspaces: root, Log: w.options.Log})
		manager = agents.Plug(orch, agents.Options{Store: w.db, Workspaces: root, Chat: bot, Budget: features.Budget, Log: w.options.Log})
		features.Agents = manager
		features.Delegate = delegate.Plug(orch, delegate.Options{Store: w.db, Log: w.options.Log})
		features.Schedule = schedule.Plug(orch, schedule.Options{Store: w.db, Location: time.UTC, Log: w.options.Log})
		features.Watch = watch.Plug(orch, watch.Options{Store: w.db, Workspaces: root, Log: w.options.Log})
		features.Checkpoint = checkpoint.Plug(orch, checkpoint.Options{Store: w.db, Dir: t.TempDir(), WorkspacesRoot: rootPath, Log: w.options.Log})
		features.Sessions = sessions.Plug(orch, w.db, features.Checkpoint.Rewind)
		features.Task = task.Plug(orch, task.Options{Store: w.db, Workspaces: root, Checkpoints: features.Checkpoint, Log: w.options.Log})
		features.Instructions = instructions.Plug(orch, instructions.Options{Store: w.db, Workspaces: root, Dir: t.TempDir(), Memory: "memory", Log: w.options.Log})
	}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("own")
	w.addAgent("vault")
	w.awaitReaction(w.Owner().Say("vault", "hello"), "✅")
	require.Contains(t, w.changeAccess("grant", simdiscord.Args{"user": outsider.ID, "agent": "own"}), "Granted")

	const noAccess, adminsOnly = "do not have access", "Only DisClaw's admins"
	for name, c := range everyUse() {
		for _, at := range targetsOf("vault", "own", c) {
			what := fmt.Sprintf("/%s %v in #%s", name, at.args, at.channel)
			reply := func(to *simdiscord.Person) string { return w.response(to.Command(at.channel, name, at.args)).Content }
			assert.Equal(t, render.Words(orchestrator.Explain(orchestrator.ErrNoAccess)), reply(stranger), what)
			assert.Empty(t, w.suggested(stranger, name, c, at), what)

			toOutsider, toMember := reply(outsider), reply(member)
			assert.Subset(t, []string{"own"}, w.suggested(outsider, name, c, at), what)
			switch {
			case slices.Contains(aboutOneAgent, name):
				assert.Contains(t, toOutsider, noAccess+" to **vault**", what)
			case slices.Contains(overviews, name):
				assert.NotContains(t, strings.ReplaceAll(toOutsider, noAccess+" to **vault**", ""), "vault", what)
			default:
				assert.Contains(t, toOutsider, adminsOnly, what)
				assert.Contains(t, toMember, adminsOnly, what)
				assert.Empty(t, w.suggested(member, name, c, at), what)
				continue
			}
			assert.NotRegexp(t, noAccess+"|"+adminsOnly+"|went wrong|no longer exists", toMember, what)
		}
	}
	assert.Equal(t, []string{"own"}, w.suggested(outsider, "status", everyUse()["status"], target{"vault", simdiscord.Args{}}))
	assert.Equal(t, []string{"own", "vault"}, w.suggested(member, "status", everyUse()["status"], target{"vault", simdiscord.Args{}}))

	// The last grant of a person goes with its agent.
	own, err := w.db.AgentNamed(t.Context(), "own")
	require.NoError(t, err)
	_, err = manager.Delete(t.Context(), orchestrator.Person{Owner: true}, own.ID)
	require.NoError(t, err)
	assert.Equal(t, render.Words(orchestrator.Explain(orchestrator.ErrNoAccess)), w.response(outsider.Command("disclaw", "help", nil)).Content)
}
