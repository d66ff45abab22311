package store

import (
	"context"
	"slices"
	"strings"
	"time"
)

// A Requester says on whose behalf a message runs.
type Requester struct {
	// ID and Name are those of the message's author.
	ID     string
	Name   string `store:"text"`
	Origin Origin
	Via    string `store:"text"`
	// SteeredBy names the other people who added to the message while it ran.
	SteeredBy string `store:"text"`
}

// Requester says who asked for the message.
func (m Message) Requester() Requester {
	var others []string
	for _, part := range m.Parts {
		if part.Kind == Addition && part.From != m.Author.Name && !slices.Contains(others, part.From) {
			others = append(others, part.From)
		}
	}
	return Requester{ID: m.Author.ID, Name: m.Author.Name, Origin: m.Origin, Via: m.Via, SteeredBy: strings.Join(others, ", ")}
}

// String is plain text, such as "ana, through schedule 3". It is empty if nobody is on record.
func (r Requester) String() string {
	text := r.Name
	switch r.Origin {
	case FromAPI:
		text += ", through the API"
	case FromAgent:
		text += ", through the agent " + r.Via
	case FromSchedule, FromWatch, FromPullRequest:
		text += ", through " + r.Via
	case FromChat, FromCommand:
	}
	if r.SteeredBy != "" {
		text += ", steered by " + r.SteeredBy
	}
	return text
}

// RequesterSpending is what one agent's runs used for one person, in one way of asking.
type RequesterSpending struct {
	AgentID   int64
	Requester Requester `bun:"embed:requester_"`
	Runs      int
	Tokens    int64
	USD       float64 `bun:"usd"`
}

// SpendingByRequester sums the runs that began at from or later and before until. Unlike the ledger,
// it knows only the messages that are still kept. A person goes by the name in their latest one.
func (s *Store) SpendingByRequester(ctx context.Context, from, until time.Time) ([]RequesterSpending, error) {
	// SQLite takes the name from the row that max picks. The joins' order lets runs_by_agent find the runs.
	return all[RequesterSpending](ctx, s.db, `SELECT agent_id, requester_id, requester_name, requester_origin, requester_via, runs, tokens, usd FROM (
		SELECT r.agent_id, m.author_id AS requester_id, m.author_name AS requester_name, max(m.id),
			iif(m.origin = ?2, '', m.origin) AS requester_origin, m.via AS requester_via, count(DISTINCT m.id) AS runs,
			sum(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens) AS tokens, total(min(max(cost_usd, 0), 1000)) AS usd
		FROM agents a CROSS JOIN runs r ON r.agent_id = a.id CROSS JOIN messages m ON m.id = r.message_id
		WHERE r.started_at >= ?0 AND r.started_at < ?1
		GROUP BY r.agent_id, requester_id, requester_origin, requester_via)`, from, until, FromCommand)
}
