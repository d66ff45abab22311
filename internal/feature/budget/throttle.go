package budget

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	maxMessageLength = 4000
	// maxRemembered is how many messages a throttle keeps, beyond one person's allowance.
	maxRemembered = 10_000
)

// A throttle limits how fast each person sends. It counts by the time of sending. Messages may arrive
// late and in any order, so it keeps the latest to arrive, however old they are.
type throttle struct {
	mu        sync.Mutex
	perMinute int
	seen      []sentMessage
}

// A sentMessage is a message that was admitted, or refused with an explanation.
type sentMessage struct {
	id      string
	person  string
	at      time.Time
	refused bool
}

func (t *throttle) beforeMessage(_ context.Context, _ store.Agent, message *orchestrator.Message) error {
	// The operator's scripts have no limit, and an admin has the same one in the API as in the chat.
	fromAdmin := message.Origin == store.FromAPI && message.From.ID != orchestrator.Operator().ID
	if message.Origin != store.FromChat && message.Origin != store.FromCommand && !fromAdmin || message.IsFollowUp {
		return nil
	}
	if admitted, told := t.admit(message.SourceID, message.From.ID, cmp.Or(message.SentAt, time.Now())); !admitted {
		var reason notice.Notice
		if !told || message.Origin != store.FromChat { // only that has a message to react to
			reason = notice.New("That is more than %s in a minute, so this one will not run, nor any other marked 🛑. "+
				"Wait a minute and send it again. The limit is `user_messages_per_minute` in disclaw.yaml.", withUnit(float64(t.limit()), "message"))
		}
		return reason.WithKind(notice.Throttled)
	}
	if length := utf8.RuneCountInString(message.Text); length > maxMessageLength {
		return notice.New(
			"That message has %s characters, and the most is %s. Attach the text as a file instead.", withCommas(float64(length)), withCommas(maxMessageLength)).WithKind(notice.TooLong)
	}
	return nil
}

func (t *throttle) limit() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.perMinute
}

// admit counts a message unless that would put too many into some minute. It also reports whether
// the person has been told of this burst. A message that is tried again counts once.
func (t *throttle) admit(id, person string, at time.Time) (admitted, told bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.perMinute == 0 {
		return true, false
	}
	t.seen = slices.DeleteFunc(t.seen, func(other sentMessage) bool { return other.id == id })
	near := []time.Time{at}
	for _, other := range t.seen {
		switch {
		case other.person != person || other.at.Sub(at).Abs() >= time.Minute:
		case other.refused:
			told = true
		default:
			near = append(near, other.at)
		}
	}
	slices.SortFunc(near, time.Time.Compare)
	admitted = true
	for last := t.perMinute; admitted && last < len(near); last++ {
		admitted = near[last].Sub(near[last-t.perMinute]) >= time.Minute
	}
	if admitted || !told { // Recording every refusal would let a flood push out the admitted messages.
		t.seen = append(t.seen, sentMessage{id: id, person: person, at: at, refused: !admitted})
		t.seen = t.seen[max(0, len(t.seen)-maxRemembered-t.perMinute):]
	}
	return admitted, told
}
