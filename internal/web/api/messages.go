package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/disclaw/disclaw/store"
)

// A Message is something that an agent was asked, and what came of it.
type Message struct {
	ID    int64  `json:"id"`
	Agent string `json:"agent"`
	// Task names the task that the message belongs to, if any.
	Task string `json:"task,omitempty"`
	// From is the author's name, and Via the agent, schedule or watch that sent it for them.
	From string `json:"from"`
	// Origin is chat, command, api, agent, schedule, watch or pull_request.
	Origin string    `json:"origin"`
	Via    string    `json:"via,omitempty"`
	Text   string    `json:"text"`
	SentAt time.Time `json:"sent_at"`

	State store.MessageState `json:"state"`
	// WaitingFor says why an unfinished message makes no progress.
	WaitingFor string `json:"waiting_for,omitempty"`
	// Said is all of the agent's Markdown so far, whatever the state, and Answer the part that concludes it.
	// Cause says why a finished message has no answer.
	Said   string `json:"said,omitempty"`
	Answer string `json:"answer,omitempty"`
	Cause  string `json:"cause,omitempty"`
	Usage  Spend  `json:"usage"`
}

// MaxTextLength limits the characters of a NewMessage to about a quarter of a model's context.
const MaxTextLength = 200_000

// A NewMessage is something to ask an agent.
type NewMessage struct {
	Text string `json:"text"`
	// NewSession starts the session anew with this message.
	NewSession bool `json:"new_session,omitempty"`
	// Key makes a repeat of the request return the first one's message.
	Key string `json:"key,omitempty"`
}

// Ask queues a message.
func (c *Client) Ask(ctx context.Context, agent string, request NewMessage) (Message, error) {
	return call[Message](ctx, c, http.MethodPost, agentPath(agent)+"/messages", request)
}

// Message returns a message once it is finished, or after some seconds as it is then.
func (c *Client) Message(ctx context.Context, id int64, waitSeconds int) (Message, error) {
	return call[Message](ctx, c, http.MethodGet, fmt.Sprintf("/api/v1/messages/%d?wait=%d", id, waitSeconds), nil)
}

// Cancel ends a message that waits or runs.
func (c *Client) Cancel(ctx context.Context, id int64) (Message, error) {
	return call[Message](ctx, c, http.MethodPost, fmt.Sprintf("/api/v1/messages/%d/cancel", id), nil)
}
