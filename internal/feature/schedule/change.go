package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Changes are the new values of a schedule. What is nil stays as it is.
type Changes struct {
	When, Prompt              *string
	KeepSession, MayStayQuiet *bool
}

// Edit changes a schedule, for its author or an admin. Whoever gives it another prompt becomes its
// author, so that nobody's words run under another's name. A paused one stays paused.
func (s *Service) Edit(ctx context.Context, by orchestrator.Person, agent store.Agent, id int64, changes Changes) (edited store.Schedule, err error) {
	if changes == (Changes{}) {
		return edited, orchestrator.Problem("Nothing would change. Give a new time, prompt or option.")
	}
	err = s.change(ctx, by, agent, id, func(schedule store.Schedule) error {
		if changes.When != nil {
			if err := s.setTiming(&schedule, *changes.When); err != nil {
				return err
			}
		}
		if changes.Prompt != nil {
			if err := setPrompt(&schedule, *changes.Prompt); err != nil {
				return err
			}
			schedule.Author, schedule.ByAgent = by, false
		}
		schedule.KeepSession = *cmp.Or(changes.KeepSession, &schedule.KeepSession)
		schedule.MayStayQuiet = *cmp.Or(changes.MayStayQuiet, &schedule.MayStayQuiet)
		edited = schedule
		return s.opts.Store.UpdateSchedule(ctx, schedule)
	})
	return edited, err
}

// Pause keeps a schedule from firing until it is resumed, for its author or an admin. A firing that was made already goes on.
func (s *Service) Pause(ctx context.Context, by orchestrator.Person, agent store.Agent, id int64) error {
	return s.change(ctx, by, agent, id, func(schedule store.Schedule) error {
		if schedule.PausedFor != "" {
			return notice.New("Schedule %d is paused already. Start it again with %s.", id, notice.Command("schedule resume"))
		}
		schedule.PausedFor = by.Name + " paused it"
		return s.opts.Store.UpdateSchedule(ctx, schedule)
	})
}

// RunNow fires a schedule once more, as the author or admin who asks. Its times stay as they are, and so does a pause.
func (s *Service) RunNow(ctx context.Context, by orchestrator.Person, agent store.Agent, id int64) error {
	return s.change(ctx, by, agent, id, func(schedule store.Schedule) error {
		if err := s.recordOutcome(ctx, &schedule); err != nil {
			return err
		}
		if schedule.Awaited != "" {
			return notice.New("The last run of schedule %d is unfinished. Wait for it, or see %s.", id, notice.Command("status"))
		}
		if agent.ChannelID == "" {
			return notice.New("**%s** has no channel to answer in yet. Try again once it has one.", agent.Name)
		}
		// It never stays quiet, since somebody waits for it.
		extra := schedule
		extra.Author, extra.NextAt, extra.MayStayQuiet = by, time.Now(), false
		schedule.Awaited = fmt.Sprintf("schedule:%d:%s", id, rand.Text())
		if err := s.submit(ctx, agent, extra, schedule.Awaited, extra.NextAt); err != nil {
			return err
		}
		return s.opts.Store.UpdateSchedule(ctx, schedule)
	})
}
