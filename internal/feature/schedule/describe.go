package schedule

import (
	"fmt"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// Describe shows how a schedule's time was understood, its coming times and all of its prompt.
func (s *Service) Describe(schedule store.Schedule) notice.Notice {
	const shown = 3
	coming := []notice.Notice{notice.New("%s (for you, %s)", s.clockTime(schedule.NextAt), notice.On(schedule.NextAt))}
	next, meaning, err := parseTiming(schedule.Timing, schedule.CreatedAt, s.opts.Location)
	if err == nil {
		for at := next(schedule.NextAt); !at.IsZero() && len(coming) < shown; at = next(at) {
			coming = append(coming, notice.Markdown(s.clockTime(at)))
		}
	}
	if meaning != "" {
		meaning = " · " + meaning
	}
	times := notice.New("Next: %s", notice.Join(", then ", coming...))
	if schedule.PausedFor != "" {
		times = notice.New("⏸️ It is paused, because %s.", notice.Text(schedule.PausedFor))
	}
	return notice.New("%s%s (%s)%s\n%s\n%s", notice.Code(schedule.Timing), meaning, notice.Text(s.opts.Location.String()),
		Traits(schedule), times, notice.CodeBlock(schedule.Prompt))
}

// Traits names a schedule's options, each after a separator.
func Traits(schedule store.Schedule) (traits string) {
	if schedule.KeepSession {
		traits += " · keeps its session"
	}
	if schedule.MayStayQuiet {
		traits += " · may stay quiet"
	}
	return traits
}

// Line tells all about a schedule in one line of plain text.
func (s *Service) Line(schedule store.Schedule) string {
	state := "next " + s.clockTime(schedule.NextAt)
	if schedule.PausedFor != "" {
		state = "paused, because " + schedule.PausedFor
	}
	return fmt.Sprintf("%d · %s · %s · by %s%s · %q", schedule.ID, schedule.Timing, state, schedule.Author.Name, Traits(schedule), schedule.Prompt)
}

func (s *Service) clockTime(at time.Time) string {
	return at.In(s.opts.Location).Format("Mon 2006-01-02 15:04 MST")
}

func heading(schedule store.Schedule, now time.Time) notice.Notice {
	text := notice.New("⏰ **Schedule %d** by %s: %s", schedule.ID, notice.Text(schedule.Author.Name), shortPrompt(schedule))
	if now.Sub(schedule.NextAt) > recheck {
		return notice.New("%s (was due %s)", text, notice.At(schedule.NextAt))
	}
	return text
}

func shortPrompt(schedule store.Schedule) string {
	return notice.Code(notice.Shorten(schedule.Prompt, 150))
}
