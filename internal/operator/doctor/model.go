package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/disclaw/disclaw/internal/app/box"
	"github.com/disclaw/disclaw/internal/app/runtimes"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

var (
	// ErrRejected is wrapped in the error for a credential that can never work.
	ErrRejected = errors.New("the service rejected")
	// ErrWorkspace is wrapped in the error for a key that needs a workspace's id, or another one.
	ErrWorkspace = errors.New("needs the right " + config.WorkspaceVariable)
)

// WorkspaceIDHint says where to find a workspace's id.
const WorkspaceIDHint = "It starts with wrkspc_, and is under Settings > Workspaces in the Claude Console."

func checkModel(ctx context.Context, r *report, cfg *config.Config, boxes runtimes.Runtime) {
	credential := cfg.Credential()
	if credential.Secret == "" {
		r.skip("Model", "needs a credential")
		return
	}
	success, workspace := string(credential.Kind)+" works", cfg.GatewayCredential().WorkspaceID
	if workspace != "" {
		success += ", in the workspace " + workspace
	}
	r.check("Model", success, CheckCredential(ctx, cfg, boxes, credential, workspace, nil))
}

// CheckCredential has the CLI answer one short message in a box. Its error may quote the service,
// and so the credential. progress may be nil, and is called with each step of an image's build.
func CheckCredential(ctx context.Context, cfg *config.Config, boxes runtimes.Runtime, credential config.Credential, workspace string, progress func(step string)) error {
	tried := cfg.ForGateway(credential)
	tried.WorkspaceID = workspace
	engine, err := box.New(box.Options{
		Runtime: boxes, Images: boxes, Command: cfg.ClaudeCommand, BaseURL: cfg.ModelURL, Proxy: cfg.Proxy, Location: cfg.Location,
		Credential: func() gateway.Credential { return tried },
	})
	if err != nil {
		return err
	}
	defer engine.Close()
	trial, err := engine.Try(ctx, progress)
	if err != nil {
		return fmt.Errorf("the CLI did not run, so the credential is untested: %w", err)
	}
	return explainTrial(credential.Kind, trial)
}

func explainTrial(kind config.CredentialKind, trial box.Trial) error {
	status, reply := trial.Failure.Status, cmp.Or(trial.Text, "no answer")
	if trial.Failure.Err != nil {
		reply = trial.Failure.Err.Error()
	}
	answer := fmt.Sprintf("%.300q", reply)
	if status != 0 {
		answer = fmt.Sprint(status, " ", answer)
	}
	switch outcome := trial.Kind; {
	case outcome == orchestrator.Answered:
		return nil
	case trial.NeedsWorkspace():
		return withFix("Run `disclaw setup`, or put the id in .env. "+WorkspaceIDHint+" A key that is scoped to one workspace needs none.",
			"%s %w (%s)", kind, ErrWorkspace, answer)
	case outcome == orchestrator.Unauthorized && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		return withFix("Run `disclaw setup`, or put a valid one in .env.", "%w %s (%s)", ErrRejected, kind, answer)
	case outcome == orchestrator.Unauthorized:
		return withFix(trial.Text+" Mend that at the service, or use another credential.", "the account cannot be used (%s)", answer)
	case outcome == orchestrator.Limited:
		return withFix("Wait for the limit to lift, or raise it. Messages wait meanwhile.", "%s is at a rate or usage limit (%s)", kind, answer)
	case outcome == orchestrator.Overloaded && status != 0:
		return withFix("Try again in a few minutes.", "the service is busy or failing, so the credential is untested (%s)", answer)
	case outcome == orchestrator.Overloaded, outcome == orchestrator.Interrupted:
		return withFix("Check the network, the proxy and ANTHROPIC_BASE_URL.", "the service is out of reach, so the credential is untested (%s)", answer)
	case outcome == orchestrator.Rejected:
		return withFix("Check ANTHROPIC_BASE_URL and the proxy, and that the account may use the model.", "the CLI's request was refused (%s)", answer)
	default:
		return withFix("Check claude_command and CLAUDE_PATH, and that the machine has memory to spare.", "the CLI ended without an answer (%s: %s)", outcome, answer)
	}
}
