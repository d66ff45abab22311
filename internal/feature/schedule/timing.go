package schedule

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	day             = 24 * time.Hour
	minInterval     = 5 * time.Minute
	maxDuration     = 366 * day
	maxTimingLength = 100
	allHours        = 1<<24 - 1

	timingHelp  = "Write it like `every weekday at 9am`, `tomorrow 14:30`, `in 2 hours` or `every 30m`, or give a cron line (`0 9 * * mon-fri`)."
	errNoLength = orchestrator.Problem("I cannot read that as a length of time, such as `45m`, `1h30m` or `2 days`.")
	errTooOften = orchestrator.Problem("That is too often. Leave at least 5 minutes between runs.")
)

// A timing returns its first time after another, or zero if it has none.
type timing func(after time.Time) time.Time

// parseTiming reads any of the forms. What is relative counts from since. meaning is empty for a cron line.
func parseTiming(text string, since time.Time, zone *time.Location) (next timing, meaning string, err error) {
	if len(text) > maxTimingLength {
		return nil, "", notice.New("The time is over %d characters long. %s", maxTimingLength, timingHelp)
	}
	word, rest, _ := strings.Cut(spokenLengths.Replace(strings.ToLower(text)), " ")
	if word == "hourly" && rest == "" {
		word, rest = "every", "hour"
	}
	length, err := parseDuration(rest)
	switch isLength := !errors.Is(err, errNoLength); {
	case word == "@every", word == "every" && isLength:
		if err == nil && length < minInterval {
			err = errTooOften
		}
		return every(length, since, zone), "repeats, counted from " + readingAt(since, zone).Format("Mon 15:04"), err
	case word == "in" && (isLength || !strings.Contains(rest, " ")):
		return once(since.Add(length)), "once", err
	case strings.HasPrefix(word, "tz="), strings.HasPrefix(word, "cron_tz="):
		return nil, "", notice.New("A schedule cannot have a time zone of its own. Give the time in %s.", notice.Code(zone.String()))
	case cronLine.MatchString(text):
		next, err = parseCron(text, zone)
		return next, "", err
	}
	for _, layout := range []string{"2006-01-02 15:04", "2006-01-02T15:04"} {
		if reading, err := time.Parse(layout, text); err == nil {
			return once(instantOf(reading, zone)), "once", nil
		}
	}
	return parsePhrase(text, since, zone)
}

var (
	// cronLine matches a shorthand, or five fields or more of which the first two have no words.
	cronLine      = regexp.MustCompile(`^@|^[^\pL: ]+ [^\pL: ]+( \S+){3}`)
	spokenLengths = strings.NewReplacer(" half an hour", " 30m", " half hour", " 30m", " an ", " 1 ", " a ", " 1 ", " and ", " ")
	durationPart  = regexp.MustCompile(`^(\d{0,6}) ?(weeks?|w|days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)(?: |$|(\d))`)
	durationUnits = map[byte]time.Duration{'w': 7 * day, 'd': day, 'h': time.Hour, 'm': time.Minute, 's': time.Second}
)

// parseDuration reads "90m", "1h30m", "2 days" or "hour".
func parseDuration(text string) (total time.Duration, err error) {
	for rest := text; rest != "" || total == 0; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, errNoLength
		}
		count, unit := 1, durationUnits[part[2][0]]
		if part[1] != "" {
			count, _ = strconv.Atoi(part[1]) // the pattern admits only a few digits
		}
		if time.Duration(count) > (maxDuration-total)/unit {
			return 0, orchestrator.Problem("That is more than a year. Give a date instead, such as `2027-01-05 09:00`.")
		}
		total, rest = total+time.Duration(count)*unit, part[3]+rest[len(part[0]):]
	}
	return total, nil
}

func parseCron(line string, zone *time.Location) (timing, error) {
	parsed, err := cron.ParseStandard(line)
	if err != nil {
		return nil, notice.New("I cannot read %s as a cron line (minute, hour, day, month, weekday 0-6): %s. %s",
			notice.Code(line), notice.Code(err.Error()), timingHelp)
	}
	spec, isSpec := parsed.(*cron.SpecSchedule)
	if !isSpec || spec.Minute == 0 {
		return nil, notice.New("%s names no minute. %s", notice.Code(line), timingHelp)
	}
	if tooFrequent(spec) {
		return nil, errTooOften
	}
	// A line for every hour measures elapsed time, so it also fires in the hour that daylight saving repeats.
	if spec.Hour&allHours == allHours {
		return func(after time.Time) time.Time { return spec.Next(after.In(zone)) }, nil
	}
	return inZone(spec.Next, zone), nil
}

// tooFrequent reports whether two of a line's times are closer than minInterval.
func tooFrequent(spec *cron.SpecSchedule) bool {
	daily := *spec
	daily.Dom, daily.Month, daily.Dow = ^uint64(0), ^uint64(0), ^uint64(0)
	first := daily.Next(time.Unix(0, 0).UTC())
	for at := first; !at.IsZero() && at.Sub(first) < day; {
		next := daily.Next(at)
		if next.Sub(at) < minInterval {
			return true
		}
		at = next
	}
	return false
}

func once(at time.Time) timing {
	return func(after time.Time) time.Time {
		if at.After(after) {
			return at
		}
		return time.Time{}
	}
}

// every keeps whole days at their time of day.
func every(interval time.Duration, since time.Time, zone *time.Location) timing {
	from := func(start time.Time) timing {
		return func(after time.Time) time.Time { return start.Add((after.Sub(start)/interval + 1) * interval) }
	}
	if interval%day == 0 {
		return inZone(from(readingAt(since, zone)), zone)
	}
	return from(since)
}

// inZone turns a timing of wall-clock readings into one of instants, so that each reading fires once
// across daylight saving changes. On its own, cron misses a skipped time and fires a repeated one twice.
func inZone(readings timing, zone *time.Location) timing {
	return func(after time.Time) time.Time {
		for reading := readings(readingAt(after, zone)); !reading.IsZero(); reading = readings(reading) {
			if instant := instantOf(reading, zone); instant.After(after) {
				return instant
			}
		}
		return time.Time{}
	}
}

// readingAt returns what a zone's clocks show at a moment, as a time in UTC, which never changes.
func readingAt(instant time.Time, zone *time.Location) time.Time {
	return instant.UTC().Add(offsetAt(instant, zone))
}

// instantOf returns when a zone's clocks first show a reading, or when they jump over it.
func instantOf(reading time.Time, zone *time.Location) time.Time {
	byOldClock, byNewClock := reading.Add(-offsetAt(reading.Add(-day), zone)), reading.Add(-offsetAt(reading.Add(day), zone))
	for _, instant := range []time.Time{byOldClock, byNewClock} {
		if readingAt(instant, zone).Equal(reading) {
			return instant
		}
	}
	jump, _ := byOldClock.In(zone).ZoneBounds()
	return jump
}

func offsetAt(instant time.Time, zone *time.Location) time.Duration {
	_, seconds := instant.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}
