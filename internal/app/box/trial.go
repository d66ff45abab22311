package box

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

// TrialPrompt is the cheapest message that proves a credential.
const TrialPrompt = "This is a test of the connection. Reply with the one word OK."

// trialTimeout covers the CLI's own retries.
const trialTimeout = 2 * time.Minute

// A Trial is what came of TrialPrompt.
type Trial struct {
	orchestrator.Outcome
	// Failure is the last model request that failed. It is zero if none did.
	Failure gateway.Failure
}

// Try has the CLI answer TrialPrompt, in a box with no tools and an empty folder. Only the CLI's own
// request proves a credential: the service accepts a subscription from other programs for some
// models only, and the CLI knows which models there are. An error means that no box ran.
func (e *Engine) Try(ctx context.Context, progress func(step string)) (Trial, error) {
	builtin, err := profiles.Builtin()
	if err != nil {
		return Trial{}, err
	}
	sandboxed, _ := builtin.Get("sandboxed")
	profile := *sandboxed
	profile.Tools = nil

	folder, err := sandbox.Scratch(ctx, e.options.Runtime)
	if err != nil {
		return Trial{}, err
	}
	defer os.RemoveAll(folder)
	prepared, err := e.Prepare(ctx, orchestrator.Plan{Agent: filepath.Base(folder), Profile: &profile, Progress: progress})
	if err != nil {
		return Trial{}, err
	}
	limited, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	var trial Trial
	trial.Outcome, err = prepared.Run(limited, orchestrator.Prompt{From: "operator", SentAt: time.Now(), Text: TrialPrompt}, refusingHost{})
	err = errors.Join(err, prepared.Close(), ctx.Err())
	if failure := prepared.(*box).lastFailure.Load(); failure != nil {
		trial.Failure = *failure
	}
	return trial, err
}

// NeedsWorkspace reports whether the service wants a workspace's id, or another one.
func (t Trial) NeedsWorkspace() bool {
	return t.Failure.Err != nil && (noWorkspace.MatchString(t.Failure.Err.Error()) || badWorkspace.MatchString(t.Failure.Err.Error()))
}

// RefusingHost returns a Host that allows nothing and keeps nothing.
func RefusingHost() orchestrator.Host { return refusingHost{} }

type refusingHost struct{}

func (refusingHost) Decide(context.Context, orchestrator.Action) orchestrator.Verdict {
	return orchestrator.Refuse("This is only a test of the connection.")
}

func (refusingHost) Ask(context.Context, orchestrator.Question) (orchestrator.Answer, error) {
	return orchestrator.Answer{}, errors.ErrUnsupported
}

func (refusingHost) Call(context.Context, string, json.RawMessage) (string, error) {
	return "", errors.ErrUnsupported
}

func (refusingHost) Emit(orchestrator.Event)                          {}
func (refusingHost) Record(orchestrator.Action, orchestrator.Verdict) {}
func (refusingHost) Meter(store.Usage)                                {}
func (refusingHost) Read(context.Context, orchestrator.Reading)       {}

func (refusingHost) Reserve(context.Context, store.Usage) (func(), bool) { return func() {}, true }
