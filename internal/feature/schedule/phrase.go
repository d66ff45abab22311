package schedule

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

// A phrase is what words such as "every weekday at 9am" say.
type phrase struct {
	// today is midnight of the day that it was typed on, as a reading of the zone's clocks.
	today   time.Time
	repeats bool
	// period is "day", "week" or "month", if one is named.
	period   string
	weekdays []time.Weekday
	monthDay int
	dates    []time.Time
	// half is "am" or "pm", if a part of the day is named.
	half    string
	atNight bool
	clocks  []clock
}

// A clock is a time of day as it was typed.
type clock struct{ hour, minute, half string }

const (
	weekdayName = `(sun|mon|tue|wed|thu|fri|sat)(?:day|s|sday|nesday|r|rs|rsday|urday)?`
	monthName   = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?`
	dayNumber   = `(\d\d?)(?:st|nd|rd|th)?`
)

// A term is a part of a phrase. Its pattern's groups go to take.
type term struct {
	pattern *regexp.Regexp
	take    func(p *phrase, groups []string) error
}

func newTerm(pattern string, take func(*phrase, []string) error) term {
	return term{regexp.MustCompile(`^(?:` + pattern + `)(?: |$)`), take}
}

func noting(pattern string, note func(*phrase, []string)) term {
	return newTerm(pattern, func(p *phrase, groups []string) error { note(p, groups); return nil })
}

func refusing(pattern string, why orchestrator.Problem) term {
	return newTerm(pattern, func(*phrase, []string) error { return why })
}

// terms are tried in order. A word that none of them takes refuses the phrase, so nothing typed is ignored.
var terms = []term{
	refusing(`next \w+`, "People mean different days by `next`. Give the weekday alone for the coming one (`monday 9am`), or a date (`jan 5 9am`)."),
	refusing(`\d\d?/\d\d?(?:/\d+)?|\d\d?[.-]\d\d?[.-]\d*`, "The day and the month could be either way round. Write the date as `jan 5 9am` or `2027-01-05 09:00`."),
	refusing(`every (?:other|\d+) \w+`, "An interval cannot be tied to a day or a time. Give one alone (`every 2 weeks`), or name the days (`every mon and thu at 9am`)."),
	noting(`at|on|the|of|and|&|this|o'?clock`, func(*phrase, []string) {}),
	noting(`(?:every|each) ?(day|week|month)|(dai|week|month)ly`, func(p *phrase, g []string) {
		p.repeats, p.period = true, strings.Replace(g[1]+g[2], "dai", "day", 1)
	}),
	noting(`every|each`, func(p *phrase, _ []string) { p.repeats = true }),
	noting(`(?:week|work|working |business )days?`, func(p *phrase, _ []string) { p.addWeekdays(time.Monday, time.Friday) }),
	noting(`weekend(s?)`, func(p *phrase, g []string) {
		p.repeats, p.weekdays = p.repeats || g[1] != "", append(p.weekdays, time.Saturday, time.Sunday)
	}),
	noting(weekdayName+`(?: ?[-–] ?| to | through )`+weekdayName, func(p *phrase, g []string) { p.addWeekdays(weekdayOf(g[1]), weekdayOf(g[2])) }),
	noting(weekdayName+`(s?)`, func(p *phrase, g []string) {
		p.repeats, p.weekdays = p.repeats || g[2] != "", append(p.weekdays, weekdayOf(g[1]))
	}),
	noting(`today`, func(p *phrase, _ []string) { p.dates = append(p.dates, p.today) }),
	noting(`tonight`, func(p *phrase, _ []string) { p.dates, p.half = append(p.dates, p.today), "pm" }),
	noting(`tomorrow`, func(p *phrase, _ []string) { p.dates = append(p.dates, p.today.Add(day)) }),
	noting(`in (\d{1,3}) ?(d|w)(?:ays?|eeks?)?`, func(p *phrase, g []string) {
		p.dates = append(p.dates, p.today.Add(time.Duration(atoi(g[1]))*durationUnits[g[2][0]]))
	}),
	noting(`(?:in the )?morning`, func(p *phrase, _ []string) { p.half = "am" }),
	noting(`(?:in the )?(?:afternoon|evening)`, func(p *phrase, _ []string) { p.half = "pm" }),
	noting(`night`, func(p *phrase, _ []string) { p.atNight, p.period = true, cmp.Or(p.period, "day") }),
	newTerm(`(\d{4})-(\d\d?)-(\d\d?)`, func(p *phrase, g []string) error { return p.addDate(g[1], atoi(g[2]), g[3]) }),
	newTerm(monthName+` `+dayNumber+`(?: (20\d\d))?`, func(p *phrase, g []string) error { return p.addDate(g[3], monthOf(g[1]), g[2]) }),
	newTerm(dayNumber+` (?:of )?`+monthName+`(?: (20\d\d))?`, func(p *phrase, g []string) error { return p.addDate(g[3], monthOf(g[2]), g[1]) }),
	newTerm(`([1-9]\d?)(?:st|nd|rd|th)`, func(p *phrase, g []string) error {
		if p.monthDay != 0 || atoi(g[1]) > 28 {
			return orchestrator.Problem("Give one day that every month has, such as `every month on the 28th at 9am`, or a cron line such as `0 9 1,15 * *`.")
		}
		p.monthDay = atoi(g[1])
		return nil
	}),
	noting(`(?:12 )?noon|midday`, func(p *phrase, _ []string) { p.clocks = append(p.clocks, clock{"12", "", "pm"}) }),
	noting(`midnight`, func(p *phrase, _ []string) { p.clocks = append(p.clocks, midnight) }),
	noting(`(\d\d?)(?:[:.](\d\d))? ?([ap])\.?m\.?`, func(p *phrase, g []string) { p.clocks = append(p.clocks, clock{g[1], g[2], g[3] + "m"}) }),
	noting(`(\d\d?)(?:[:h](\d\d))?`, func(p *phrase, g []string) { p.clocks = append(p.clocks, clock{g[1], g[2], ""}) }),
}

