package orchestrator

import (
	"context"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// ErrStale is returned for a button whose moment has passed.
const ErrStale = Problem("That button is stale: what it belonged to is over.")

// A Click is the use of a store.Button or a store.Menu.
type Click struct {
	By Person
	// Argument is what followed the verb and a colon in the button's action.
	Argument string
	// Input is the text that was typed, or the positions in the menu that were picked.
	Input []string
	// Words are what the person adds to the options that they picked, where a surface can take both at once.
	Words string
}

// A ButtonHandler acts on a click, and may return a notice for the person who clicked. That person
// is a member; any further check of access is the handler's.
type ButtonHandler func(ctx context.Context, click Click) (notice.Notice, error)

// Press acts on a button or a menu, wherever it was shown.
func (o *Orchestrator) Press(ctx context.Context, by Person, action string, input []string) (notice.Notice, error) {
	return o.PressWith(ctx, action, Click{By: by, Input: input})
}

// PressWith is Press for a click that may have Words. It sets the click's Argument.
func (o *Orchestrator) PressWith(ctx context.Context, action string, click Click) (notice.Notice, error) {
	if err := o.CheckMember(click.By); err != nil {
		return notice.Notice{}, err
	}
	verb, argument, _ := strings.Cut(action, ":")
	handle, known := o.buttons[verb]
	if !known {
		return notice.Notice{}, ErrStale
	}
	click.Argument = argument
	return handle(ctx, click)
}

// action makes the action of a button that belongs to a message.
func action(verb string, messageID int64) string {
	return verb + ":" + strconv.FormatInt(messageID, 10)
}

// onMessage makes the handler of such a button. It calls act if the person may use the message's agent.
func (o *Orchestrator) onMessage(act func(context.Context, Person, store.Agent, store.Message) error) ButtonHandler {
	return func(ctx context.Context, click Click) (notice.Notice, error) {
		id, _ := strconv.ParseInt(click.Argument, 10, 64) // 0 is no message's id
		message, agent, err := o.store.MessageWithAgent(ctx, id)
		if err == nil {
			err = o.CheckAgent(click.By, agent)
		}
		if err != nil {
			return notice.Notice{}, replace(err, store.ErrNotFound, ErrStale)
		}
		return notice.Notice{}, act(ctx, click.By, agent, message)
	}
}
