package schedule

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestTimings(t *testing.T) {
	const layout = "2006-01-02 15:04 -0700"
	for _, c := range []struct{ zone, since, text, want string }{
		{"America/Chicago", "2027-01-01 09:00 -0600", "0 9 * * MON-FRI", "01-04 09:00 -0600, 01-05 09:00 -0600"},
		{"America/Chicago", "2027-01-01 09:00 -0600", "@weekly", "01-03 00:00 -0600, 01-10 00:00 -0600"},
		{"America/Chicago", "2027-01-01 09:10 -0600", "@hourly", "01-01 10:00 -0600, 01-01 11:00 -0600"},
		{"America/Chicago", "2027-01-01 09:00 -0600", "2027-01-05 5:30", "01-05 05:30 -0600, never"},
		{"America/Chicago", "2027-01-01 09:00 -0600", "Every 1h30m", "01-01 10:30 -0600, 01-01 12:00 -0600"},
		{"America/Chicago", "2027-01-01 09:00 -0600", "every hour", "01-01 10:00 -0600, 01-01 11:00 -0600"},
		{"America/Chicago", "2027-01-01 09:00 -0600", "in 2 days 5 min", "01-03 09:05 -0600, never"},
		{"America/Chicago", "2027-01-01 09:00 -0600", "2027-03-14 02:30", "03-14 03:00 -0500, never"},
		{"America/Chicago", "2027-01-01 09:00 -0600", "2027-11-07T01:30", "11-07 01:30 -0500, never"},
		{"America/Chicago", "2027-01-01 09:00 -0600", "0 0 30 2 *", "never"},
		{"America/Chicago", "2027-03-13 09:00 -0600", "every day", "03-14 09:00 -0500, 03-15 09:00 -0500"},
		{"America/Chicago", "2027-11-07 01:10 -0600", "30 1 * * *", "11-08 01:30 -0600"},
		{"America/Chicago", "2027-11-07 01:10 -0500", "30 * * * *", "11-07 01:30 -0500, 11-07 01:30 -0600, 11-07 02:30 -0600"},
		{"America/Chicago", "2027-03-14 01:10 -0600", "0,30 2,3 * * *", "03-14 03:00 -0500, 03-14 03:30 -0500, 03-15 02:00 -0500"},
		{"Europe/Berlin", "2027-10-30 12:00 +0200", "30 2 * * *", "10-31 02:30 +0200, 11-01 02:30 +0100"},
		{"America/Havana", "2024-03-09 12:00 -0500", "@daily", "03-10 01:00 -0400, 03-11 00:00 -0400"},
		{"Australia/Lord_Howe", "2024-10-05 12:00 +1030", "15 2 * * *", "10-06 02:30 +1100, 10-07 02:15 +1100"},
	} {
		zone, err := time.LoadLocation(c.zone)
		require.NoError(t, err)
		at, err := time.Parse(layout, c.since)
		require.NoError(t, err)
		next, _, err := parseTiming(c.text, at, zone)
		require.NoError(t, err, c.text)
		var got []string
		for range strings.SplitSeq(c.want, ", ") {
			if at = next(at); at.IsZero() {
				got = append(got, "never")
			} else {
				got = append(got, at.In(zone).Format(layout[5:]))
			}
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), "%s in %s", c.text, c.zone)
	}
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	zone, err := time.LoadLocation("America/Chicago")
	require.NoError(t, err)
	since := time.Date(2027, 3, 12, 20, 0, 0, 0, zone) // a Friday, when it is Saturday in UTC. The clocks change on Sunday.
	for want, texts := range map[string][]string{
		"every Mon, Tue, Wed, Thu, Fri at 09:00: Mar 15 09:00, Mar 16 09:00": {
			"every weekday at 9am", "Weekdays 9 AM", "mon-fri 09:00", "9:00 every Monday to Friday", "every weekday morning at 9", "at 9 a.m. on weekdays.",
		},
		"every Mon at 14:30: Mar 15 14:30, Mar 22 14:30":                {"every monday 14:30", "mondays at 2:30pm", "weekly on Mon at 2.30 pm", "each monday 14h30"},
		"every Tue, Thu at 09:00 and 17:30: Mar 16 09:00, Mar 16 17:30": {"every tues, thurs at 5:30pm and 9am"},
		"every Sat, Sun at 12:00: Mar 13 12:00, Mar 14 12:00":           {"weekends at noon", "every weekend 12pm"},
		"every day at 02:30: Mar 13 02:30, Mar 14 03:00":                {"daily 02:30", "every night at 2:30am", "everyday at 2:30am"},
		"every day at 00:00: Mar 13 00:00, Mar 14 00:00":                {"every day at midnight", "daily 12am"},
		"every month on day 1 at 09:00: Apr 1 09:00, May 1 09:00":       {"every month on the 1st at 9am", "1st of every month 09:00"},
		"repeats, counted from Fri 20:00: Mar 12 21:00, Mar 12 22:00":   {"hourly", "every hour"},
		"once: Mar 13 09:00": {"tomorrow 9am", "09:00", "9am", "tomorrow morning at 9", "saturday 9am", "13 March 2027 at 9am", "Sat, Mar 13th, 9am", "2027-03-13 9 am"},
		"once: Mar 12 22:00": {"in 2 hours", "tonight at 10", "today 22:00", "friday 10pm", "in an hour and 60 minutes"},
		"once: Mar 12 20:30": {"in half an hour"},
		"once: Mar 19 09:00": {"friday 9am", "in 1 week at 9am"},
		"once: Jan 5 09:00":  {"jan 5 9am"},
		"once: ":             {"today 9am"},
	} {
		for _, text := range texts {
			next, meaning, err := parseTiming(text, since, zone)
			require.NoError(t, err, text)
			var got []string
			for at := next(since); !at.IsZero() && len(got) < 2; at = next(at) {
				got = append(got, at.In(zone).Format("Jan 2 15:04"))
			}
			assert.Equal(t, want, meaning+": "+strings.Join(got, ", "), text)
		}
	}
}

