package orchestrator

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const (
	stopVerb = "stop"

	errNotRunning = Problem("Nothing is running here.")
)

// Stop ends every turn of an agent that is under way, in all its trees. The sessions are kept, and so is the queue.
func (o *Orchestrator) Stop(ctx context.Context, by Person, agent store.Agent) error {
	if err := o.CheckAgent(by, agent); err != nil {
		return err
	}
	unfinished, err := o.store.Unfinished(ctx, agent.ID)
	if err != nil {
		return err
	}
	turns := slices.DeleteFunc(unfinished, func(m store.Message) bool { return !isUnderWay(m) })
	if len(turns) == 0 {
		return o.stop(ctx, by, agent, store.Message{})
	}
	for _, message := range turns {
		err = errors.Join(err, o.stop(ctx, by, agent, message))
	}
	return err
}

// StopIn ends the turn that is under way in one channel or thread, or else the first message that waits there,
// and returns that message as it was. It is zero if only a feature had work to stop.
func (o *Orchestrator) StopIn(ctx context.Context, by Person, agent store.Agent, channelID string) (store.Message, error) {
	if err := o.CheckAgent(by, agent); err != nil {
		return store.Message{}, err
	}
	unfinished, err := o.store.Unfinished(ctx, agent.ID)
	if err != nil {
		return store.Message{}, err
	}
	message := nextIn(unfinished, channelID)
	message.ChannelID = channelID
	if err = o.stop(ctx, by, agent, message); errors.Is(err, errNotRunning) {
		err = workElsewhere(agent, unfinished)
	}
	return message, err
}

// isUnderWay is true of an unfinished message that runs, or has run and waits to go on.
func isUnderWay(message store.Message) bool { return message.State == store.Running || message.Began }

// nextIn returns the unfinished message of a channel that runs, else the one that waits to go on, else the oldest, else zero.
func nextIn(unfinished []store.Message, channelID string) (next store.Message) {
	for _, m := range unfinished {
		if m.ChannelID == channelID && (next.ID == 0 || m.State == store.Running || m.Began && !isUnderWay(next)) {
			next = m
		}
	}
	return next
}

// workElsewhere tells someone whose conversation has nothing to stop where the agent's turns are.
func workElsewhere(agent store.Agent, unfinished []store.Message) error {
	const maxNamed = 5
	var places []notice.Notice
	for _, message := range unfinished {
		switch {
		case !isUnderWay(message):
		case message.ChannelID == store.NoChannel:
			places = append(places, notice.Markdown("a conversation without a channel"))
		default:
			places = append(places, notice.Channel(message.ChannelID))
		}
	}
	if len(places) == 0 {
		return errNotRunning
	}
	if more := len(places) - maxNamed; more > 0 {
		places = append(places[:maxNamed], notice.New("and %d more", more))
	}
	return notice.New("%s **%s** is at work in %s. Use %s there, or name the agent in it to stop all its turns.",
		errNotRunning.Notice(), agent.Name, notice.Join(", ", places...), notice.Command(stopVerb))
}

func (o *Orchestrator) stop(ctx context.Context, by Person, agent store.Agent, message store.Message) error {
	var stoppedMore bool
	for _, h := range o.hooks {
		stoppedMore = h.Stop != nil && h.Stop(ctx, by, agent, message) || stoppedMore
	}
	switch {
	case message.ID != 0:
		return o.Cancel(ctx, message.SourceID, StoppedBy(by))
	case stoppedMore:
		return nil
	}
	return errNotRunning
}

// StoppedBy is the reason shown for work that a person has stopped.
func StoppedBy(person Person) notice.Notice {
	return notice.New("Stopped by %s.", notice.Text(person.Name))
}

// StopMessage is StopIn for someone who looks at one run. It returns ErrStale if that is over, and
// so never stops the next.
func (o *Orchestrator) StopMessage(ctx context.Context, by Person, messageID int64) error {
	_, err := o.onMessage(o.stopClicked)(ctx, Click{By: by, Argument: strconv.FormatInt(messageID, 10)})
	return err
}

// stopButton works only in this process. A restore leaves old drafts as they are, and their message may run again.
func (o *Orchestrator) stopButton(message store.Message) store.Button {
	return store.Button{Label: "Stop", Action: action(stopVerb, message.ID) + o.processSuffix(), Style: store.Danger}
}

func (o *Orchestrator) processSuffix() string {
	return ":" + strconv.FormatInt(o.startedAt.UnixMicro(), 10)
}

// stopPressed is the ButtonHandler of stopButton.
func (o *Orchestrator) stopPressed(ctx context.Context, click Click) (notice.Notice, error) {
	messageID, isCurrent := strings.CutSuffix(click.Argument, o.processSuffix())
	if !isCurrent {
		return notice.Notice{}, ErrStale
	}
	return o.onMessage(o.stopClicked)(ctx, Click{By: click.By, Argument: messageID})
}

func (o *Orchestrator) stopClicked(ctx context.Context, by Person, agent store.Agent, message store.Message) error {
	if message.State != store.Running && (message.State != store.Queued || !message.Began) {
		return ErrStale
	}
	return o.stop(ctx, by, agent, message)
}
