package consent

import (
	"context"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// UnaskedHosts gives the rules for the hosts that an agent reaches with no question.
func (s *Service) UnaskedHosts(ctx context.Context, agent store.Agent) ([]string, error) {
	all := s.orch.Profiles()
	at := slices.IndexFunc(all, func(profile *profiles.Profile) bool { return profile.Name == agent.Profile })
	if at < 0 || all[at].Network.Mode == "none" {
		return nil, nil
	}
	hosts := slices.Clone(all[at].Network.Hosts)
	if all[at].Network.Mode == "list" { // Grants from an earlier profile do not count.
		return hosts, nil
	}
	keys, err := s.store.ApprovalKeys(ctx, agent.ID)
	for _, key := range keys {
		if host, ok := strings.CutPrefix(key, hostKey("")); ok {
			hosts = append(hosts, host)
		}
	}
	return hosts, err
}
