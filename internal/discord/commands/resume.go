package commands

import (
	"context"
	"time"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

var resumeWhich = option[string]{
	name: "session", description: "Which one, by its last message", required: true,
	suggest: withAgent(call.channelAgent, suggestSessions), labelled: true,
}

var resumeSession = command{
	name: "resume", description: "Go on with an earlier session",
	options: []parameter{resumeWhich},
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		if err := c.Sessions.Resume(ctx, agent, c.message(ctx, agent, store.Resume, "/resume"), number(resumeWhich.of(c))); err != nil {
			return store.Content{}, err
		}
		return say("Messages from here on go to that session.")
	}),
}

func suggestSessions(ctx context.Context, c call, agent store.Agent) ([]client.Choice, error) {
	ends, err := c.Sessions.Earlier(ctx, c.from, agent, c.channel.ID)
	return c.messageChoices(ends, func(end store.Message) string {
		if end.Conversation == c.channel.ID {
			return ago(end.SentAt)
		}
		return ago(end.SentAt) + " in #" + notice.Shorten(end.ChannelName, 20)
	}), err
}

// ago is for a suggestion, in which Discord does not show a time in the reader's zone.
func ago(then time.Time) string {
	switch age := max(time.Since(then), 0); {
	case age < time.Hour:
		return notice.Counted(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return notice.Counted(int(age.Hours()), "hour") + " ago"
	default:
		return notice.Counted(int(age.Hours()/24), "day") + " ago"
	}
}
