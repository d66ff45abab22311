package store

import (
	"context"
	"database/sql/driver"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
)

// A StepDetail is all that is known of a Step besides its summary. A run holds it only until it is stored.
type StepDetail struct {
	MessageID int64
	// Position is the step's in its turn. Parent is that of the call which started the step's sub-agent, counted from 1, or 0.
	Position, Parent int
	Status           StepStatus
	StartedAt        time.Time
	DurationMS       int64 `bun:"duration_ms"`
	// Person names who answered a question, or who added a message.
	Person string `store:"text"`
	// InputCut and ResultCut are set if a part was left out for its length, and Withheld if one was for being from a file of secrets.
	InputCut, ResultCut, Withheld bool
	// Files has the name of each file that came or went with the step, and as its text the path in the workspace, if it has one.
	Files Fields `store:"text"`
	// Input is a tool's, or the text of a question, a post or an added message. Result is a tool's, an answer, or the reason for a refusal.
	Input  Fields `store:"text"`
	Result string `store:"text"`
}

// StepStatus says how a step ended.
type StepStatus string

// The values of StepStatus. StepUnfinished is for a call whose run ended first, and a question that got no answer.
const (
	StepRunning    StepStatus = "running"
	StepDone       StepStatus = "done"
	StepFailed     StepStatus = "failed"
	StepUnfinished StepStatus = "unfinished"
)

// A Field is a named text.
type Field struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Fields are stored as JSON text.
type Fields []Field

// Value implements driver.Valuer.
func (f Fields) Value() (driver.Value, error) { return jsonText(f) }

// Scan implements sql.Scanner.
func (f *Fields) Scan(column any) error { return scanJSON(column, f) }

// SummaryOf makes a step's summary of a text.
func SummaryOf(text string) string {
	const maxLength = 100
	return strings.Clone(notice.Shorten(strings.Join(strings.Fields(text), " "), maxLength))
}

func putDetails(tx *transaction, messageID int64, details []StepDetail) {
	for _, detail := range details {
		detail.MessageID = messageID
		tx.run(tx.NewInsert().Model(&detail).Replace().Returning("NULL"))
	}
}

// StepDetail returns one step's, or ErrNotFound. Turns from before details were kept have none.
func (s *Store) StepDetail(ctx context.Context, messageID int64, position int) (StepDetail, error) {
	return one[StepDetail](ctx, s.db, "SELECT * FROM step_details WHERE message_id = ? AND position = ?", messageID, position)
}

// StepOutlines returns the details of the steps from first to last, without the inputs and results of calls.
func (s *Store) StepOutlines(ctx context.Context, messageID int64, first, last int) ([]StepDetail, error) {
	return all[StepDetail](ctx, s.db, `SELECT position, parent, status, started_at, duration_ms, person, input_cut, result_cut, withheld, files,
			iif(kind IN (?3, ?4, ?5), 'null', input) AS input, iif(kind IN (?3, ?4), '', result) AS result
		FROM step_details JOIN turn_steps USING (message_id, position) WHERE message_id = ?0 AND position BETWEEN ?1 AND ?2`,
		messageID, first, last, UsedTool, MisusedTool, WasRefused)
}
