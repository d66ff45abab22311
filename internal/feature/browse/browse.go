// Package browse decides which addresses an agent in the network mode "public" may fetch without asking.
// An address that the agent composes can leak its workspace, so it must come from elsewhere:
// from a person, a search or a page. Any other needs consent, unless its host is listed.
package browse

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/hostrule"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// Options configure a Service.
type Options struct {
	Store *store.Store
	// Ask gets consent for an address.
	Ask func(context.Context, *orchestrator.Run, hostrule.Address) orchestrator.Verdict
	// PrivateHosts returns the operator's, as hostrule.ParsePrivate reads them.
	PrivateHosts func() []string
	Log          *slog.Logger
}

// A Service checks fetches, and remembers where addresses came from.
type Service struct {
	orch *orchestrator.Orchestrator
	opts Options
}

// Plug adds the rules for fetches to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{orch: orch, opts: opts}
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeAction: s.check, AfterRead: s.recordLinks}})
	return s
}

func isPublic(profile *profiles.Profile) bool { return profile.Network.Mode == "public" }

func (s *Service) check(ctx context.Context, run *orchestrator.Run, action orchestrator.Action) orchestrator.Verdict {
	if action.Address == "" || !isPublic(run.Profile) {
		return orchestrator.Verdict{}
	}
	address, err := hostrule.ParseAddress(action.Address)
	if err != nil {
		return orchestrator.Refuse(fmt.Sprintf("This address cannot be fetched: %v.", err))
	}
	if isListed(run.Profile, address) {
		return orchestrator.Verdict{Reason: "its host is listed"}
	}
	if !s.isReachable(address.Target) { // The gateway would refuse it whatever the answer.
		return orchestrator.Refuse("An IP address, or a port other than 443 and 80, must be on the list of hosts in this agent's profile.")
	}
	// A running program could use the connection that a fetch opens to send anything to that host.
	// So once the agent has run a program, only people choose hosts.
	trustPages := !action.AfterProgram
	if trustPages && isReference(address) {
		return orchestrator.Verdict{Reason: "it is on a reference site"}
	}
	switch source, err := s.sourceOf(ctx, run.Agent, address); {
	case err != nil:
		run.Log.Error("cannot look up where an address came from", "error", err)
	case source == store.WrittenByPerson:
		return orchestrator.Verdict{Reason: "a person wrote this address"}
	case source != "" && trustPages:
		s.remember(ctx, run.Agent, source, []hostrule.Address{address}) // so that a link in use is the last to be forgotten
		return orchestrator.Verdict{Reason: "a search or a page gave this address"}
	}
	return s.opts.Ask(ctx, run, address)
}

func (s *Service) recordLinks(ctx context.Context, run *orchestrator.Run, reading orchestrator.Reading) {
	if !isPublic(run.Profile) {
		return
	}
	switch reading.Kind {
	case orchestrator.TypedAnswer:
		s.remember(ctx, run.Agent, store.WrittenByPerson, addressesIn(reading.Text))
	case orchestrator.SearchResults:
		s.remember(ctx, run.Agent, store.FoundOnWeb, searchLinks(reading.Request, reading.Text))
	case orchestrator.Page:
		page, err := hostrule.ParseAddress(reading.Request)
		if err != nil {
			return
		}
		links := pageLinks(page, reading.Text)
		if source, _ := s.sourceOf(ctx, run.Agent, page); source == store.WrittenByPerson || source == store.FoundOnWeb {
			s.remember(ctx, run.Agent, store.FoundOnWeb, links)
		} else { // The page's address may hold the agent's words, and its links may pass them on.
			s.remember(ctx, run.Agent, store.FoundViaAgent, withoutEchoes(page, links))
		}
	}
}

// Received takes the addresses in a file that a person has attached. Later the agent can change the file.
func (s *Service) Received(ctx context.Context, agent store.Agent, text string) {
	if slices.ContainsFunc(s.orch.Profiles(), func(p *profiles.Profile) bool { return p.Name == agent.Profile && isPublic(p) }) {
		s.remember(ctx, agent, store.WrittenByPerson, addressesIn(text))
	}
}

func isListed(profile *profiles.Profile, address hostrule.Address) bool {
	return slices.ContainsFunc(profile.Network.Hosts, func(rule string) bool { return matches(rule, address.Target) })
}

// isReachable reports whether the gateway lets an unlisted target through at all.
func (s *Service) isReachable(target hostrule.Target) bool {
	_, isIP := target.Addr()
	return (!isIP && target.OnWebPort()) || slices.ContainsFunc(s.opts.PrivateHosts(), func(entry string) bool {
		private, err := hostrule.ParsePrivate(entry)
		return err == nil && private.Matches(target)
	})
}

func isReference(address hostrule.Address) bool {
	if path := decode(address.Path); strings.Contains(path, "/..") || strings.ContainsAny(path, "\\\t\r\n") {
		return false // It could climb out of the listed paths.
	}
	return slices.ContainsFunc(profiles.ReferenceSites, func(site string) bool {
		rule, paths, _ := strings.Cut(site, "/")
		start, wordsOnly := strings.CutSuffix(paths, "WORDS")
		rest, covered := strings.CutPrefix(address.Path, "/"+start)
		// A parameter needs "=", and a special page ":", which can also be written as "&colon;".
		if !covered || wordsOnly && strings.ContainsAny(decode(rest), "=:;") {
			return false
		}
		return matches(rule, address.Target) || matches(rule, address.WithoutWWW())
	})
}

func matches(text string, target hostrule.Target) bool {
	rule, err := hostrule.Parse(text)
	return err == nil && rule.Matches(target)
}
