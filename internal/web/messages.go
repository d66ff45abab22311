package web

import (
	"cmp"

	"github.com/disclaw/disclaw/internal/api"
	"github.com/disclaw/disclaw/store"
)

// messageOf describes a stored message of an agent, with what its runs used.
func messageOf(stored store.Message, agent string, runs []store.Run) api.Message {
	message := api.Message{
		ID: stored.ID, Agent: agent, From: stored.Author.Name, Origin: cmp.Or(string(stored.Origin), "chat"), Via: stored.Via,
		Text: stored.Text, SentAt: stored.SentAt, State: api.MessageState(stored.State), Usage: api.Spend{Runs: len(runs)},
	}
	if stored.State == store.Answered {
		message.Answer = stored.Answer
	} else if stored.State.Finished() {
		message.Cause = stored.Answer
	}
	for _, run := range runs {
		message.Usage.Tokens += run.Tokens()
		message.Usage.USD += run.CostUSD
	}
	return message
}