var midnight = clock{hour: "0"}

// atoi is for digits that a pattern has matched. It reads none as 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func weekdayOf(short string) time.Weekday {
	return time.Weekday(strings.Index("sun mon tue wed thu fri sat", short) / 4)
}

func monthOf(short string) int {
	return strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", short)/4 + 1
}

func (p *phrase) addWeekdays(first, last time.Weekday) {
	for ; first != last; first = (first + 1) % 7 {
		p.weekdays = append(p.weekdays, first)
	}
	p.repeats, p.weekdays = true, append(p.weekdays, last)
}

// addDate takes a date without a year as the coming one.
func (p *phrase) addDate(year string, month int, dayOfMonth string) error {
	in := func(year int) time.Time {
		return time.Date(year, time.Month(month), atoi(dayOfMonth), 0, 0, 0, 0, time.UTC)
	}
	date := in(cmp.Or(atoi(year), p.today.Year()))
	if year == "" && date.Before(p.today) {
		date = in(p.today.Year() + 1)
	}
	if int(date.Month()) != month {
		return orchestrator.Problem("There is no such date. Write one as `jan 5 9am` or `2027-01-05 09:00`.")
	}
	p.dates = append(p.dates, date)
	return nil
}

// parsePhrase reads days and times of day, and says what it took them to mean.
func parsePhrase(text string, since time.Time, zone *time.Location) (timing, string, error) {
	p := phrase{today: readingAt(since, zone).Truncate(day)}
	words := strings.Fields(strings.ReplaceAll(strings.TrimRight(strings.ToLower(text), ".!"), ",", " "))
	for rest := strings.Join(words, " "); rest != ""; {
		at := slices.IndexFunc(terms, func(t term) bool { return t.pattern.MatchString(rest) })
		if at < 0 {
			return nil, "", notice.New("I cannot read %s in that time. %s Times are in %s.", notice.Code(strings.Fields(rest)[0]), timingHelp, notice.Code(zone.String()))
		}
		groups := terms[at].pattern.FindStringSubmatch(rest)
		if err := terms[at].take(&p, groups); err != nil {
			return nil, "", err
		}
		rest = rest[len(groups[0]):]
	}
	times, err := p.timesOfDay()
	if err == nil {
		err = p.checkDays()
	}
	if err != nil {
		return nil, "", err
	}
	next := inZone(p.readings(times), zone)
	switch {
	case p.repeats:
		return next, p.meaning(times), nil
	case len(p.dates) == 1:
		return once(instantOf(p.dates[0].Add(times[0]), zone)), "once", nil
	}
	return once(next(since)), "once", nil
}

