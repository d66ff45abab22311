// Package follow brings a pull request's comments and failed checks to the conversation that it came from.
// It polls, so that DisClaw needs no open port.
package follow

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

// maxWritten bounds the hashes of what was written but never seen, as when GitHub refused it.
const maxWritten = 200

// Options are a Service's parts. All are required.
type Options struct {
	Store *store.Store
	// HasRoute reports whether an agent may use GitHub's API at all, and Route finds the route for one repository.
	HasRoute  func(store.Agent) bool
	Route     func(agent store.Agent, repository string) (gateway.Route, bool)
	Transport http.RoundTripper
	// EndMerged ends a task whose pull request was merged at head, and tells its thread why.
	EndMerged func(ctx context.Context, agent store.Agent, task store.Task, head string, why notice.Notice) (ended bool, err error)
	Log       *slog.Logger
}

// A Service follows the pull requests of all agents.
type Service struct {
	orch    *orchestrator.Orchestrator
	opts    Options
	changed retry.Signal
	limits  limits
	// starting keeps two runs from adding one pull request twice.
	starting sync.Mutex
}

// Plug adds the following of pull requests to the orchestrator. They are polled while Run runs.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{orch: orch, opts: opts, changed: retry.NewSignal()}
	orch.Plug(orchestrator.Plugin{
		Hooks: orchestrator.Hooks{AfterAction: s.afterAction, AfterRun: s.afterRun},
		Tools: []orchestrator.Tool{s.tool()},
	})
	return s
}

// afterAction comes before the write leaves, so a crash loses neither a new pull request nor whose comment is whose.
func (s *Service) afterAction(ctx context.Context, run *orchestrator.Run, action orchestrator.Action, verdict orchestrator.Verdict) {
	if verdict.Refused || action.Kind != orchestrator.Push && action.Kind != orchestrator.GitHubWrite {
		return
	}
	ctx, repository := context.WithoutCancel(ctx), canonical(action.Name)
	if err := errors.Join(s.followTask(ctx, run, repository), s.noteWritten(ctx, repository, action)); err != nil {
		run.Log.Error("cannot note a write to GitHub", "error", err)
	}
}

// followTask begins to look for the pull request of a task's branch, which a person may open too.
func (s *Service) followTask(ctx context.Context, run *orchestrator.Run, repository string) error {
	if run.Task.Branch == "" || canonical(run.Task.Repository) != repository {
		return nil
	} else if _, ok := s.opts.Route(run.Agent, repository); !ok {
		return nil
	}
	s.starting.Lock()
	defer s.starting.Unlock()
	defer s.changed.Send()
	all, err := s.opts.Store.Follows(ctx, run.Agent.ID)
	if err != nil {
		return err
	}
	switch at := slices.IndexFunc(all, func(f store.Follow) bool { return f.Branch == run.Task.Branch }); {
	case at < 0:
		follow := newFollow(run, repository, run.Task.Branch, 0)
		if follow.Author, err = s.opts.Store.FirstAuthor(ctx, run.Task); err != nil {
			return err
		}
		return s.opts.Store.AddFollow(ctx, &follow)
	case all[at].State == store.FollowEnded:
		return s.resume(ctx, all[at].ID, newFollow(run, repository, run.Task.Branch, 0))
	}
	return nil
}

func newFollow(run *orchestrator.Run, repository, branch string, number int) store.Follow {
	return store.Follow{
		AgentID: run.Agent.ID, Repository: repository, Branch: branch, Number: number,
		ChannelID: run.Message.ChannelID, ChannelName: run.Message.ChannelName, Conversation: run.Message.Conversation,
		Author: run.Message.Author, State: store.Following, Since: time.Now(), ActiveAt: time.Now(),
	}
}

// resume makes an earlier Follow the new one, but for what it has seen and done.
func (s *Service) resume(ctx context.Context, id int64, next store.Follow) error {
	_, err := s.opts.Store.ChangeFollow(ctx, id, func(f *store.Follow) {
		next.ID, next.Rounds, next.Unattended, next.Seen, next.Outgoing, next.Written = f.ID, f.Rounds, f.Unattended, f.Seen, f.Outgoing, f.Written
		*f = next
	})
	return err
}

// noteWritten remembers an agent's comment, since at GitHub it has the name of the token's owner.
// Other agents' pull requests are included, so that two agents do not answer each other.
func (s *Service) noteWritten(ctx context.Context, repository string, action orchestrator.Action) error {
	write := action.GitHub
	if write.Text == "" || write.Number == 0 {
		return nil
	}
	all, err := s.opts.Store.ActiveFollows(ctx)
	for _, follow := range all {
		if follow.Repository == repository && (follow.Number == 0 || int64(follow.Number) == write.Number) {
			_, failure := s.opts.Store.ChangeFollow(ctx, follow.ID, func(f *store.Follow) {
				f.Written = append(f.Written[max(0, len(f.Written)-maxWritten):], hash(write.Text))
			})
			err = errors.Join(err, failure)
		}
	}
	return err
}

// afterRun makes polling quick again, since the run may have pushed. A person's message also allows more rounds.
func (s *Service) afterRun(ctx context.Context, run *orchestrator.Run, _ orchestrator.Outcome) {
	ctx = context.WithoutCancel(ctx)
	all, err := s.opts.Store.Follows(ctx, run.Agent.ID)
	for _, follow := range all {
		if follow.State != store.Following || follow.ChannelID != run.Message.ChannelID {
			continue
		}
		_, failure := s.opts.Store.ChangeFollow(ctx, follow.ID, func(f *store.Follow) {
			if f.ActiveAt = time.Now(); run.Message.IsFromPerson() {
				f.Unattended = 0
			}
		})
		err = errors.Join(err, failure)
		s.changed.Send()
	}
	if err != nil {
		run.Log.Error("cannot update the followed pull requests", "error", err)
	}
}

func canonical(address string) string {
	return strings.TrimSuffix(strings.TrimRight(strings.ToLower(address), "/"), ".git")
}

// hash ignores white space, which GitHub may trim.
func hash(text string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(strings.Fields(text), " "))))
}

// title names the pull request. Its address is built here, and not taken from GitHub's answer.
func title(f store.Follow) notice.Notice {
	if f.Number == 0 {
		return notice.New("the pull request of %s", notice.Code(f.Branch))
	}
	return notice.New("[pull request #%d](<%s/pull/%d>)", f.Number, f.Repository, f.Number)
}
