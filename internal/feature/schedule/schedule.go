// Package schedule gives agents prompts at set times, through the same queue as people's messages.
// A person adds a schedule with a command, or confirms one that the agent proposes with a tool.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	maxPerAgent = 20
	// maxPrompt lets the confirmation show the whole prompt.
	maxPrompt = 1200
)

// Options are what a Service needs.
type Options struct {
	Store *store.Store
	// Location is the time zone of cron lines and dates.
	Location *time.Location
	Log      *slog.Logger
}

// A Service keeps schedules, and fires them while Run runs.
type Service struct {
	orch      *orchestrator.Orchestrator
	opts      Options
	startedAt time.Time
	// changed tells Run to read the schedules again.
	changed retry.Signal
	// mu is held from reading a schedule to storing it.
	mu sync.Mutex
}

// Plug adds the schedule tools to an orchestrator.
func Plug(orch *orchestrator.Orchestrator, opts Options) *Service {
	s := &Service{orch: orch, opts: opts, startedAt: time.Now(), changed: retry.NewSignal()}
	orch.Plug(orchestrator.Plugin{Tools: s.tools(), Hooks: orchestrator.Hooks{
		AfterReply: func(_ context.Context, message store.Message) {
			if message.Origin == store.FromSchedule {
				s.changed.Send()
			}
		},
	}})
	return s
}

// A Request asks for a schedule.
type Request struct {
	When         string `json:"when"`
	Prompt       string `json:"prompt"`
	KeepSession  bool   `json:"keep_session"`
	MayStayQuiet bool   `json:"quiet"`
}

// Add makes a schedule that runs as the person who asks.
func (s *Service) Add(ctx context.Context, by orchestrator.Person, agent store.Agent, request Request) (store.Schedule, error) {
	schedule, err := s.parseRequest(agent, request)
	if err == nil {
		err = s.save(ctx, by, agent, &schedule)
	}
	return schedule, err
}

// parseRequest checks a request, and works out its first time.
func (s *Service) parseRequest(agent store.Agent, request Request) (store.Schedule, error) {
	schedule := store.Schedule{AgentID: agent.ID, KeepSession: request.KeepSession, MayStayQuiet: request.MayStayQuiet}
	err := cmp.Or(setPrompt(&schedule, request.Prompt), s.setTiming(&schedule, request.When))
	return schedule, err
}

func setPrompt(schedule *store.Schedule, prompt string) error {
	if schedule.Prompt = strings.TrimSpace(prompt); schedule.Prompt == "" {
		return orchestrator.Problem("The prompt is empty. Say what the agent should do each time.")
	}
	if notice.Length(schedule.Prompt) > maxPrompt {
		return orchestrator.Problem("The prompt is over 1,200 characters. Put the details in a file in the workspace, and name it in the prompt.")
	}
	return nil
}

// setTiming counts from now.
func (s *Service) setTiming(schedule *store.Schedule, when string) error {
	schedule.Timing, schedule.CreatedAt = strings.Join(strings.Fields(when), " "), time.Now().Truncate(time.Second)
	next, err := s.timing(*schedule)
	if err != nil {
		return err
	}
	if schedule.NextAt = next(schedule.CreatedAt); schedule.NextAt.IsZero() {
		return notice.New("%s has passed, or never comes. It is now %s. Give a time that lies ahead.",
			notice.Code(schedule.Timing), s.clockTime(schedule.CreatedAt))
	}
	return nil
}

func (s *Service) save(ctx context.Context, by orchestrator.Person, agent store.Agent, schedule *store.Schedule) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkLimit(ctx, by, agent); err != nil {
		return err
	}
	defer s.changed.Send()
	schedule.Author = by
	return s.opts.Store.AddSchedule(ctx, schedule)
}

func (s *Service) checkLimit(ctx context.Context, by orchestrator.Person, agent store.Agent) error {
	schedules, err := s.List(ctx, by, agent)
	if len(schedules) >= maxPerAgent {
		return notice.New("**%s** has %d schedules, which is the most. Remove one with %s.", agent.Name, maxPerAgent, notice.Command("schedule remove"))
	}
	return err
}

// List returns an agent's schedules, oldest first.
func (s *Service) List(ctx context.Context, by orchestrator.Person, agent store.Agent) ([]store.Schedule, error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return nil, err
	}
	return s.opts.Store.SchedulesOf(ctx, agent.ID)
}

// Remove ends a schedule, for its author or an admin. A firing that was made already goes on.
func (s *Service) Remove(ctx context.Context, by orchestrator.Person, agent store.Agent, id int64) error {
	return s.change(ctx, by, agent, id, func(schedule store.Schedule) error { return s.deleteWithSession(ctx, schedule) })
}

// Resume starts a paused schedule again, for its author or an admin. It then runs as that person.
func (s *Service) Resume(ctx context.Context, by orchestrator.Person, agent store.Agent, id int64) (resumed store.Schedule, err error) {
	err = s.change(ctx, by, agent, id, func(schedule store.Schedule) error {
		if schedule.PausedFor == "" {
			return notice.New("Schedule %d is not paused. It runs next %s.", id, notice.In(schedule.NextAt))
		}
		next, err := s.timing(schedule)
		if err != nil {
			return err
		}
		if schedule.NextAt = next(time.Now()); schedule.NextAt.IsZero() {
			schedule.NextAt = time.Now() // its one time passed while it was paused
		}
		schedule.Author, schedule.Failures, schedule.PausedFor = by, 0, ""
		resumed = schedule
		return s.opts.Store.UpdateSchedule(ctx, schedule)
	})
	return resumed, err
}

// MayChange reports whether a person may change or run a schedule of an agent that they may use.
func (s *Service) MayChange(by orchestrator.Person, schedule store.Schedule) bool {
	return by.ID == schedule.Author.ID || s.orch.CheckAdmin(by) == nil
}

func (s *Service) change(ctx context.Context, by orchestrator.Person, agent store.Agent, id int64, apply func(store.Schedule) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	schedule, err := s.find(ctx, by, agent, id)
	if err != nil {
		return err
	}
	if !s.MayChange(by, schedule) {
		return notice.New("Schedule %d belongs to %s. Ask them, or an admin.", id, notice.Text(schedule.Author.Name))
	}
	defer s.changed.Send()
	return apply(schedule)
}

func (s *Service) find(ctx context.Context, by orchestrator.Person, agent store.Agent, id int64) (store.Schedule, error) {
	schedules, err := s.List(ctx, by, agent)
	if err != nil {
		return store.Schedule{}, err
	}
	at := slices.IndexFunc(schedules, func(schedule store.Schedule) bool { return schedule.ID == id })
	if at < 0 {
		return store.Schedule{}, notice.New("**%s** has no such schedule. %s shows their numbers.", agent.Name, notice.Command("schedule list"))
	}
	return schedules[at], nil
}

func (s *Service) deleteWithSession(ctx context.Context, schedule store.Schedule) error {
	return errors.Join(s.opts.Store.ForgetSession(ctx, schedule.AgentID, conversation(schedule)), s.opts.Store.DeleteSchedule(ctx, schedule.ID))
}

func (s *Service) timing(schedule store.Schedule) (timing, error) {
	next, _, err := parseTiming(schedule.Timing, schedule.CreatedAt, s.opts.Location)
	return next, err
}

// conversation keeps a schedule's sessions apart from the channel's.
func conversation(schedule store.Schedule) string { return fmt.Sprint("schedule:", schedule.ID) }
