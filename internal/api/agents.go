package api

import "time"

// An AgentState says in one word what an agent is at.
type AgentState string

// The states of an agent.
const (
	Idle    AgentState = "idle"
	Working AgentState = "working"
	// Asking is a run that waits for a person's answer.
	Asking AgentState = "asking"
	// Waiting is an agent with messages of which none may run yet.
	Waiting AgentState = "waiting"
)

// An Agent is an agent and how it stands.
type Agent struct {
	Name    string `json:"name"`
	Role    string `json:"role"`
	Profile string `json:"profile"`
	// Model is the agent's own or else its profile's, and empty where the CLI chooses.
	Model      string `json:"model"`
	Repository string `json:"repository,omitempty"`
	// Project is the subfolder of the workspace into which a folder was copied.
	Project string `json:"project,omitempty"`
	// ChannelID is empty for an agent without a channel. ChannelPending says that one is yet to be made.
	ChannelID      string `json:"channel_id"`
	ChannelPending bool   `json:"channel_pending"`
	Private        bool   `json:"private"`

	State AgentState `json:"state"`
	// Running is the id of the message at work, Doing says what the agent is at, and Since when the run began.
	Running int64     `json:"running,omitempty"`
	Doing   string    `json:"doing,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Queued counts the messages that wait, and WaitingFor says why the first of them does.
	Queued     int    `json:"queued"`
	WaitingFor string `json:"waiting_for,omitempty"`

	CreatedAt time.Time `json:"created_at"`
	LastUsed  time.Time `json:"last_used,omitzero"`
	Today     Spend     `json:"today"`
}

// Agents is the list of all agents, the one used last first.
type Agents struct {
	Agents []Agent `json:"agents"`
}

// Spend is what runs used. Tokens counts every kind, and USD is the CLI's estimate.
type Spend struct {
	Runs   int     `json:"runs"`
	Tokens int64   `json:"tokens"`
	USD    float64 `json:"usd"`
}
