package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const (
	approveVerb, reviseVerb, discardVerb = store.PlanVerb + "approve", store.PlanVerb + "revise", store.PlanVerb + "discard"

	approvalText = "I approve your plan. Plan mode is over: carry the plan out now."
	planningNote = "You are in plan mode: read and plan, and change nothing. Only the Approve button under your answer ends it. " +
		"If someone agrees in words, tell them to press it."
	discardedNote = "Your last plan was discarded, and plan mode is over. Do not carry that plan out."

	// NotWhilePlanning ends the reason for refusing an action in plan mode.
	NotWhilePlanning = "Nothing may change in plan mode. Make this a step of your plan."

	errPlanGone = Problem("That plan no longer waits: it was approved, discarded or revised.")
	errPlanBusy = Problem("The agent has another message to answer here first, which may change the plan. Wait for that answer.")
)

// IsPlanning reports whether the run is in plan mode, in which nothing may change. It is known once the run has a box.
func (r *Run) IsPlanning() bool { return r.chosen.Mode == store.Planning }

// enterMode gives the conversation the mode that the message asks for. That happens at its turn, so
// the messages ahead of it keep theirs, and a message that is refused changes nothing.
func (r *Run) enterMode(ctx context.Context) (err error) {
	mode := store.Planning
	switch r.Message.Mode {
	case store.Planning:
	case store.Approved:
		// Without a mode, this approval has ended plan mode already, and goes on after a crash or a delay.
		if r.chosen.Mode != "" && !strings.HasPrefix(r.Message.SourceID, action(approveVerb, r.chosen.PlanID)+":") {
			return notAllowed{errPlanGone}
		}
		mode = ""
	default:
		return nil
	}
	r.chosen, err = r.o.setMode(ctx, r.Message, mode)
	return err
}

// setMode changes the mode of a message's conversation. Outside plan mode no plan waits.
func (o *Orchestrator) setMode(ctx context.Context, message store.Message, mode store.Mode) (store.ConversationOptions, error) {
	defer o.outbox.wake(message.ChannelID)
	return o.store.ChangeOptions(ctx, message.AgentID, message.Conversation, func(options *store.ConversationOptions) {
		if options.Mode = mode; mode != store.Planning {
			options.PlanID = 0
		}
	})
}

// RememberPlanMode comes before the run's conversation leaves its session, so that the session resumes in the same mode.
func (r *Run) RememberPlanMode(ctx context.Context) error {
	endID, err := r.planningAfter(ctx, r.Message.Conversation)
	if err != nil || endID == 0 {
		return err
	}
	return r.o.store.SetFact(ctx, r.planningKey(endID), string(store.Planning))
}

// EndsInPlanMode reports whether the session that ends with a message is in plan mode, or was left in it.
func (r *Run) EndsInPlanMode(ctx context.Context, end store.Message) (bool, error) {
	endID, err := r.planningAfter(ctx, end.Conversation)
	left, factErr := r.o.store.Fact(ctx, r.planningKey(end.ID))
	return endID == end.ID || left != "", errors.Join(err, factErr)
}

func (r *Run) planningKey(endID int64) string { return r.Agent.Key(fmt.Sprint("plan/left:", endID)) }

// planningAfter returns the last message of a conversation's session, or 0 outside plan mode.
func (r *Run) planningAfter(ctx context.Context, conversation string) (int64, error) {
	chosen, err := r.o.store.Options(ctx, r.Agent.ID, conversation)
	if err != nil || chosen.Mode != store.Planning {
		return 0, err
	}
	session, err := r.o.store.Session(ctx, r.Agent.ID, conversation)
	return session.LastMessageID, err
}

// withdrawPlan takes the buttons from the plan that waits, before the agent can revise it. If the
// turn were cut off, they would approve another plan than the one above them.
func (r *Run) withdrawPlan(ctx context.Context) error {
	if r.chosen.PlanID == 0 {
		return nil
	}
	defer r.o.outbox.wake(r.Message.ChannelID)
	_, err := r.o.store.ChangeOptions(ctx, r.Agent.ID, r.Message.Conversation, func(options *store.ConversationOptions) { options.PlanID = 0 })
	return err
}

func (r *Run) addModeNote(prompt *Prompt) {
	switch r.chosen.Mode {
	case store.Planning:
		prompt.Notes = append(prompt.Notes, planningNote)
	case store.Discarded:
		prompt.Notes = append(prompt.Notes, discardedNote)
	default:
	}
}

