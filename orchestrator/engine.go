package orchestrator

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/sandbox/ghapi"
	"github.com/disclaw/disclaw/sandbox/gitpush"
	"github.com/disclaw/disclaw/store"
)

// An Engine makes the boxes that agents work in.
type Engine interface {
	// Prepare starts a box and everything in it that needs no message. The box can reach
	// nothing until it is run. ctx bounds the preparing, not the life of the box.
	// An error that wraps a Problem is shown to the person; any other is only logged.
	Prepare(ctx context.Context, plan Plan) (Box, error)
	// Check returns nil if a run is worth trying again after ErrEngineUnavailable or Unauthorized.
	Check(ctx context.Context) error
	// Clone fetches one of Plan.Repositories into the workspace, from inside a box. It overwrites nothing, and may be repeated.
	Clone(ctx context.Context, plan Plan, address string) (Cloned, error)
	// RunJob returns the job's standard output. If the command fails, the error wraps a JobError.
	RunJob(ctx context.Context, plan Plan, job Job) ([]byte, error)
	// Serve runs a shell command in a box that has no model and no route, and returns once the port listens.
	// ctx bounds the start only. If the port never listens, the error wraps a ServerError.
	Serve(ctx context.Context, plan Plan, command string, port int, host ServerHost) (Server, error)
}

// A SpareKeeper is an Engine that can start a box's container before the rest of its Plan is known.
type SpareKeeper interface {
	// KeepSpare starts a spare: a container in which nothing of the agent runs, so that it may wait while a
	// run lasts. Of the plan, only Agent, Profile and Packages count. The agent's next Prepare takes it if it
	// fits, and KeepSpare then returns nil. Otherwise it returns why not, once the container has exited,
	// which the end of ctx brings about.
	KeepSpare(ctx context.Context, plan Plan) error
}

// ErrEngineUnavailable is wrapped by an Engine's error when trying again later can succeed,
// as when Docker is not running. The message stays in the queue.
var ErrEngineUnavailable = errors.New("the engine is unavailable")

// ErrBadStart is wrapped by an error of Prepare when the cause may lie with this one box, as when
// it is killed while it starts. It counts as one of the message's attempts.
var ErrBadStart = errors.New("the box did not come up")

// A Plan holds everything that is fixed when a box starts.
type Plan struct {
	Agent   string
	Profile *profiles.Profile
	TurnOptions
	// Repositories are the addresses of the git repositories that the agent was given.
	Repositories []string
	// TokenRepositories are those of them that may get the operator's GitHub token.
	TokenRepositories []string
	// Packages are Debian's, which the agent has besides its profile's.
	Packages []string
	// Tools are served by Host.Call.
	Tools []ToolSpec
	// Urgent is set if a run waits for the box. Its Stale is then never asked.
	Urgent bool
	// Progress, if set, is told what the start waits for, such as room, in words fit for chat. Only Prepare also reports an image's build.
	Progress func(step string)
}

// TurnOptions are what may differ from one turn of an agent to the next.
type TurnOptions struct {
	// Model overrides the profile's model when it is not empty.
	Model string
	// Effort is one of Efforts, or empty for the engine's default.
	Effort string
	// Planning asks the agent for a plan in place of the work. The Host refuses what would change anything.
	Planning bool
	// Folder is where in the workspace the turn starts. Empty is its top.
	Folder string
	// Setup is what counts of the folder's own hooks, settings and servers.
	Setup Setup
	// Session is the id of the session to continue; empty starts a new one.
	Session string
	// Fork leaves Session as it is, and continues a copy of it under a new id. The copy ends at
	// ForkAt, which is an Outcome's Position, unless that is empty.
	Fork   bool
	ForkAt string
}

