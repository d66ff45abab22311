// Package audit stores every verdict on what an agent did or tried to do, and the pushes that it made.
package audit

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// maxPerRun keeps a container that floods its pipe from filling the disk.
	maxPerRun = 10_000
	maxListed = 100

	entriesCounter = "audit entries"
)

// A Log is the audit log.
type Log struct {
	orch  *orchestrator.Orchestrator
	store *store.Store
}

// Plug adds the audit log to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, db *store.Store) *Log {
	l := &Log{orch: orch, store: db}
	orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeAction: enforceLimit, AfterAction: l.write, AfterServerAction: l.writeForServer}})
	return l
}

// Latest returns the latest entries to an admin, oldest first. An agentID of 0 stands for all.
func (l *Log) Latest(ctx context.Context, by orchestrator.Person, agentID int64, limit int) ([]store.AuditEntry, error) {
	if err := l.orch.CheckAdmin(by); err != nil {
		return nil, err
	}
	return l.store.Audit(ctx, agentID, min(max(limit, 1), maxListed))
}

// enforceLimit refuses the actions that would no longer be recorded.
func enforceLimit(_ context.Context, run *orchestrator.Run, _ orchestrator.Action) orchestrator.Verdict {
	if run.Counter(entriesCounter).Load() >= maxPerRun {
		return orchestrator.Refuse("This run has taken as many actions as one may. Sum up, and go on in the next message.")
	}
	return orchestrator.Verdict{}
}

func (l *Log) write(ctx context.Context, run *orchestrator.Run, action orchestrator.Action, verdict orchestrator.Verdict) {
	l.recordPush(ctx, run, action, verdict)
	if run.Counter(entriesCounter).Add(1) > maxPerRun {
		return
	}
	err := l.store.AddAuditEntry(ctx, store.AuditEntry{
		AgentID: run.Agent.ID, RunID: run.ID(), At: time.Now(), Kind: string(action.Kind),
		Summary: cmp.Or(action.Summary, action.Name), Refused: verdict.Refused, Reason: verdict.Reason, Requester: run.Requester(),
	})
	if err != nil {
		run.Log.Error("cannot write the audit log", "error", err)
	}
}

// writeForServer names no requester, since anyone with a link can make a preview connect.
func (l *Log) writeForServer(ctx context.Context, agent store.Agent, action orchestrator.Action, verdict orchestrator.Verdict) error {
	return l.store.AddAuditEntry(ctx, store.AuditEntry{
		AgentID: agent.ID, At: time.Now(), Kind: string(action.Kind), Summary: "Preview: " + action.Summary, Refused: verdict.Refused, Reason: verdict.Reason,
	})
}

// recordPush stores a push's updates once it is allowed, and removes those that the host then rejects.
func (l *Log) recordPush(ctx context.Context, run *orchestrator.Run, action orchestrator.Action, verdict orchestrator.Verdict) {
	var allowed []store.Push
	var err error
	for _, update := range action.Updates {
		push := store.Push{
			AgentID: run.Agent.ID, MessageID: run.Message.ID, RunID: run.ID(), At: time.Now(),
			Repository: action.Name, Ref: update.Ref, OldCommit: update.Old, NewCommit: update.New,
		}
		if update.Rejected {
			err = errors.Join(err, l.store.DeletePush(ctx, push))
		} else if !verdict.Refused {
			allowed = append(allowed, push)
		}
	}
	if len(allowed) > 0 {
		err = errors.Join(err, l.store.AddPushes(ctx, allowed))
	}
	if err != nil {
		run.Log.Error("cannot record a push", "error", err)
	}
}
