package api

import "time"

// UsageHistory is what was spent on each of some days, today last, and how the budgets stand.
type UsageHistory struct {
	// TimeZone names the zone in which days begin.
	TimeZone string  `json:"time_zone"`
	Days     []Day   `json:"days"`
	Budgets  []Gauge `json:"budgets"`
}

// A Day is one day's spend by agent name. All deleted agents are under the empty name.
type Day struct {
	Date   string           `json:"date"`
	Agents map[string]Spend `json:"agents"`
}

// A Gauge is one limit of an agent's daily budget or, with no Agent, of the monthly one.
type Gauge struct {
	Agent string `json:"agent,omitempty"`
	// Measure is runs, tokens or usd.
	Measure string    `json:"measure"`
	Used    float64   `json:"used"`
	Limit   float64   `json:"limit"`
	Resets  time.Time `json:"resets"`
}