// timesOfDay returns the times since midnight, the earliest first.
func (p *phrase) timesOfDay() (times []time.Duration, err error) {
	if len(p.clocks) == 0 {
		return nil, notice.New("That names no time of day. %s", timingHelp)
	}
	for _, c := range p.clocks {
		at, err := c.sinceMidnight(p.half)
		if err != nil {
			return nil, err
		}
		// After midnight, "friday night" is on another day than it names.
		if p.atNight && at < 17*time.Hour && (at >= 7*time.Hour || len(p.weekdays)+len(p.dates) > 0) {
			return nil, orchestrator.Problem("That could be another time or day than you mean. Leave out `night`, and write `11:30pm` or `saturday 1am`.")
		}
		times = append(times, at)
	}
	slices.Sort(times)
	for i, at := range times {
		if later := times[(i+1)%len(times)]; len(times) > 1 && (later-at+day)%day < minInterval {
			return nil, errTooOften
		}
	}
	return times, nil
}

func (c clock) sinceMidnight(namedHalf string) (time.Duration, error) {
	hour, minute, half := atoi(c.hour), atoi(c.minute), cmp.Or(c.half, namedHalf)
	is24Hour := c.hour[0] == '0' || hour > 12
	switch {
	case hour > 23, minute > 59, c.half != "" && (hour == 0 || hour > 12):
		return 0, orchestrator.Problem("There is no such time of day. Write one as `9am`, `2:30pm` or `14:30`.")
	case c.half == "" && is24Hour:
	case c.half != "", half != "" && hour != 12:
		if hour %= 12; half == "pm" {
			hour += 12
		}
	case c.minute == "", hour < 7, half != "": // Few who write 5:30 mean the early morning.
		typed := strings.TrimSuffix(c.hour+":"+c.minute, ":")
		return 0, notice.New("`%s` could be before or after noon. Write `%sam` or `%spm`.", typed, typed, typed)
	}
	if namedHalf != "" && (hour < 12) != (namedHalf == "am") {
		return 0, orchestrator.Problem("That time is not in that part of the day. Give the day and the time alone, such as `tomorrow 1am`.")
	}
	return time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute, nil
}

// checkDays refuses days that are missing, or that do not go together.
func (p *phrase) checkDays() error {
	switch hasWeekdays := len(p.weekdays) > 0; {
	case p.repeats && len(p.dates) > 0:
		return orchestrator.Problem("That both repeats and names one day. Give one or the other: `every day at 9am`, or `tomorrow 9am`.")
	case !p.repeats && (len(p.dates) > 1 || len(p.weekdays) > 1 || len(p.clocks) > 1):
		return orchestrator.Problem("That names several times. To repeat them, write `every mon and thu at 9am`. Otherwise add each by itself.")
	case len(p.dates) == 1 && hasWeekdays && p.dates[0].Weekday() != p.weekdays[0]:
		return notice.New("%s is a %s. Give the date or the weekday alone, such as `monday 9am`.", p.dates[0].Format(time.DateOnly), p.dates[0].Weekday().String())
	case (p.period == "month") != (p.monthDay != 0), p.monthDay != 0 && hasWeekdays:
		return orchestrator.Problem("Give a day of the month as `every month on the 1st at 9am`, or one date as `jan 5 9am`.")
	case p.period == "week" && !hasWeekdays, p.repeats && !hasWeekdays && p.period == "" && p.half == "":
		return orchestrator.Problem("Say on which days, such as `every monday at 9am` or `every day at 9am`.")
	case slices.Contains(p.clocks, midnight) && (hasWeekdays || len(p.dates) > 0):
		return orchestrator.Problem("Midnight could begin that day or end it. Write `00:00` for its start, or `23:59` for its end.")
	}
	return nil
}

// readings is a timing of wall-clock readings.
func (p *phrase) readings(times []time.Duration) timing {
	return func(after time.Time) time.Time {
		for date := after.Truncate(day); ; date = date.Add(day) {
			if len(p.weekdays) > 0 && !slices.Contains(p.weekdays, date.Weekday()) || p.monthDay != 0 && p.monthDay != date.Day() {
				continue
			}
			for _, at := range times {
				if date.Add(at).After(after) {
					return date.Add(at)
				}
			}
		}
	}
}

func (p *phrase) meaning(times []time.Duration) string {
	var days, clocks []string
	for i := range 7 {
		if weekday := time.Weekday((i + 1) % 7); slices.Contains(p.weekdays, weekday) {
			days = append(days, weekday.String()[:3])
		}
	}
	if p.monthDay != 0 {
		days = []string{fmt.Sprint("month on day ", p.monthDay)}
	}
	for _, at := range times {
		clocks = append(clocks, p.today.Add(at).Format("15:04"))
	}
	return "every " + cmp.Or(strings.Join(days, ", "), "day") + " at " + strings.Join(clocks, " and ")
}
