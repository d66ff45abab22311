package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/disclaw/disclaw/internal/discord/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// maxArrivals is how many messages may wait to be stored before the gateway waits too.
	maxArrivals   = 4096
	admitAttempts = 6
	maxAdmitPause = 4 * time.Second
)

// dispatch runs on the gateway's goroutine, so it only takes notes and hands work on.
func (s *service) dispatch(ctx context.Context, event api.Event) {
	var err error
	switch event.Name {
	case "READY":
		err = decode(event, func(ready struct{ Guilds []api.Guild }) { s.directory.setGuilds(ready.Guilds) })
	case "GUILD_CREATE", "GUILD_UPDATE":
		err = decode(event, s.directory.putGuild)
	case "GUILD_DELETE":
		err = decode(event, s.directory.removeGuild)
	case "CHANNEL_CREATE", "CHANNEL_UPDATE":
		err = decode(event, s.directory.putChannel)
	case "CHANNEL_DELETE":
		err = decode(event, s.directory.removeChannel)
	case "MESSAGE_CREATE":
		err = decode(event, func(m api.Message) { s.enqueue(ctx, m) })
	case "INTERACTION_CREATE":
		err = decode(event, func(i api.Interaction) { s.workers.Go(func() { s.interact(ctx, i) }) })
	}
	if err != nil {
		s.log.Error("cannot read an event from Discord", "event", event.Name, "error", err)
	}
}

func decode[T any](event api.Event, handle func(T)) error {
	var data T
	if err := json.Unmarshal(event.Data, &data); err != nil {
		return err
	}
	handle(data)
	return nil
}

func (s *service) enqueue(ctx context.Context, m api.Message) {
	home := s.directory.homeID()
	if m.Author.Bot || !m.IsOrdinary() || m.GuildID == "" || (home != "" && m.GuildID != home) {
		return
	}
	select {
	case s.arrivals <- m:
	case <-ctx.Done():
	}
}

// admitArrivals hands messages on one at a time, which keeps their order.
func (s *service) admitArrivals(ctx context.Context) {
	select {
	case <-s.ready:
	case <-ctx.Done():
		return
	}
	for {
		select {
		case m := <-s.arrivals:
			if err := s.admit(ctx, m); err != nil && !errors.Is(err, orchestrator.ErrNoAccess) {
				s.log.Error("a message was not taken", "message", m.ID, "channel", m.ChannelID, "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (s *service) admit(ctx context.Context, m api.Message) error {
	var agent store.Agent
	err := patiently(ctx, func() (err error) {
		agent, err = s.orch.AgentAt(ctx, m.ChannelID)
		return err
	})
	switch {
	case errors.Is(err, store.ErrNotFound) && m.ChannelID == *s.management.Load():
		return s.pointToCommands(ctx, m)
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err != nil:
		return err
	}
	message := orchestrator.Message{
		SourceID:  m.ID,
		Agent:     agent.Name,
		Place:     m.ChannelID,
		PlaceName: cmp.Or(s.directory.channelName(m.ChannelID), agent.Name),
		From:      s.person(m.Author, m.Member),
		Text:      m.Content,
		SentAt:    m.Timestamp,
	}
	err = patiently(ctx, func() error { return s.orch.Submit(ctx, message) })
	if err == nil || errors.Is(err, orchestrator.ErrNoAccess) {
		return err
	}
	// The message is not stored, so the outbox will never mark it.
	return errors.Join(err, s.Mark(ctx, m.ChannelID, m.ID, store.Unmarked, store.MarkFailed))
}

// patiently repeats a call to the orchestrator through a passing fault of its database.
func patiently(ctx context.Context, work func() error) error {
	backoff := api.Backoff{Max: maxAdmitPause}
	for attempt := 1; ; attempt++ {
		err := guarded(work)
		settled := err == nil || orchestrator.IsProblem(err) || errors.Is(err, store.ErrNotFound) || errors.Is(err, errPanicked)
		if settled || attempt == admitAttempts || backoff.Wait(ctx) != nil {
			return err
		}
	}
}
