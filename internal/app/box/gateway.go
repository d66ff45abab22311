package box

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

// reportTo connects the gateway to the Host. The gateway sees a sub-agent's requests too, and the
// container cannot lie to it, so it is what ends a turn that retrying cannot save.
func (b *box) reportTo(host orchestrator.Host) gateway.Run {
	return gateway.Run{
		Alive: func() { host.Emit(orchestrator.Event{Kind: orchestrator.Alive}) },
		Reserve: func(ctx context.Context, estimate gateway.Usage) (func(), bool) {
			if b.turnEnded.Load() {
				return nil, false
			}
			return host.Reserve(ctx, store.Usage(estimate))
		},
		Meter: func(usage gateway.Usage) {
			b.engine.noteAccepted()
			host.Meter(store.Usage(usage))
		},
		Sending: func(ctx context.Context, body []byte) {
			if page, found := b.PageIn(body); found {
				host.Read(ctx, page)
			}
		},
		Ask: func(ctx context.Context, action gateway.Action) (bool, string) {
			if action.Kind == gateway.Host && b.IsFetching(action.Target) {
				host.Record(b.actionOf(action), orchestrator.Verdict{Reason: "it is for a fetch that was allowed"})
				return true, ""
			}
			verdict := host.Decide(ctx, b.actionOf(action))
			return !verdict.Refused && ctx.Err() == nil, verdict.Reason
		},
		Judged: func(action gateway.Action, allowed bool, reason string) {
			host.Record(b.actionOf(action), orchestrator.Verdict{Refused: !allowed, Reason: reason})
		},
		Failed: func(failure gateway.Failure) {
			b.log.Warn("a model request failed", "status", failure.Status, "error", failure.Err)
			b.lastFailure.Store(&failure)
			outcome, fatal := classify(failure)
			if outcome.Kind == orchestrator.Unauthorized {
				b.engine.noteRejected(failure.Credential, b.launch.Credential)
			}
			b.ModelFailed(outcome, fatal)
		},
	}
}

func (b *box) actionOf(traffic gateway.Action) orchestrator.Action {
	action := orchestrator.Action{Kind: orchestrator.Request, Name: traffic.Target, Updates: traffic.Updates, Options: traffic.Options, LFS: traffic.LFS}
	summary := "Request " + traffic.Target
	switch traffic.Kind {
	case gateway.Host:
		action.Kind, summary = orchestrator.ReachHost, "Connect to "+traffic.Target
	case gateway.Push:
		action.Review = traffic.Review
		var changes []string
		for _, update := range traffic.Updates {
			changes = append(changes, update.String())
		}
		for _, option := range traffic.Options {
			changes = append(changes, "option "+option)
		}
		if traffic.LFS.Files > 0 {
			changes = append(changes, notice.Counted(traffic.LFS.Files, "LFS file"))
		}
		action.Kind, summary = orchestrator.Push, "Push to "+traffic.Target+": "+strings.Join(changes, ", ")
	case gateway.GitHubWrite:
		action.Kind, action.GitHub = orchestrator.GitHubWrite, traffic.GitHub
		summary = "GitHub " + traffic.GitHub.Repository + ": " + traffic.GitHub.String()
	case gateway.ToolCall:
		return b.ToolAction(traffic)
	case gateway.Request:
	}
	action.Summary = claude.OneLine(summary, claude.MaxSummaryBytes)
	return action
}

// noteRejected ignores a credential of another kind than the box was started for: the next box may do better.
func (e *Engine) noteRejected(credential gateway.Credential, expected gateway.CredentialKind) {
	if credential.Kind == expected {
		e.rejected.Store(&credential)
	}
}

// noteAccepted forgets a rejection, since an account can be repaired under the same credential.
func (e *Engine) noteAccepted() { e.rejected.Store(nil) }

// maxWait is the longest outage that the CLI waits out itself. A longer one is waited out in the queue.
const maxWait = 20 * time.Second

const findWorkspace = " The id is under Settings > Workspaces in the Claude Console."

