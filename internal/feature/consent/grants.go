package consent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const maxSubjectLength = 200

// A Grant is a stored approval, as people see it.
type Grant struct {
	store.Approval
	// ID is short, and stays the same when other grants come and go.
	ID string
	// Covers is in Markdown.
	Covers string
}

// approvals are what “Always allow” stores for a request.
func (r request) approvals(agent store.Agent, by orchestrator.Person) (approvals []store.Approval) {
	for _, need := range r.needs {
		approval := store.Approval{AgentID: agent.ID, Key: need.Key, ApprovedBy: by.ID, ApprovedAt: time.Now()}
		if need.IsExact() {
			approval.Subject = notice.Shorten(notice.Visible(strings.Join(strings.Fields(r.subject), " ")), maxSubjectLength)
		}
		approvals = append(approvals, approval)
	}
	return approvals
}

// Grants lists what an agent is always allowed, newest first.
func (s *Service) Grants(ctx context.Context, by orchestrator.Person, agent store.Agent) (grants []Grant, err error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return nil, err
	}
	approvals, err := s.store.Approvals(ctx, agent.ID)
	for _, approval := range approvals {
		sum := sha256.Sum256([]byte(approval.Key))
		grants = append(grants, Grant{Approval: approval, ID: fmt.Sprintf("%x", sum[:4]), Covers: s.orch.Secrets().Mask(describe(approval))})
	}
	return grants, err
}

// Revoke takes back one grant. It counts from the agent's next action.
func (s *Service) Revoke(ctx context.Context, by orchestrator.Person, agent store.Agent, id string) (Grant, error) {
	grants, err := s.Grants(ctx, by, agent)
	if err != nil {
		return Grant{}, err
	}
	at := slices.IndexFunc(grants, func(grant Grant) bool { return strings.EqualFold(grant.ID, id) })
	if at < 0 {
		return Grant{}, notice.New("**%s** has no such permission. %s lists them.", agent.Name, notice.Command("permissions"))
	}
	return grants[at], s.store.DeleteApproval(ctx, agent.ID, grants[at].Key)
}

func describe(approval store.Approval) string {
	key := approval.Key
	kind, rest, _ := strings.Cut(key, " ")
	repository, detail, _ := strings.Cut(rest, " ")
	switch container, isRestart := strings.CutPrefix(key, "docker-restart:"); {
	case approval.Subject != "":
		return "the exact command " + notice.Code(approval.Subject)
	case kind == "host":
		return "connecting to " + notice.Code(rest)
	case kind == "push":
		return "adding commits to " + notice.Code(detail) + " in " + notice.Code(repository)
	case kind == "github":
		return "writing to " + notice.Code(repository) + ", to " + detail
	case kind == "push-option":
		return "pushing to " + notice.Code(repository) + " with the option " + notice.Code(detail)
	case strings.HasPrefix(key, "trust:"):
		return "running the project's hooks, settings and servers, as they were when they were trusted"
	case isRestart:
		return "restarting the container " + notice.Code(container)
	case guard.Describe(key) != "":
		return guard.Describe(key)
	}
	return notice.Code(key)
}
