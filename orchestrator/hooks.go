package orchestrator

import (
	"context"
	"maps"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A Plugin is a feature's part in the orchestrator's work. Any field may be empty.
type Plugin struct {
	Hooks Hooks
	// Tools are served to agents over their pipe.
	Tools []Tool
	// Buttons act on clicks, by the verb that starts their action.
	Buttons map[string]ButtonHandler
	// Performers take the messages of their kinds, for which no agent runs.
	Performers map[store.MessageKind]Performer
}

// Plug adds a feature. It must be called before the Orchestrator is put to any other use.
func (o *Orchestrator) Plug(plugin Plugin) {
	o.hooks = append(o.hooks, plugin.Hooks)
	o.tools = append(o.tools, plugin.Tools...)
	maps.Copy(o.buttons, plugin.Buttons)
	maps.Copy(o.performers, plugin.Performers)
}

// Hooks let a feature take part in a message's life. Any of them may be nil. They are called in the
// order of plugging, and the first "before" hook that does not allow decides.
type Hooks struct {
	// BeforeMessage may change a message, or refuse it with a Problem. A notice without words gives only its reaction.
	BeforeMessage func(ctx context.Context, agent store.Agent, message *Message) error
	// BeforeTask may refuse a message as BeforeMessage does, before a thread and a task are made for it.
	BeforeTask func(ctx context.Context, agent store.Agent, message *Message) error
	// PrepareTask comes before BeforeRun in a task's tree. It makes the task's folder, and returns the task as it then is.
	PrepareTask func(ctx context.Context, run *Run) (store.Task, error)
	// BeforeRun may refuse the message whose turn has come with a Problem, or keep it queued with a Delay.
	BeforeRun func(ctx context.Context, run *Run) error
	// AdjustPlan may change the plan of a turn's box, also of one that starts ahead. It must not write to what the plan points to.
	AdjustPlan func(ctx context.Context, agent store.Agent, plan *Plan) error
	// BeforeStart comes before a box starts for a message that waits. failed is called if it then does not, or gets no prompt.
	BeforeStart func(ctx context.Context, run *Run) (failed func(), err error)
	// WatchStart comes before a run takes or starts its box. If another run or a server of the agent is at work, unchanged
	// is asked once the box is ready. If it says no, the box is replaced.
	WatchStart func(ctx context.Context, run *Run) (unchanged func() bool)
	// BeforeBox comes before a box starts for a message or ahead of one. An error keeps it from starting.
	BeforeBox func(ctx context.Context, agent store.Agent) error
	// BeforePrompt may add to what the agent is told.
	BeforePrompt func(ctx context.Context, run *Run, prompt *Prompt)
	// BeforeAction may refuse an action. To wait, it blocks.
	BeforeAction func(ctx context.Context, run *Run, action Action) Verdict
	// AfterAction gets every verdict on an action, before the agent does.
	AfterAction func(ctx context.Context, run *Run, action Action, verdict Verdict)
	// IsGranted reports whether a stored approval covers an action of a Server, for which nobody can be asked.
	IsGranted func(ctx context.Context, agent store.Agent, action Action) bool
	// AfterServerAction is AfterAction for a Server's traffic. An error is logged.
	AfterServerAction func(ctx context.Context, agent store.Agent, action Action, verdict Verdict) error
	// AfterRead gets what an agent has been given to read, before it can act on that.
	AfterRead func(ctx context.Context, run *Run, reading Reading)
	// BeforeRequest is asked as Host.Reserve is. To wait, it blocks. A Problem ends the run at a limit.
	BeforeRequest func(ctx context.Context, run *Run, most store.Usage) (release func(), err error)
	// AfterUsage gets what model requests have used, once that is stored. It must be quick.
	AfterUsage func(ctx context.Context, run *Run, usage store.Usage)
	// BeforeReceipt may add to the receipt of a run that called a tool. Its container has exited.
	BeforeReceipt func(ctx context.Context, run *Run, receipt *Receipt)
	// Buttons go under the receipt of every run that began, after those of BeforeReceipt.
	Buttons func(run *Run) []store.Button
	// AccessChanged is called once other permits are in force, and before they can change again. It must not wait for the chat.
	AccessChanged func()
	// ChannelGone is told of a channel or thread that was deleted.
	ChannelGone func(ctx context.Context, channelID string) error
	// AfterRun follows every run that began, once its box has exited and before the next in its tree.
	AfterRun func(ctx context.Context, run *Run, outcome Outcome)
	// AfterReply follows a finished message, once its posts and its reaction are out.
	AfterReply func(ctx context.Context, message store.Message)
	// Stop is called when a person stops an agent, before the message that it works on ends. If there is
	// none, that is zero. It reports whether it stopped anything itself.
	Stop func(ctx context.Context, by Person, agent store.Agent, message store.Message) (stopped bool)
	// BeforeServe comes before a server's box starts, and may refuse that with a Problem. ended is called once the box has exited.
	BeforeServe func(ctx context.Context, serving *Serving) (ended func(), err error)
	// BeforeWrite answers CheckRoom.
	BeforeWrite func(ctx context.Context, agent store.Agent, profile *profiles.Profile, adding int64) error
	// Locked is called when WithTreeLock has one of an agent's trees, and done when that work is over.
	Locked func(agent store.Agent, tree store.Tree) (done func())
}

// A Delay is the error with which BeforeRun keeps a message in the queue.
type Delay struct {
	Until  time.Time
	Reason notice.Notice
}

func (d Delay) Error() string { return d.Reason.Error() }

// A Verdict is the answer to an action. The zero Verdict allows.
type Verdict struct {
	Refused bool
	// Reason is for the model and the audit log.
	Reason string
	// Advice is for the model to read with the result of an allowed tool call.
	Advice string
}

// Refuse returns a Verdict that refuses with a reason.
func Refuse(reason string) Verdict { return Verdict{Refused: true, Reason: reason} }

// A Receipt is what features add to the line that sums up a run.
type Receipt struct {
	Notes   []string
	Buttons []store.Button
}
