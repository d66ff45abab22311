package delegate

import (
	"context"
	"slices"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const maxLinks = 20

// Links lists for an admin the agents to which one may delegate.
func (s *Service) Links(ctx context.Context, by orchestrator.Person, asker store.Agent) ([]store.Agent, error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return nil, err
	}
	return s.opts.Store.LinkedAgents(ctx, asker.ID)
}

// Link lets asker delegate to the named agent, and not the reverse. It returns what the admin
// should know of that.
func (s *Service) Link(ctx context.Context, by orchestrator.Person, asker store.Agent, name string) (notice.Notice, error) {
	s.linksMu.Lock()
	defer s.linksMu.Unlock()
	linked, err := s.Links(ctx, by, asker)
	if err != nil {
		return notice.Notice{}, err
	}
	receiver, err := s.orch.AgentNamed(ctx, name)
	switch {
	case err != nil:
		return notice.Notice{}, err
	case receiver.ID == asker.ID:
		return notice.Notice{}, orchestrator.Problem("An agent cannot be linked to itself. Name another.")
	case len(linked) >= maxLinks && !includes(linked, receiver):
		return notice.Notice{}, notice.New("An agent can have %d links. Take one away with `unlink` first.", maxLinks)
	}
	delete(s.hasLinks, asker.ID)
	if err := s.opts.Store.AddLink(ctx, store.Link{AskerID: asker.ID, ReceiverID: receiver.ID}); err != nil {
		return notice.Notice{}, err
	}
	s.opts.Log.Info("agents linked", "agent", asker.Name, "to", receiver.Name, "person", by.ID)
	note := notice.New("**%s** can now delegate work and send files to **%s**, which works on them with its own profile.", asker.Name, receiver.Name)
	if asker.Private || s.orch.HasOtherReaders(receiver, asker) {
		note = notice.New("%s\n⚠️ **%s** is private or seen by fewer, and its delegations will show to all who can read the channel of **%s**.", note, asker.Name, receiver.Name)
	}
	if receiver.Private || s.orch.HasOtherReaders(asker, receiver) {
		note = notice.New("%s\n⚠️ **%s** is private or seen by fewer, and its answers may show to all who can read the channel of **%s**.", note, receiver.Name, asker.Name)
	}
	return note, nil
}

// Unlink takes a link away, and says so. Delegations already given still come back.
func (s *Service) Unlink(ctx context.Context, by orchestrator.Person, asker store.Agent, name string) (notice.Notice, error) {
	s.linksMu.Lock()
	defer s.linksMu.Unlock()
	linked, err := s.Links(ctx, by, asker)
	if err != nil {
		return notice.Notice{}, err
	}
	receiver, err := s.orch.AgentNamed(ctx, name)
	if err != nil {
		return notice.Notice{}, err
	}
	if !includes(linked, receiver) {
		return notice.Notice{}, notice.New("**%s** is not linked to **%s**.", asker.Name, receiver.Name)
	}
	delete(s.hasLinks, asker.ID)
	if err := s.opts.Store.DeleteLink(ctx, store.Link{AskerID: asker.ID, ReceiverID: receiver.ID}); err != nil {
		return notice.Notice{}, err
	}
	s.opts.Log.Info("agents unlinked", "agent", asker.Name, "from", receiver.Name, "person", by.ID)
	return notice.New("**%s** can no longer delegate to **%s**.", asker.Name, receiver.Name), nil
}

func includes(agents []store.Agent, wanted store.Agent) bool {
	return slices.ContainsFunc(agents, func(agent store.Agent) bool { return agent.ID == wanted.ID })
}

// offered is called for every message, so it caches the answer for each agent.
func (s *Service) offered(agent store.Agent, _ *profiles.Profile) bool {
	s.linksMu.Lock()
	defer s.linksMu.Unlock()
	if _, known := s.hasLinks[agent.ID]; !known {
		linked, err := s.opts.Store.LinkedAgents(context.Background(), agent.ID)
		if err != nil {
			s.opts.Log.Error("cannot read an agent's links", "agent", agent.Name, "error", err)
			return false
		}
		s.hasLinks[agent.ID] = len(linked) > 0
	}
	return s.hasLinks[agent.ID]
}

func (s *Service) forgetLinks() {
	s.linksMu.Lock()
	defer s.linksMu.Unlock()
	clear(s.hasLinks)
}
