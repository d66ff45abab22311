// Package consent puts the guard's rules before every tool call, and asks an admin about the
// calls, hosts and pushes that need it.
package consent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/internal/hostrule"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var (
	allowOnce    = orchestrator.Option{Label: "Allow once", Style: store.Primary, Outcome: "✅ Allowed once"}
	allowForTask = orchestrator.Option{Label: "Allow", Style: store.Primary, Outcome: "✅ Allowed for this task"}
	allowAlways  = orchestrator.Option{Label: "Always allow", Outcome: "✅ Allowed for good"}
	deny         = orchestrator.Option{Label: "Deny", Style: store.Danger, Outcome: "⛔ Denied"}
)

// A Service checks actions, and stores the approvals that admins give with “Always allow”.
type Service struct {
	orch  *orchestrator.Orchestrator
	store *store.Store
	// pushesByRoute reports whether all that an agent can push goes through the gateway's routes.
	pushesByRoute func(store.Agent) bool
	// link returns the target of a link in an agent's workspace, or "".
	link   func(agent, name string) string
	survey Surveyor
	// ghByRoute and hasGitHub may be nil.
	ghByRoute func(store.Agent) bool
	hasGitHub func(agent store.Agent, repository string) bool
}

// A Surveyor lets use ask what an undo of a run's turn could not bring back.
type Surveyor func(ctx context.Context, run *orchestrator.Run, use func(*snapshot.Survey)) error

// SetSurveyor makes the guard ask before a command destroys the only copy of something. It comes before any run.
func (s *Service) SetSurveyor(survey Surveyor) { s.survey = survey }

// Plug adds the guard and its questions to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, db *store.Store, pushesByRoute func(store.Agent) bool, link func(agent, name string) string) *Service {
	s := &Service{orch: orch, store: db, pushesByRoute: pushesByRoute, link: link}
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeAction: s.check, AfterAction: s.noteOutcome, IsGranted: s.isGranted}})
	return s
}

// Reset forgets an agent's approvals.
func (s *Service) Reset(ctx context.Context, by orchestrator.Person, agent store.Agent) (forgotten int64, err error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return 0, err
	}
	return s.store.DeleteApprovals(ctx, agent.ID)
}

// Confirm gets consent for a step of a host tool, or returns a Problem for the model.
func (s *Service) Confirm(ctx context.Context, run *orchestrator.Run, key, description string) error {
	verdict := s.getConsent(ctx, run, request{needs: []guard.Need{{Key: key, Description: description}}})
	run.Record(orchestrator.Action{Kind: orchestrator.UseHostTool, Name: key, Summary: description}, verdict)
	if verdict.Refused {
		return orchestrator.Problem(verdict.Reason)
	}
	return nil
}

func (s *Service) check(ctx context.Context, run *orchestrator.Run, action orchestrator.Action) orchestrator.Verdict {
	if verdict, isSettled := s.checkPlanning(run, action); isSettled {
		return verdict
	}
	switch action.Kind {
	case orchestrator.UseTool:
		call := guard.Call{
			Tool: action.Name, Input: action.Input, Dir: action.Dir, Task: run.Task, Link: func(name string) string { return s.link(run.Agent.Name, name) },
			Setup:   guard.Setup{Files: run.Setup.Files, Servers: slices.Collect(maps.Keys(run.Setup.Servers))},
			Missing: func(names []string) []string { return run.MissingPrograms(ctx, names) },
		}
		if s.survey != nil {
			call.Survey = func(use func(*snapshot.Survey)) error { return s.survey(ctx, run, use) }
		}
		decision := guard.Check(run.Profile, call)
		if decision.Refusal != "" {
			return orchestrator.Refuse(decision.Refusal)
		}
		// The gateway asks about such a push or write itself, since it sees what would really change.
		needs := slices.DeleteFunc(decision.Needs, func(need guard.Need) bool {
			return need.IsPush() && s.pushesByRoute(run.Agent) || need.IsGitHubWrite() && s.ghByRoute != nil && s.ghByRoute(run.Agent)
		})
		verdict := s.getConsent(ctx, run, request{subject: decision.Subject, needs: needs})
		verdict.Advice = decision.Advice
		return verdict
	case orchestrator.ReachHost:
		need := guard.Need{Key: hostKey(action.Name), Description: "connecting to " + notice.Code(action.Name)}
		return s.getConsent(ctx, run, request{needs: []guard.Need{need}, runKey: need.Key})
	case orchestrator.Push:
		return s.checkPush(ctx, run, action)
	case orchestrator.GitHubWrite:
		return s.checkGitHubWrite(ctx, run, action)
	default:
		return orchestrator.Verdict{}
	}
}

