// Package packages adds Debian packages to one agent's image, when an admin agrees. A new list is
// stored as pending, and counts once its image is built. The agent's messages wait for that.
package packages

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/store"
)

// Options configure a Service.
type Options struct {
	Store  *store.Store
	Images sandbox.Images
	// Explain words an error of Images for people.
	Explain func(error) notice.Notice
	// PushCommand returns the operator's command for an error that says that the image is in no registry, or else "".
	PushCommand func(failure error, profile string, packages []string) string
	Log         *slog.Logger
}

// A Service changes the agents' packages, and builds their images.
type Service struct {
	orch    *orchestrator.Orchestrator
	opts    Options
	changed chan struct{}
}

// Plug adds request_packages to an orchestrator. The Service's Run must be started too.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{orch: orch, opts: opts, changed: make(chan struct{}, 1)}
	orch.Plug(orchestrator.Plugin{
		Tools: []orchestrator.Tool{s.tool()},
		Hooks: orchestrator.Hooks{BeforeRun: waitForImage, BeforePrompt: addNote, AfterRun: s.forgetNote},
	})
	return s
}

// Set replaces an agent's packages with those in a typed list, and returns the agent as it then is.
func (s *Service) Set(ctx context.Context, by orchestrator.Person, agent store.Agent, typed string) (store.Agent, error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return agent, err
	}
	names, err := checked(strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }))
	if err != nil {
		return agent, err
	}
	if profile := s.profile(agent); len(names) > 0 && (profile == nil || !profile.HasShell()) {
		return agent, orchestrator.Problem("This agent has no shell to use packages with. Give it a profile such as `developer` first.")
	}
	return s.change(ctx, by, agent, store.Message{}, func([]string) []string { return names })
}

// change stores a new list as pending. Its result is posted in the channel of the message that asked, or else in the agent's.
func (s *Service) change(ctx context.Context, by orchestrator.Person, agent store.Agent, asking store.Message, to func([]string) []string) (store.Agent, error) {
	var problem error
	after, err := s.opts.Store.ChangeAgent(ctx, agent.ID, func(agent *store.Agent) {
		var names []string
		switch names, problem = checked(to(wanted(*agent))); {
		case problem != nil:
		case len(names) == 0 || slices.Equal(names, agent.Packages): // There is nothing to try out.
			agent.Packages, agent.PendingPackages, agent.PackagesNote = names, nil, ""
		default:
			agent.PendingPackages = &store.PackageChange{ID: rand.Text(), Packages: names, ChannelID: asking.ChannelID, MessageID: asking.ID}
		}
	})
	if err = cmp.Or(err, problem); err != nil {
		return agent, err
	}
	s.opts.Log.Info("packages changed", "agent", after.Name, "packages", wanted(after), "person", by.ID)
	select {
	case s.changed <- struct{}{}:
	default:
	}
	if after.PendingPackages == nil {
		s.orch.EndDelays(ctx, after)
	}
	return after, nil
}

// wanted is the list that the agent has, or will have if its build succeeds.
func wanted(agent store.Agent) []string {
	if agent.PendingPackages != nil {
		return agent.PendingPackages.Packages
	}
	return agent.Packages
}

// checked returns the names sorted and each once, or a Problem.
func checked(names []string) ([]string, error) {
	// maxText lets one post show the whole list.
	const maxShown, maxText = 80, 900
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > images.MaxAdded {
		return nil, notice.New("That makes %d packages, and an agent can have %d. An admin can shorten its list with %s.",
			len(names), images.MaxAdded, notice.ConfigureAgent)
	}
	for _, name := range names {
		if !images.IsPackageName(name) {
			return nil, notice.New("%s is not a Debian package's name. Give names such as `ffmpeg`: in lower case, of up to 80 characters, "+
				"with no option, pattern or version, and not ending in `-` or `+`.", notice.Code(notice.Shorten(name, maxShown)))
		}
	}
	if len(strings.Join(names, " ")) > maxText {
		return nil, notice.New("An agent's list of packages can have %d characters. Leave some out.", maxText)
	}
	return names, nil
}

// profile is nil if the agent's no longer exists.
func (s *Service) profile(agent store.Agent) *profiles.Profile {
	for _, profile := range s.orch.Profiles() {
		if profile.Name == agent.Profile {
			return profile
		}
	}
	return nil
}

// Listed words checked names for people and for the model.
func Listed(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }
