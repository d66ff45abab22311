package discord

import (
	"context"
	"time"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/internal/markdown"
	"github.com/disclaw/disclaw/orchestrator"
)

const (
	// deferAfter leaves two of Discord's three seconds for the network. A quicker command
	// answers in one step, and so can keep its error private.
	deferAfter = time.Second
	// commandTimeout ends a command while the fifteen minutes for its answer still run.
	commandTimeout = 14 * time.Minute
	answerAttempts = 4
	// answerGrace lets an answer go out although the bot is stopping.
	answerGrace = 5 * time.Second
)

func (s *service) interact(ctx context.Context, i api.Interaction) {
	select {
	case <-s.joined:
	case <-ctx.Done():
		return
	}
	if i.GuildID != s.directory.homeID() {
		return
	}
	c := call{orch: s.orch, from: s.person(i.Member.User, i.Member), arguments: i.Data.Options}
	err := guarded(func() error {
		switch i.Type {
		case api.InteractionCommand:
			return s.runCommand(ctx, i, c)
		case api.InteractionAutocomplete:
			return s.client.Suggest(ctx, i, s.suggestions(ctx, findCommand(i.Data.Name), c))
		default:
			return nil
		}
	})
	if err != nil {
		s.log.Error("cannot answer a command", "command", i.Data.Name, "error", err)
	}
}

func (s *service) runCommand(ctx context.Context, i api.Interaction, c call) error {
	var text string
	var failed bool
	finished := make(chan struct{})
	s.workers.Go(func() {
		defer close(finished)
		text, failed = s.execute(ctx, findCommand(i.Data.Name), c)
	})

	answering, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(answerGrace, stop) })()

	select {
	case <-finished:
		return acknowledge(answering, func() error { return s.client.Reply(answering, i, text, failed) })
	case <-time.After(deferAfter):
	}
	if err := acknowledge(answering, func() error { return s.client.Defer(answering, i) }); err != nil {
		return err
	}
	<-finished
	return insist(answering, func() error { return s.client.EditReply(answering, i, text) })
}

// execute returns what to tell the person, and whether that is an error.
func (s *service) execute(ctx context.Context, cmd command, c call) (text string, failed bool) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	err := guarded(func() (err error) {
		if err = s.orch.CheckMember(c.from); err == nil {
			text, err = cmd.run(ctx, c)
		}
		return err
	})
	if err != nil {
		text = orchestrator.Explain(err)
		if orchestrator.IsProblem(err) {
			s.log.Info("command refused", "command", cmd.name, "user", c.from.ID, "reason", err)
		} else {
			s.log.Error("command failed", "command", cmd.name, "user", c.from.ID, "error", err)
		}
	}
	return shorten(text, api.MessageLimit), err != nil
}

func (s *service) suggestions(ctx context.Context, cmd command, c call) []api.Choice {
	if s.orch.CheckMember(c.from) != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, deferAfter)
	defer cancel()
	for _, argument := range c.arguments {
		for _, o := range cmd.options {
			if argument.Focused && o.declaration().Name == argument.Name {
				return o.suggestions(ctx, c, option[string]{name: argument.Name}.of(c))
			}
		}
	}
	return nil
}

// acknowledge sends the first answer. To hear that there was one means that ours arrived.
func acknowledge(ctx context.Context, send func() error) error {
	return unless(insist(ctx, send), api.CodeAcknowledged)
}

// insist repeats a request that somebody is waiting for, a few times and soon.
func insist(ctx context.Context, request func() error) error {
	backoff := api.Backoff{Max: time.Second}
	for attempt := 1; ; attempt++ {
		err := request()
		if _, refused := api.Refusal(err); err == nil || refused || attempt == answerAttempts || backoff.Wait(ctx) != nil {
			return err
		}
	}
}

// shorten ends text with an ellipsis if it is longer than limit.
func shorten(text string, limit int) string {
	if markdown.Length(text) <= limit {
		return text
	}
	return markdown.Clip(text, limit-1) + "…"
}
