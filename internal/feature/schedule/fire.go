package schedule

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// recheck is how often a schedule that waits for something is looked at, and how late a firing may be without saying so.
	recheck     = time.Minute
	maxFailures = 5
	// A schedule's box starts this long before it is due.
	warmAhead = 20 * time.Second
)

// Run fires schedules until ctx ends.
func (s *Service) Run(ctx context.Context) {
	retry.Policy{First: time.Second, Max: recheck, Notify: func(err error, pause time.Duration) {
		if pause > time.Second { // one failure is normal at start-up, before the chat is connected
			s.opts.Log.Warn("cannot advance the schedules, will try again", "error", err)
		}
	}}.Loop(ctx, s.changed, func(ctx context.Context) (time.Time, error) {
		next, err := s.advanceAll(ctx)
		s.orch.ReportTry("schedules", orchestrator.Stuck{
			What: notice.Markdown("A schedule that is due"), Why: notice.Markdown("The log names it and the cause. Check that Discord works, or remove the schedule."),
		}, err)
		return next, err
	})
}

// advanceAll does what is due, and returns when more will be, or zero.
func (s *Service) advanceAll(ctx context.Context) (soonest time.Time, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	schedules, err := s.opts.Store.ActiveSchedules(ctx)
	for _, schedule := range schedules {
		now := time.Now().Round(0) // only the wall clock counts
		if failure := s.advance(ctx, &schedule, now); failure != nil {
			err = errors.Join(err, fmt.Errorf("schedule %d: %w", schedule.ID, failure))
			continue
		}
		next := schedule.NextAt
		switch {
		case schedule.PausedFor != "" || next.IsZero() && schedule.Awaited == "":
			continue
		case !next.After(now): // it is due or on its last firing, and waits for something
			next = now.Add(recheck)
		case next.Sub(now) > warmAhead:
			next = next.Add(-warmAhead)
		case schedule.Awaited == "":
			s.expect(ctx, schedule)
		}
		if soonest.IsZero() || next.Before(soonest) {
			soonest = next
		}
	}
	return soonest, err
}

func (s *Service) expect(ctx context.Context, schedule store.Schedule) {
	s.orch.Expect(ctx, schedule.AgentID, orchestrator.Expected{Conversation: conversation(schedule), FreshSession: !schedule.KeepSession, IsDue: true})
}

// advance fires, skips or pauses a schedule that is due. Each step can be repeated after a crash.
func (s *Service) advance(ctx context.Context, schedule *store.Schedule, now time.Time) error {
	if err := s.recordOutcome(ctx, schedule); err != nil || schedule.NextAt.IsZero() {
		return err
	}
	failing := schedule.Failures >= maxFailures
	if schedule.NextAt.After(now) && !failing {
		return nil
	}
	agent, err := s.opts.Store.Agent(ctx, schedule.AgentID)
	if err != nil || agent.State != store.AgentReady || agent.ChannelID == "" {
		return err
	}
	if failing {
		return s.pause(ctx, agent, schedule, fmt.Sprintf("its last %d runs failed", maxFailures), schedule.Author.ID)
	}
	next, err := s.timing(*schedule)
	if err != nil {
		return err
	}
	switch {
	case schedule.Awaited == "":
		if err := s.fire(ctx, agent, schedule, now); errors.Is(err, orchestrator.ErrNoAccess) {
			return s.pause(ctx, agent, schedule, "its author no longer has access to this agent")
		} else if err != nil {
			return err
		}
	case schedule.NextAt.Before(s.startedAt):
		return nil // A time missed during an outage is not skipped: the outage may be why the last run is unfinished.
	case next(now).IsZero():
		return nil // Its only time is not skipped either.
	default:
		s.opts.Log.Info("schedule skipped, because its last run is unfinished", "agent", agent.Name, "schedule", schedule.ID)
	}
	schedule.NextAt = next(now)
	return s.opts.Store.UpdateSchedule(ctx, *schedule)
}

// fire builds the source id from stored values only, so that a repeat after a crash is dropped.
func (s *Service) fire(ctx context.Context, agent store.Agent, schedule *store.Schedule, now time.Time) error {
	sourceID := fmt.Sprintf("schedule:%d:%d", schedule.ID, schedule.NextAt.Unix())
	err := s.submit(ctx, agent, *schedule, sourceID, now)
	if err == nil {
		schedule.Awaited = sourceID
	}
	return err
}

func (s *Service) submit(ctx context.Context, agent store.Agent, schedule store.Schedule, sourceID string, now time.Time) error {
	return s.orch.Submit(ctx, orchestrator.Message{
		SourceID: sourceID, Origin: store.FromSchedule, Via: fmt.Sprint("schedule ", schedule.ID), Heading: heading(schedule, now),
		Agent: agent.Name, ChannelID: agent.ChannelID, ChannelName: agent.Name,
		Conversation: conversation(schedule), FreshSession: !schedule.KeepSession, MayStayQuiet: schedule.MayStayQuiet,
		From: schedule.Author, Text: schedule.Prompt, SentAt: now, DueAt: schedule.NextAt,
	})
}

// recordOutcome notes how the latest firing ended, if it has, and removes a schedule that is over.
func (s *Service) recordOutcome(ctx context.Context, schedule *store.Schedule) error {
	if schedule.Awaited == "" {
		return nil
	}
	message, err := s.opts.Store.MessageFrom(ctx, schedule.Awaited)
	if message.State == store.Offered && !schedule.NextAt.IsZero() { // An offer that nobody answers must not hold back the later firings.
		schedule.Awaited = ""
		return s.opts.Store.UpdateSchedule(ctx, *schedule)
	}
	expired := errors.Is(err, store.ErrNotFound)
	if !expired && (err != nil || !message.State.Finished()) {
		return err
	}
	// Its session still gets the answers to delegations. This is checked second, since a finished run adds no delegation.
	if waiting, err := s.opts.Store.ChainUnderWay(ctx, schedule.Awaited); err != nil || waiting {
		return err
	}
	switch {
	case expired:
	case message.State == store.Answered:
		schedule.Failures = 0
	case message.State != store.Cancelled:
		schedule.Failures++
	}
	schedule.Awaited = ""
	switch {
	case !schedule.NextAt.IsZero():
		return s.opts.Store.UpdateSchedule(ctx, *schedule)
	case message.State == store.Answered:
		return s.deleteWithSession(ctx, *schedule)
	default:
		return s.opts.Store.DeleteSchedule(ctx, schedule.ID) // its session stays, for the Continue button
	}
}

// pause posts its notice before it stores the change. The key keeps a retry from posting twice.
func (s *Service) pause(ctx context.Context, agent store.Agent, schedule *store.Schedule, reason string, ping ...string) error {
	key := agent.Key(fmt.Sprintf("schedule-paused/%d/%d/%s", schedule.ID, schedule.NextAt.Unix(), schedule.Author.ID))
	paused := notice.New("⏸️ Schedule %d (%s) is paused, because %s. Start it again with %s, or end it with %s.",
		schedule.ID, shortPrompt(*schedule), reason, notice.Command("schedule resume"), notice.Command("schedule remove"))
	if err := s.orch.Announce(ctx, key, agent.ChannelID, store.Content{Notice: paused, Ping: ping}); err != nil {
		return err
	}
	s.opts.Log.Warn("schedule paused", "agent", agent.Name, "schedule", schedule.ID, "reason", reason)
	schedule.PausedFor = reason
	return s.opts.Store.UpdateSchedule(ctx, *schedule)
}