// A Box serves one message.
type Box interface {
	// Session is the id under which this box will record its work. It is known before Run.
	Session() string
	// Stale reports whether the box has died, or has loaded anything that would be different now.
	// It is quick, and is asked only before Run.
	Stale() bool
	// Run may be called once. An agent that failed is an Outcome, not an error. When ctx
	// ends, Run interrupts the agent and returns Interrupted within about a second.
	// Run returns as soon as the outcome is known, without waiting for the box to exit.
	Run(ctx context.Context, prompt Prompt, host Host) (Outcome, error)
	// Steer adds a prompt to the turn, before or during Run, and never blocks. If it returns true,
	// the agent gets the prompt before Run returns an answer; if false, it is too late.
	Steer(prompt Prompt) bool
	// Close may be repeated. It returns once nothing in the box is running or calling the Host.
	Close() error
}

// A Prompt is one message as the agent should see it. All of it is untrusted text.
type Prompt struct {
	From string
	// Origin and Via say what sent the message for From, if they did not themselves.
	Origin  store.Origin
	Via     string
	Channel string
	SentAt  time.Time
	Text    string
	// IsCommand makes Text, such as "/compact", a command to the engine and not a message.
	IsCommand bool
	Parts     []store.Part
	Images    []Image
	// Notes are DisClaw's own words to the agent.
	Notes []string
	// History stands in for a lost session, oldest first.
	History []Utterance
}

// An Image is shown to the model as a picture.
type Image struct {
	MediaType string
	Data      []byte
}

// An Utterance is an earlier message or answer.
type Utterance struct {
	// Role is "user" or "assistant".
	Role string
	Text string
}

// A Host is the only way back from a run. Its methods may be called concurrently.
type Host interface {
	// Emit reports progress and never blocks.
	Emit(event Event)
	// Decide judges an action before it happens. It may wait for a person, until ctx ends.
	Decide(ctx context.Context, action Action) Verdict
	// Record tells of an action that the box's gateway judged by itself.
	Record(action Action, verdict Verdict)
	// Ask puts the agent's own question to the people in its channel.
	Ask(ctx context.Context, question Question) (Answer, error)
	// Call runs one of Plan.Tools. It judges the call too, so Decide is not asked first.
	// An error is for the model, through Explain.
	Call(ctx context.Context, name string, input json.RawMessage) (string, error)
	// Read tells of a page or a search's results, before the agent gets them.
	Read(ctx context.Context, reading Reading)
	// Reserve asks whether a model request may go out, or with no usage whether one may go on.
	// It may wait, until ctx ends. If it says no, the run is ending. release is called once the
	// request is metered.
	Reserve(ctx context.Context, most store.Usage) (release func(), ok bool)
	// Meter adds to what the run's model requests have used. A correction may be negative.
	Meter(usage store.Usage)
}

// An Event is something that happened in a run. Every event is a sign of life.
type Event struct {
	Kind EventKind
	// ID pairs a ToolEnded with its ToolStarted.
	ID string
	// Text is, for Wrote, all that the agent has said so far, so that a retried model request
	// can take words back. For ToolStarted it is a short line such as "Bash: npm test", and for
	// Planned the step in progress.
	Text string
	// Done of Total steps on the agent's to-do list are complete, for Planned.
	Done, Total int
	// Input is a tool's, as the model wrote it. Parent is the ID of the call that started its sub-agent, if any.
	Input  json.RawMessage
	Parent string
	// Result is what a tool gave the model, and Failed is set if that is an error. ResultLost is set if the engine did not get it.
	Result             string
	Failed, ResultLost bool
}

// EventKind tells events apart.
type EventKind int

// The kinds of Event.
const (
	Alive EventKind = iota
	Wrote
	ToolStarted
	ToolEnded
	Planned
	// ToolRejected is the start and the end of a call that the engine found wrong and never ran.
	ToolRejected
)

