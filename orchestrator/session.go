package orchestrator

import (
	"context"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// A Performer does what a message of its kind asks for when its turn comes, in place of an agent. It
// has the tree to itself, as in WithLock. After a crash it is called again. It returns the answer.
type Performer func(ctx context.Context, run *Run) (store.Content, error)

func (r *Run) perform(ctx context.Context, perform Performer) (Outcome, error) {
	r.o.warm.discard(r.Message.Tree)
	defer r.o.callLocked(r.Agent, r.Message.Tree)()
	answer, err := perform(ctx, r)
	if err != nil {
		return Outcome{}, err
	}
	r.performed = []store.Content{answer}
	return Outcome{Kind: Answered}, nil
}

// startOf says in Session, Fork and ForkAt how a session's next box begins.
// After a switch, that is as a copy of the session that has its history.
func (o *Orchestrator) startOf(ctx context.Context, session store.Session) (TurnOptions, error) {
	if session.EngineID != "" || session.LastMessageID == 0 {
		return TurnOptions{Session: session.EngineID}, nil
	}
	return o.branchOf(ctx, session)
}

func (o *Orchestrator) branchOf(ctx context.Context, session store.Session) (TurnOptions, error) {
	branch, err := o.store.BranchOf(ctx, session)
	return TurnOptions{Session: branch.EngineID, Fork: branch.EngineID != "", ForkAt: branch.Position}, err
}

// runInSession puts the message to its session. If that is lost, or the model refuses it, it is
// replaced, once, by a new one with the recent history.
func (r *Run) runInSession(ctx context.Context) (Outcome, error) {
	session, err := r.o.store.Session(ctx, r.Agent.ID, r.Message.Conversation)
	if err != nil {
		return Outcome{}, err
	}
	if r.Message.FreshSession && !r.Message.CalledTool {
		session.EngineID, session.LastMessageID = "", 0
	}
	start, err := r.o.startOf(ctx, session)
	if err != nil {
		return Outcome{}, err
	}
	switched := session.EngineID == "" && session.LastMessageID != 0
	first := Outcome{Kind: SessionLost}
	if !switched || start.Fork {
		first, err = r.runBox(ctx, start, false)
	}
	if err == nil && first.Kind == SessionLost && session.EngineID != "" { // A copy may have been cut off before it was written.
		if branch, branchErr := r.o.branchOf(ctx, session); branchErr == nil && branch.Fork {
			first, err = r.runNextBox(ctx, branch, false)
		}
	}
	refused := first.Kind == SessionRefused && start.Session != ""
	if err != nil || (first.Kind != SessionLost && !refused) {
		return first, err
	}

	r.Log.Warn("starting a new session from the recent history", "outcome", first.Kind)
	why := notice.Markdown("♻️ That session's transcript no longer reaches this point, so I went on with only its recent messages.")
	if refused {
		why = notice.New("♻️ The model would not go on with this session, so I started a new one with the recent messages.%s", quoted(first.Text))
	}
	if refused || switched {
		if err := r.Post(ctx, store.Content{Notice: why}); err != nil {
			return Outcome{}, err
		}
	}
	return r.runNextBox(ctx, TurnOptions{}, true)
}

// runNextBox replaces a box that has ended, and gives the new one the message as it stands now.
func (r *Run) runNextBox(ctx context.Context, start TurnOptions, withHistory bool) (Outcome, error) {
	r.closeBox()
	if err := r.request.reread(ctx); err != nil {
		return Outcome{}, err
	}
	return r.runBox(ctx, start, withHistory)
}
