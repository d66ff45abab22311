package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var showStatus = command{
	name: "status", description: "Show the run, the queue and the context",
	private: true,
	options: []parameter{agentOption},
	run: func(ctx context.Context, c call) (store.Content, error) {
		agent, err := c.namedAgent(ctx)
		if err != nil {
			if stuck := c.Core.StuckFor(c.from, store.Agent{}, ""); errors.Is(err, errNoAgent) && len(stuck) > 0 {
				return store.Content{Notice: describeStuck(stuck)}, nil
			}
			return store.Content{}, err
		}
		channelID := agent.ChannelID
		if c.channel.RootID() == channelID {
			channelID = c.channel.ID
		}
		status, err := c.Core.Status(ctx, c.from, agent, channelID)
		if err != nil {
			return store.Content{}, err
		}
		stuck := slices.DeleteFunc(c.Core.StuckFor(c.from, agent, channelID), func(s orchestrator.Stuck) bool {
			return s.Why.Is(status.WaitingFor) // the queue's line says it
		})
		work := describeChannel(agent, status)
		if channelID != agent.ChannelID {
			work = describeThread(agent, status.TreeStatus, channelID)
		}
		previews, err := c.describePreviews(ctx, agent, status, channelID)
		return store.Content{Notice: describeStuck(stuck), Text: work + "\n" + previews + describeOptions(status) + describeContext(status.Session)}, err
	},
}

func describeStuck(stuck []orchestrator.Stuck) notice.Notice {
	const maxListed = 4
	var lines []notice.Notice
	for _, s := range stuck[:min(len(stuck), maxListed)] {
		lines = append(lines, s.Notice())
	}
	if more := len(stuck) - maxListed; more > 0 {
		lines = append(lines, notice.New("The dashboard lists %d more.", more))
	}
	return notice.Join("\n", lines...)
}

// describeChannel covers the agent's own tree, and lists its tasks.
func describeChannel(agent store.Agent, status orchestrator.Status) string {
	const maxListed = 10
	tasks := slices.Clone(status.Trees[1:])
	if len(tasks) == 0 {
		return describeQueue(agent, status.TreeStatus, "is not running")
	}
	lines := []string{describeQueue(agent, status.TreeStatus, "is not running outside its tasks"), fmt.Sprintf("**Open tasks: %d**", len(tasks))}
	// If the list is cut, it keeps those with work, and then the newest.
	slices.SortFunc(tasks, func(a, b orchestrator.TreeStatus) int {
		return cmp.Or(b.Since.Compare(a.Since), cmp.Compare(len(b.Queued), len(a.Queued)), cmp.Compare(b.Task.ID, a.Task.ID))
	})
	for _, task := range tasks[:min(len(tasks), maxListed)] {
		state := describeLoad(orchestrator.CountWork(task))
		if task.Turn.Asking {
			state = "waits for an answer"
		}
		lines = append(lines, fmt.Sprintf("- <#%s> · %s", task.Task.ThreadID, state))
	}
	if more := len(tasks) - maxListed; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// describeThread covers one thread's messages. It names a run elsewhere only if that shares the thread's tree.
func describeThread(agent store.Agent, tree orchestrator.TreeStatus, threadID string) string {
	idle := "is not running here"
	if tree.Running != nil && tree.Running.ChannelID != threadID {
		idle, tree.Running = idle+", but for "+whoAndWhere(*tree.Running), nil
	}
	isElsewhere := func(message store.Message) bool { return message.ChannelID != threadID }
	if ahead := slices.IndexFunc(tree.Queued, func(m store.Message) bool { return !isElsewhere(m) }); ahead > 0 {
		tree.WaitingFor = notice.New("Ahead of it: %s from elsewhere. %s", notice.Counted(ahead, "waiting message"), tree.WaitingFor)
	}
	tree.Queued = slices.DeleteFunc(slices.Clone(tree.Queued), isElsewhere)
	text := describeQueue(agent, tree, idle)
	switch task := tree.Task; {
	case task.State == store.TaskEnded:
		text += "\nThis task has ended."
	case task.Branch != "":
		text += fmt.Sprintf("\nTask: folder %s, branch %s.", notice.Code(task.Folder()), notice.Code(task.Branch))
	case task.ID != 0:
		text += fmt.Sprintf("\nTask: folder %s.", notice.Code(task.Folder()))
	}
	return text
}

// describeLoad words how many messages run and wait.
func describeLoad(running, queued int) string {
	var parts []string
	if running == 1 {
		parts = append(parts, "working")
	} else if running > 1 {
		parts = append(parts, fmt.Sprintf("working on %d messages", running))
	}
	if queued > 0 {
		parts = append(parts, fmt.Sprintf("%d queued", queued))
	}
	return cmp.Or(strings.Join(parts, ", "), "idle")
}

// describeQueue leaves out what people wrote, which may be in a thread that the reader cannot see.
func describeQueue(agent store.Agent, status orchestrator.TreeStatus, idle string) string {
	const maxListed = 5
	lines := []string{fmt.Sprintf("**%s** %s.", agent.Name, idle)}
	if running := status.Running; running != nil {
		lines[0] = fmt.Sprintf("**%s** started <t:%d:R> for %s: %s", agent.Name, status.Since.Unix(), whoAndWhere(*running), notice.Code(status.Turn.Doing()))
	}
	if len(status.Queued) > 0 {
		lines = append(lines, fmt.Sprintf("⏳ %d queued. %s", len(status.Queued), render.Words(status.WaitingFor)))
	}
	for _, queued := range status.Queued[:min(len(status.Queued), maxListed)] {
		line := fmt.Sprintf("- %s, sent <t:%d:R>", whoAndWhere(queued), queued.SentAt.Unix())
		lines = append(lines, line)
	}
	if more := len(status.Queued) - maxListed; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return strings.Join(lines, "\n")
}

func whoAndWhere(message store.Message) string {
	if message.ChannelID == store.NoChannel {
		return notice.Code(message.Author.Name)
	}
	return fmt.Sprintf("%s in <#%s>", notice.Code(message.Author.Name), message.ChannelID)
}

// describeOptions has a line for each thing that sets the conversation apart from the agent's others.
func describeOptions(status orchestrator.Status) (text string) {
	if status.Options.Model != "" {
		text += "Model here: " + describeChoice(status.Options.Model) + ". `/model default` goes back to the agent's.\n"
	}
	if status.Options.Effort != "" {
		text += "Effort here: " + describeChoice(status.Options.Effort) + ". `/effort default` goes back.\n"
	}
	if status.Options.PlanID != 0 {
		text += "Plan mode: a plan waits for **Approve**.\n"
	} else if status.Options.Mode == store.Planning {
		text += "Plan mode: the next answer here will have **Approve**.\n"
	}
	return text
}

func describeContext(session store.Session) string {
	switch {
	case session.EngineID == "":
		return "Context: no session yet."
	case session.ContextUsed == 0 || session.ContextSize == 0:
		return "Context: not measured yet."
	default:
		return fmt.Sprintf("Context: %d%% full, %dk of %dk tokens.",
			100*session.ContextUsed/session.ContextSize, session.ContextUsed/1000, session.ContextSize/1000)
	}
}