// isGranted knows only hosts, since a server has no route.
func (s *Service) isGranted(ctx context.Context, agent store.Agent, action orchestrator.Action) bool {
	approved, _ := s.store.ApprovalKeys(ctx, agent.ID) // What cannot be read is not approved.
	return action.Kind == orchestrator.ReachHost && slices.Contains(approved, hostKey(action.Name))
}

// getConsent allows a request if all its needs have an approval, and otherwise asks an admin.
func (s *Service) getConsent(ctx context.Context, run *orchestrator.Run, r request) orchestrator.Verdict {
	if len(r.needs) == 0 {
		return orchestrator.Verdict{}
	}
	approved, err := s.store.ApprovalKeys(ctx, run.Agent.ID)
	if err != nil {
		return refuseUnanswered(run, err)
	}
	r.needs = slices.DeleteFunc(r.needs, func(need guard.Need) bool { return !need.Once && slices.Contains(approved, need.Key) })
	if len(r.needs) == 0 {
		return orchestrator.Verdict{Reason: "always allowed"}
	}
	r.subject = s.orch.Secrets().Mask(r.subject) // before it is shortened, which could cut a secret in two
	text, fits := r.text(run.Agent.Name, run.Requester())
	if !fits {
		return orchestrator.Refuse("This needs consent for more things than one question can show. Do it in smaller steps.")
	}
	var files []store.File
	if !strings.Contains(text, r.subject) { // so that nobody has to agree to what they cannot read
		files = []store.File{{Name: "in-full.txt", Data: []byte(notice.Visible(r.subject))}}
	}
	options, hint := r.choices()
	// “Always allow” on another question, such as another task's, may cover this one.
	isApproved := func() bool {
		approved, _ := s.store.ApprovalKeys(context.WithoutCancel(ctx), run.Agent.ID) // What cannot be read is not approved.
		return !slices.ContainsFunc(r.needs, func(need guard.Need) bool { return need.Once || !slices.Contains(approved, need.Key) })
	}
	answer, err := run.Ask(ctx, orchestrator.Question{
		Text: notice.Markdown(text), Hint: hint, Files: files, Options: options, AdminsOnly: true, Key: r.runKey, IsSettled: isApproved,
		Accept: func(ctx context.Context, answer orchestrator.Answer) error {
			if options[answer.Picked[0]] != allowAlways {
				return nil
			}
			return s.store.AddApprovals(ctx, r.approvals(run.Agent, answer.By))
		},
	})
	if err == nil && options[answer.Picked[0]] == allowAlways {
		s.orch.SettleQuestions(run.Agent)
	}
	switch {
	case errors.Is(err, orchestrator.ErrSettled) && isApproved():
		return orchestrator.Verdict{Reason: "always allowed"}
	case err != nil:
		return refuseUnanswered(run, err)
	case options[answer.Picked[0]] == deny:
		return orchestrator.Refuse(answer.By.Name + " denied this. Do not try it another way; go on without it, or say what you need.")
	default:
		return orchestrator.Verdict{Reason: answer.By.Name + ": " + options[answer.Picked[0]].Label}
	}
}

// refuseUnanswered refuses an action whose question got no answer.
func refuseUnanswered(run *orchestrator.Run, err error) orchestrator.Verdict {
	if errors.Is(err, context.Canceled) {
		return orchestrator.Refuse("This needs an admin's consent, and was given up before an answer came.")
	}
	if !orchestrator.IsProblem(err) {
		run.Log.Error("cannot ask for consent", "error", err)
	}
	return orchestrator.Refuse("This needs an admin's consent. " + orchestrator.Explain(err).Error())
}

// AskToFetch gets consent for one web address. An approval has the same key as one for connecting to its host.
func (s *Service) AskToFetch(ctx context.Context, run *orchestrator.Run, address hostrule.Address) orchestrator.Verdict {
	host := address.Target.String()
	need := guard.Need{Key: hostKey(host), Description: "fetching from " + notice.Code(host) + " at an address of its own choosing, which can carry data out"}
	return s.getConsent(ctx, run, request{
		subject: address.String(), needs: []guard.Need{need}, runKey: "address " + address.String(),
		alwaysHint: "It covers this address only. “Always allow” covers every address at its host, for this agent.",
	})
}

func hostKey(host string) string { return "host " + host }