func TestABadTimingSaysWhatToDo(t *testing.T) {
	for text, want := range map[string]string{
		"": "no time of day", "tomorrow": "no time of day", "every weekday": "no time of day", "2027-02-30 09:00": "no such date", "0 9 * *": "cron line",
		"every": "every 30m", "every 0m": "every 30m", "in -2h": "length of time", "in 5": "length of time",
		"every month": "cron line", "every weekday at nine": "cannot read `nine`", "every 2 months": "An interval cannot",
		"tomorrow at 9": "`9am` or `9pm`", "every day 5:30": "`5:30am` or `5:30pm`", "tonight at 12": "`12am` or `12pm`", "tonight 1am": "part of the day",
		"every night at 11:30": "Leave out `night`", "friday night at 1am": "Leave out `night`",
		"next monday 9am": "different days", "1/2 9am": "either way round", "01.02.2027 09:00": "either way round", "friday midnight": "`23:59`",
		"9am EST": "Times are in `UTC`", "13pm": "no such time", "24:00": "no such time", "every 9am": "which days", "weekly at 9am": "which days",
		"mon and thu 9am": "several times", "every day tomorrow 9am": "one or the other", "monday 2027-01-05 9am": "is a Tuesday",
		"every other monday 9am": "An interval cannot", "every 2 days at 9am": "An interval cannot", "every weekday except friday 9am": "`except`",
		"monthly on the 31st 9am": "every month has", "every 2nd monday 9am": "day of the month", "daily 23:58 and 00:01": "too often", "in 1.5 hours": "in 2 hours",
		"every 4m": "too often", "@every 1s": "too often", "* * * * *": "too often", "0,58 0,23 1,2 * *": "too often",
		"in 999999w": "more than a year", "every 366d 1s": "more than a year",
		"0 25 * * *": "above maximum", "0 0 9 * * *": "exactly 5 fields", "@reboot": "cron line", ", * * * *": "no minute",
		"TZ=UTC": "Give the time in `UTC`", strings.Repeat("1,", 60): "over 100 characters",
	} {
		_, _, err := parseTiming(text, time.Now(), time.UTC)
		assert.Contains(t, render.Words(orchestrator.Explain(err)), want, text)
	}
}