// withMode adds to the ending of an answered message. In plan mode every answer takes over the buttons,
// since it may have changed the plan.
func (r *Run) withMode(ending store.Ending) store.Ending {
	id := r.Message.ID
	switch {
	case r.IsPlanning():
		ending.ChangeOptions = func(options *store.ConversationOptions) { options.PlanID = id }
		ending.Reply.Parts = append(ending.Reply.Parts, store.Content{
			Notice: notice.Markdown("📋 Plan mode: nothing changes until you approve. A message here asks about the plan, or revises it."),
			Buttons: []store.Button{
				{Label: "Approve", Action: action(approveVerb, id), Style: store.Primary},
				{Label: "Revise", Action: action(reviseVerb, id), AsksFor: "What should change?"},
				{Label: "Discard", Action: action(discardVerb, id)},
			},
		})
	case r.chosen.Mode == store.Discarded && r.Message.Kind == store.Say: // a command gets no notes
		ending.ChangeOptions = func(options *store.ConversationOptions) { options.Mode = "" }
	}
	return ending
}

// onPlan makes the handler of a button under a plan. It calls act if that plan waits, and nothing is about to change it.
func (o *Orchestrator) onPlan(act func(context.Context, Click, store.Agent, store.Message) error) ButtonHandler {
	return func(ctx context.Context, click Click) (notice.Notice, error) {
		return o.onMessage(func(ctx context.Context, _ Person, agent store.Agent, plan store.Message) error {
			unfinished, listErr := o.store.Unfinished(ctx, agent.ID)
			chosen, err := o.store.Options(ctx, agent.ID, plan.Conversation)
			switch err = errors.Join(listErr, err); {
			case err != nil:
				return err
			case chosen.PlanID != plan.ID:
				return errPlanGone
			case slices.ContainsFunc(unfinished, func(m store.Message) bool { return m.Conversation == plan.Conversation }):
				return errPlanBusy
			}
			return act(ctx, click, agent, plan)
		})(ctx, click)
	}
}

func (o *Orchestrator) approveClicked(ctx context.Context, click Click, agent store.Agent, plan store.Message) error {
	heading := notice.New("✅ %s approved the plan.", notice.Text(click.By.Name))
	return o.answerPlan(ctx, approveVerb, plan, Message{Agent: agent.Name, From: click.By, Mode: store.Approved, Text: approvalText, Heading: heading})
}

func (o *Orchestrator) reviseClicked(ctx context.Context, click Click, agent store.Agent, plan store.Message) error {
	const maxEcho = 1000
	text := strings.TrimSpace(strings.Join(click.Input, "\n"))
	if text == "" {
		return Problem("Say what should change in the plan.")
	}
	heading := notice.New("✏️ %s asked for a change: %s", notice.Text(click.By.Name), notice.Text(notice.Shorten(text, maxEcho)))
	return o.answerPlan(ctx, reviseVerb, plan, Message{Agent: agent.Name, From: click.By, Mode: store.Planning, Text: text, Heading: heading})
}

// answerPlan sends a message to a plan's conversation. Clicks at one moment get one source id, and so
// run once. A later one gets the next, since a budget may have refused the first.
func (o *Orchestrator) answerPlan(ctx context.Context, verb string, plan store.Message, message Message) error {
	message.Origin, message.ChannelID, message.ChannelName, message.Conversation = store.FromCommand, plan.ChannelID, plan.ChannelName, plan.Conversation
	for try := 1; ; try++ {
		message.SourceID = fmt.Sprintf("%s:%d", action(verb, plan.ID), try)
		switch earlier, err := o.store.MessageFrom(ctx, message.SourceID); {
		case errors.Is(err, store.ErrNotFound):
			return o.Submit(ctx, message)
		case err != nil:
			return err
		case !earlier.State.Finished() || earlier.State == store.Answered:
			return errPlanBusy
		}
	}
}

func (o *Orchestrator) discardClicked(ctx context.Context, click Click, _ store.Agent, plan store.Message) error {
	if _, err := o.setMode(ctx, plan, store.Discarded); err != nil {
		return err
	}
	discarded := notice.New("%s discarded the plan. Messages here run as usual again.", notice.Text(click.By.Name))
	return o.Announce(ctx, action(discardVerb, plan.ID), plan.ChannelID, store.Content{Notice: discarded})
}
