package preview

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	// A box stops once it has had no request and no person's turn for idleAfter.
	idleAfter = 30 * time.Minute
	// Requests alone keep it for at most longestUse, since a forgotten page may poll.
	longestUse = 8 * time.Hour
	// Each box is compared with its agent's rights every checkEvery. Rows without one are harmless, and wait for tidyEvery.
	checkEvery, tidyEvery = 2 * time.Second, 10 * time.Minute
)

// Run stops the boxes that are idle or have more than their agent, and removes the previews that are over.
// When ctx ends it stops all boxes, and leaves their rows for the next process.
func (s *Service) Run(ctx context.Context) {
	context.AfterFunc(ctx, s.endLifetime)
	anyBox := func() *box { return s.findBox(func(*box) bool { return true }) }
	retry.Policy{}.Loop(ctx, s.tendWanted, func(ctx context.Context) (next time.Time, err error) {
		rows, err := s.opts.Store.Previews(ctx)
		for _, row := range rows {
			err = errors.Join(err, s.tend(ctx, row.Tree))
		}
		if ctx.Err() == nil {
			s.orch.ReportTry("previews", orchestrator.Stuck{What: notice.New("Tidying up previews")}, err)
		}
		if anyBox() != nil {
			next = time.Now().Add(checkEvery)
		} else if len(rows) > 0 {
			next = time.Now().Add(tidyEvery)
		}
		return next, err
	})
	s.endLifetime()
	for b := anyBox(); b != nil; b = anyBox() {
		<-b.gone
	}
}

// SetMaxRunning replaces MaxRunning of the Options, from the next start of a box on.
func (s *Service) SetMaxRunning(previews int) { s.maxRunning.Store(int64(previews)) }

// ReplaceBoxes stops all boxes. Each starts again, under the settings of then, when its link is next used.
func (s *Service) ReplaceBoxes() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.boxes {
		b.isOutdated.Store(true)
	}
	s.tendWanted.Send()
}

// tend leaves a locked tree for the next time, so that it holds up no other.
func (s *Service) tend(ctx context.Context, tree store.Tree) error {
	unlock, _ := s.tryLock(tree)
	if unlock == nil {
		return nil
	}
	defer unlock()
	row, err := s.opts.Store.PreviewOf(ctx, tree)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	agent, err := s.agentOf(ctx, row)
	b := s.boxOf(tree)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return s.remove(ctx, row)
	case err != nil || b == nil:
		return err
	}
	grants, err := s.opts.Store.ApprovalKeys(ctx, agent.ID)
	if err != nil {
		return err
	}
	// A connection to a host may outlast its grant, and a box keeps the image that it started with.
	revoked := slices.ContainsFunc(b.grants, func(key string) bool { return !slices.Contains(grants, key) })
	if b.grants = grants; revoked || b.isOutdated.Load() || !slices.Equal(agent.Packages, b.Agent.Packages) || s.isIdle(b) {
		s.endBox(tree)
	}
	return nil
}

// agentOf returns store.ErrNotFound if a preview is over: its agent or its task's folder is gone, or its
// command was judged under another profile.
func (s *Service) agentOf(ctx context.Context, row store.Preview) (store.Agent, error) {
	agent, err := s.opts.Store.Agent(ctx, row.AgentID)
	if err != nil {
		return agent, err
	}
	task, err := s.opts.Store.TaskOf(ctx, row.Tree)
	if err != nil {
		return agent, err
	}
	sameProfile := slices.ContainsFunc(s.orch.Profiles(), func(p *profiles.Profile) bool { return p.Name == agent.Profile && hashOf(p) == row.ProfileHash })
	if agent.State != store.AgentReady || !sameProfile || row.Tree.IsTask() && task.State != store.TaskReady {
		return agent, store.ErrNotFound
	}
	return agent, nil
}

// beforeServe refuses a start that has waited for the removal of its folder.
func (s *Service) beforeServe(ctx context.Context, serving *orchestrator.Serving) (ended func(), err error) {
	_, err = s.of(ctx, serving.Tree)
	return func() {}, err
}

func hashOf(profile *profiles.Profile) string {
	rules, _ := json.Marshal(profile) //nolint:errchkjson,musttag // It came from YAML, and is only hashed.
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(rules, profile.RunsAnyProgram())))
}

func (s *Service) isIdle(b *box) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.inTurn[b.Tree] && (time.Since(b.usedAt) >= idleAfter || time.Since(b.wantedAt) >= longestUse)
}

// Touch counts a request as use of a preview. A connection that merely stays open counts for nothing.
func (s *Service) Touch(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.boxes {
		if b.ID == id {
			b.usedAt = time.Now()
		}
	}
}

func (s *Service) setInTurn(run *orchestrator.Run, inTurn bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tree := run.Message.Tree
	if s.inTurn[tree] = true; !inTurn {
		delete(s.inTurn, tree)
	}
	// A schedule or a watch would keep a box for ever.
	if b, m := s.boxes[tree], run.Message; b != nil && (m.IsFromPerson() || m.Origin == store.FromAPI) {
		b.usedAt, b.wantedAt = time.Now(), time.Now()
	}
}

func (s *Service) afterRun(_ context.Context, run *orchestrator.Run, _ orchestrator.Outcome) {
	s.setInTurn(run, false)
}

func (s *Service) channelGone(ctx context.Context, channelID string) error {
	rows, err := s.opts.Store.Previews(ctx)
	for _, row := range rows {
		if row.ChannelID != channelID {
			continue
		}
		if failure := s.withPreview(ctx, row.ID, func(p Preview) error { return s.remove(ctx, p.Preview) }); !errors.Is(failure, ErrNone) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
