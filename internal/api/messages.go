package api

import "time"

// A MessageState is how far a message has come.
type MessageState string

// The states of a message. An Offered one runs only if someone in Discord asks for that.
const (
	Queued    MessageState = "queued"
	Running   MessageState = "running"
	Offered   MessageState = "offered"
	Answered  MessageState = "answered"
	Failed    MessageState = "failed"
	Refused   MessageState = "refused"
	Cancelled MessageState = "cancelled"
)

// Finished reports whether the state is final.
func (s MessageState) Finished() bool { return s != Queued && s != Running && s != Offered }

// A Message is something that an agent was asked, and what came of it.
type Message struct {
	ID    int64  `json:"id"`
	Agent string `json:"agent"`
	// From is the author's name, and Via the agent, schedule or watch that sent it for them.
	From string `json:"from"`
	// Origin is chat, command, api, agent, schedule or watch.
	Origin string    `json:"origin"`
	Via    string    `json:"via,omitempty"`
	Text   string    `json:"text"`
	SentAt time.Time `json:"sent_at"`

	State MessageState `json:"state"`
	// WaitingFor says why an unfinished message makes no headway.
	WaitingFor string `json:"waiting_for,omitempty"`
	// Answer is the agent's Markdown. Cause says why a finished message has none.
	Answer string `json:"answer,omitempty"`
	Cause  string `json:"cause,omitempty"`
	Usage  Spend  `json:"usage"`
}
