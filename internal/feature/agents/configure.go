package agents

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	maxRuns   = 1e6
	maxTokens = 1e12
	maxUSD    = 1e6
	// roleChangedFact is the fact that is set while CLAUDE.md may give an agent an older role.
	roleChangedFact = "untold-role"
)

// A Change names what to change about an agent. What is nil stays as it is.
type Change struct {
	Profile *string
	Threads *store.Threads
	// Model and Role go back to their defaults when empty.
	Model, Role *string
	// DefaultBudget drops the agent's own budget. The daily limits, where 0 is none, apply after that.
	DefaultBudget bool
	Runs, Tokens  *int
	USD           *float64
}

// Settings are those in force for an agent.
type Settings struct {
	store.Agent
	// ProfileModel applies while the agent has no model. If empty, the engine chooses.
	ProfileModel string
	DailyBudget  store.Budget
	// Notes tell the admin what a change did.
	Notes []notice.Notice
	// Buttons are what an admin can do next.
	Buttons []store.Button
}

// Configure applies a change, which may be empty, and returns the settings that then hold. It
// does not wait for a run: the change applies from the next message.
func (s *Service) Configure(ctx context.Context, by orchestrator.Person, agentID int64, change Change) (Settings, error) {
	agent, notes, err := s.change(ctx, by, agentID, change)
	if err != nil {
		return Settings{}, err
	}
	checked := []store.Agent{agent}
	s.checkChannels(ctx, checked)
	settings := Settings{
		Agent: checked[0], DailyBudget: *cmp.Or(agent.Budget, s.dailyBudget.Load()), Notes: notes,
		Buttons: []store.Button{{Label: "Edit CLAUDE.md", Action: action(editVerb, agent)}},
	}
	if profile := s.profile(agent.Profile); profile != nil {
		settings.ProfileModel = profile.Model
	} else {
		settings.Notes = append(settings.Notes, notice.New("Its profile no longer exists, so it cannot answer. Choose another."))
	}
	if settings.ChannelID == "" {
		settings.Buttons = append(settings.Buttons, recreateButton(agent))
	}
	return settings, nil
}

func (s *Service) change(ctx context.Context, by orchestrator.Person, agentID int64, change Change) (after store.Agent, notes []notice.Notice, err error) {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	before, err := s.agentForAdmin(ctx, by, agentID)
	if err != nil || change == (Change{}) {
		return before, nil, err
	}
	wanted := before
	change.apply(&wanted, *s.dailyBudget.Load())
	if err := s.check(change, wanted); err != nil {
		return before, nil, err
	}
	if wanted.Role != before.Role {
		if err := s.opts.Store.SetFact(ctx, before.Key(roleChangedFact), "yes"); err != nil {
			return before, nil, err
		}
	}
	// The store comes first, so that a broken workspace cannot block a stricter profile.
	if after, err = s.opts.Store.ChangeAgent(ctx, agentID, func(agent *store.Agent) { change.apply(agent, *s.dailyBudget.Load()) }); err != nil {
		return before, nil, orGone(err)
	}
	s.orch.AgentChanged()
	s.opts.Log.Info("agent changed", "agent", after.Name, "profile", after.Profile, "model", after.Model, "person", by.ID)
	notes = []notice.Notice{notice.New("Saved. It counts from the next message.")}
	status, _ := s.orch.Status(ctx, by, after, after.ChannelID) // if it fails, only the note is lost
	if running, _ := orchestrator.CountWork(status.Trees...); running > 0 {
		notes = append(notes, notice.New("A run at work keeps its profile and model; %s with the agent's name ends it.", notice.Command("stop")))
	}
	if after.Profile != before.Profile || after.Role != before.Role {
		notes = append(notes, s.updateWorkspace(ctx, before, after)...)
	}
	return after, notes, nil
}

func (c Change) apply(agent *store.Agent, defaults store.Budget) {
	if c.Profile != nil {
		agent.Profile = strings.ToLower(strings.TrimSpace(*c.Profile))
	}
	agent.Model = strings.TrimSpace(*cmp.Or(c.Model, &agent.Model))
	agent.Role = strings.TrimSpace(*cmp.Or(c.Role, &agent.Role))
	agent.Threads = *cmp.Or(c.Threads, &agent.Threads)
	if c.DefaultBudget {
		agent.Budget = nil
	}
	if c.Runs != nil || c.Tokens != nil || c.USD != nil {
		limits := *cmp.Or(agent.Budget, &defaults)
		limits.Runs, limits.USD = *cmp.Or(c.Runs, &limits.Runs), *cmp.Or(c.USD, &limits.USD)
		if c.Tokens != nil {
			limits.Tokens = int64(*c.Tokens)
		}
		agent.Budget = &limits
	}
}

func (s *Service) check(change Change, wanted store.Agent) error {
	switch length, limits := utf8.RuneCountInString(wanted.Role), cmp.Or(wanted.Budget, &store.Budget{}); {
	case change.Profile != nil && s.profile(wanted.Profile) == nil:
		var names []string
		for _, profile := range s.orch.Profiles() {
			names = append(names, "`"+profile.Name+"`")
		}
		return notice.New("There is no such profile. Choose one of %s.", strings.Join(names, ", "))
	case change.Model != nil && wanted.Model != "" && profiles.CheckModel(wanted.Model) != "":
		return notice.New("That is not a model's name. %s", profiles.CheckModel(wanted.Model))
	case length > profiles.MaxRole:
		return notice.New("That role has %d characters and the limit is %d. Keep it short, and put the rest "+
			"in the agent's CLAUDE.md.", length, profiles.MaxRole)
	case !within(float64(limits.Runs), maxRuns) || !within(float64(limits.Tokens), maxTokens) || !within(limits.USD, maxUSD):
		return orchestrator.Problem("A daily limit goes from 0, which is no limit, to a million runs or dollars, or a trillion tokens.")
	}
	return nil
}

// within is false for NaN too.
func within(value, limit float64) bool { return 0 <= value && value <= limit }

// addRoleNote gives an agent the role that its CLAUDE.md could not be given.
func (s *Service) addRoleNote(ctx context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	changed, err := s.opts.Store.Fact(ctx, run.Agent.Key(roleChangedFact))
	if err != nil {
		run.Log.Warn("cannot look up whether the role has changed", "error", err)
	}
	if changed != "" {
		prompt.Notes = append(prompt.Notes, "An admin has changed your role. In place of any that CLAUDE.md gives you, it is: "+
			cmp.Or(run.Agent.Role, "Help the people in this channel with what they ask."))
	}
}