// The service tells these apart from other refusals only by its words.
var (
	spendLimit   = regexp.MustCompile(`^You have reached your (\w+ )*API usage limits`)
	noCredit     = regexp.MustCompile(`^(Your credit balance is too low|You're out of extra usage|Third-party apps now draw from your extra usage)`)
	needsCredits = regexp.MustCompile(`(?i)(usage credits are|extra usage is) required`)
	disabled     = regexp.MustCompile(`^(This|Your) (organization|account) has been disabled`)
	noWorkspace  = regexp.MustCompile(`^(This API key is not scoped to a workspace|anthropic-workspace-id is required)`)
	badWorkspace = regexp.MustCompile(`^((The )?anthropic-workspace-id header must be|Workspace \S+ not found)`)
	aboutAccount = regexp.MustCompile(`(?i)\b(revoked|token|api.key|credential|organization|account)\b`)
	aboutModel   = regexp.MustCompile(`(?i)\bmodels?\b`)
)

// accountLimits are the limits of a subscription that count for all its models. Any other limit is taken to be one model's.
var accountLimits = []string{"five_hour", "seven_day", "overage", gateway.UnnamedLimit}

// classify says what a failed model request means, and whether retrying within the turn is useless.
// The outcome is zero if the service refused only this request.
func classify(failure gateway.Failure) (outcome orchestrator.Outcome, fatal bool) {
	status, said := failure.Status, failure.Err.Error()
	lasts := time.Until(failure.RetryAt) > maxWait
	unauthorized := func(cause string) (orchestrator.Outcome, bool) {
		return orchestrator.Outcome{Kind: orchestrator.Unauthorized, Text: cause}, true
	}
	switch {
	case errors.Is(failure.Err, gateway.ErrNoCredential):
		return unauthorized("`.env` has no model credential.")
	case spendLimit.MatchString(said): // Not Limited: a person can raise it long before the month ends.
		return unauthorized("The account has reached its spending limit.")
	case status == http.StatusTooManyRequests && (failure.Code == "credits_required" || needsCredits.MatchString(said)): // No wait lifts it.
		return orchestrator.Outcome{Kind: orchestrator.Rejected, Text: claude.OneLine(said, claude.MaxSummaryBytes)}, false
	case status == http.StatusTooManyRequests:
		modelOnly := !slices.Contains(accountLimits, failure.UsageLimit)
		// The model may be only a sub-agent's, without which the turn can go on. If it is the agent's own, the CLI ends the turn.
		mayGoOn := modelOnly && failure.UsageLimit != "" && failure.Credential.Kind == gateway.OAuthToken
		return orchestrator.Outcome{
			Kind: orchestrator.Limited, Text: claude.OneLine(said, claude.MaxSummaryBytes), RetryAt: failure.RetryAt, ModelOnly: modelOnly,
		}, lasts && !mayGoOn
	case status == 0, status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return orchestrator.Outcome{Kind: orchestrator.Overloaded, RetryAt: failure.RetryAt}, lasts
	case status == http.StatusPaymentRequired, noCredit.MatchString(said):
		return unauthorized("The account has run out of credit.")
	case noWorkspace.MatchString(said):
		return unauthorized("The API key is not scoped to one workspace, so it needs `ANTHROPIC_WORKSPACE_ID` in `.env`." + findWorkspace)
	case badWorkspace.MatchString(said):
		return unauthorized("`ANTHROPIC_WORKSPACE_ID` in `.env` names no workspace that the API key may use." + findWorkspace)
	case disabled.MatchString(said):
		return unauthorized("The account has been disabled.")
	case status == http.StatusUnauthorized:
		return unauthorized("")
	case status == http.StatusForbidden && strings.Contains(said, "revoked"):
		return unauthorized("The credential has been revoked.")
	case status == http.StatusForbidden && aboutAccount.MatchString(said) && !aboutModel.MatchString(said):
		return unauthorized("The credential is not permitted to use the service.")
	}
	return orchestrator.Outcome{}, false
}