// An Action is something an agent is about to do.
type Action struct {
	Kind ActionKind
	// Name is the tool's name, the host and port, or the repository.
	Name string
	// Summary is one line for people and for the audit log, such as "Bash: npm test".
	Summary string
	// Input is a tool's input, as the model wrote it, and Dir the folder it works in.
	Input json.RawMessage
	Dir   string
	// Address is the page that a tool would fetch. AfterProgram is set with it if the agent has run a
	// program in this box, which could share the fetch's connection.
	Address      string
	AfterProgram bool
	// Updates are what a push would change, and Options what it tells the host with `git push -o`.
	Updates []gitpush.Update
	Options []string
	// Review looks closer at one of Updates, while the Push is being decided.
	Review gitpush.Reviewer
	// LFS is set, and Updates is not, for the LFS files that git uploads ahead of a push.
	LFS gitpush.Upload
	// GitHub is what a GitHubWrite would change.
	GitHub ghapi.Write
}

// ActionKind tells actions apart.
type ActionKind string

// The kinds of Action.
const (
	// UseTool is a call of a tool inside the box, and UseHostTool of one of Plan.Tools.
	UseTool     ActionKind = "tool"
	UseHostTool ActionKind = "host_tool"
	// ReachHost is a connection to a host that the profile does not list.
	ReachHost ActionKind = "host"
	// Push is a git push through a route.
	Push ActionKind = "push"
	// GitHubWrite is a change through GitHub's API. Its Name is the repository's address, as a Push's is.
	GitHubWrite ActionKind = "github"
	// Request is any other request to the gateway. It is only ever recorded.
	Request ActionKind = "request"
)

// A Reading is text that reached an agent during a run, and that the agent did not write.
type Reading struct {
	Kind ReadingKind
	// Request is what the agent asked for: a Page's address, or the query of SearchResults.
	Request string
	// Text is a Page in Markdown, the links of SearchResults one to a line, or a TypedAnswer.
	Text string
}

// ReadingKind tells readings apart.
type ReadingKind int

// The kinds of Reading.
const (
	Page ReadingKind = iota
	SearchResults
	// TypedAnswer is a person's reply, in their own words, to the agent's question.
	TypedAnswer
)

// An Outcome is how a run ended.
type Outcome struct {
	Kind OutcomeKind
	// Text is the final answer. For other kinds it is the cause in a few words fit for chat,
	// or empty when the kind says it all.
	Text string
	// Session is the id to continue from; empty when the session must not be stored.
	Session string
	// Position names the end of the turn in the session. It is empty if the turn left nothing to name.
	Position string
	// Notes tell people, a short sentence each, of limits that the box ran into and survived.
	Notes []string
	// CutOff are the commands that were still running when the turn ended, a line each.
	CutOff []string
	// ContextUsed of ContextSize tokens are now taken in the session. Either may be 0 for unknown.
	ContextUsed, ContextSize int64
	// RetryAt is when a usage limit lifts, if that is known.
	RetryAt time.Time
	// ModelOnly is set if the limit leaves other models free.
	ModelOnly bool
}

// OutcomeKind tells outcomes apart.
type OutcomeKind string

// The kinds of Outcome.
const (
	Answered    OutcomeKind = "answered"
	Interrupted OutcomeKind = "interrupted"
	// SessionLost means that Plan.Session, or ForkAt in it, no longer exists and nothing was run.
	SessionLost OutcomeKind = "session_lost"
	// SessionRefused means that the model refuses the session itself, and will on every resume.
	SessionRefused OutcomeKind = "session_spoiled"
	// Unauthorized means that the model's service rejected the credential.
	Unauthorized OutcomeKind = "unauthorized"
	// Limited means that a rate or usage limit of the model's service was reached.
	Limited OutcomeKind = "limited"
	// Overloaded means that the model's service is busy, failing or out of reach.
	Overloaded OutcomeKind = "overloaded"
	// Declined means that the model's safeguards stopped it, over this message or anything earlier in the session.
	Declined OutcomeKind = "declined"
	// Rejected means that the model's service refused the request for another reason.
	Rejected    OutcomeKind = "rejected"
	OutOfMemory OutcomeKind = "out_of_memory"
	// Crashed means that the box ended, or broke the protocol, before it gave a result.
	Crashed OutcomeKind = "crashed"
)
