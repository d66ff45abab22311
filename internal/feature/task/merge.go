package task

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// A merge holds a slot while it waits for the agent's tree, and the run there may need that slot. So it waits in short spells.
	treeWait, treePause = 5 * time.Second, 5 * time.Second
	maxConflictsTold    = 100

	resolveMarkers = "Your task could not be merged, because it conflicts with work in the agent's own tree. That work is now half merged " +
		"into your folder. Resolve the conflicts in these files, keep the intent of both sides, and leave no conflict marker. You need not commit. " +
		"Then say what you chose, and that Merge can be pressed again."
	oneSidedNote = " (has no markers: it is binary, or one side deleted or moved it, so the folder holds one side only; decide which to keep)"
	resolveNames = "Your task could not be merged, because the workspace's top folder has other files with these names, and a merge overwrites " +
		"none. Read those, and move the work in yours to names that are free there, so that your folder no longer has these names. " +
		"Then say what you chose, and that Merge can be pressed again."
)

// A mergeResult has either conflicts, or what was merged.
type mergeResult struct {
	conflicts []string
	// request asks the agent to resolve them.
	request string
	// oneSided are the conflicts whose files hold one side only. If no others are left, consent lets a merge take them.
	oneSided []string
	consent  string
	merged   []string
	into     notice.Notice
}

// merge ends the task, unless it has a conflict or keeps something that a merge does not take.
func (s *Service) merge(ctx context.Context, run *orchestrator.Run) (content store.Content, err error) {
	if _, err := s.prepare(ctx, run.Agent, run.Task); err != nil {
		return content, err
	}
	var result mergeResult
	var began bool
	waiting, cancel := context.WithTimeout(ctx, treeWait)
	defer cancel()
	err = s.orch.WithLock(waiting, run.Agent, func() (err error) {
		began = true
		// Git must see the files of one moment.
		defer s.orch.PauseServers(run.Task.Tree())()
		if err := s.checkSeen(ctx, run); err != nil {
			return err
		}
		ctx := context.WithoutCancel(ctx) // Half a merge is worse than a late stop.
		content.Buttons, err = s.opts.Checkpoints.Record(ctx, run, func() (err error) {
			if run.Task.Branch == "" {
				result, err = s.moveFiles(ctx, run)
			} else {
				result, err = s.mergeBranch(ctx, run)
			}
			return err
		})
		return err
	})
	switch {
	case !began && ctx.Err() == nil:
		return content, orchestrator.Delay{Until: time.Now().Add(treePause), Reason: notice.New("The merge waits for the work in the agent's own tree to end.")}
	case err != nil:
		return content, err
	case len(result.conflicts) > 0:
		return s.handOver(ctx, run, result)
	case result.consent != "":
		return s.askAboutOneSided(run, result), nil
	}

	content.Notice = notice.New("🔀 %s merged this task into %s: %s.", notice.Text(run.Message.Author.Name), result.into, s.named(result.merged))
	if len(result.merged) == 0 {
		content.Notice = notice.New("🔀 No file was left to merge into %s.", result.into)
	}
	ctx = context.WithoutCancel(ctx)
	switch left, err := s.survey(ctx, run.Agent, run.Task, ""); {
	case err != nil:
		run.Log.Warn("cannot check what a merge left in its task", "error", err)
		content.Text, content.Buttons = "The task stays open, since I could not check what is left in it.", append(content.Buttons, buttons(run.Task)...)
	case !left.isEmpty():
		content.Notice = notice.New("%s\nThe task stays open, since a merge takes no instructions for the agent, and nothing that git leaves out.\n%s", content.Notice, left.notice())
		content.Buttons = append(content.Buttons, left.discardButton(run.Task))
	default:
		content.Notice = notice.Join("\n", content.Notice, hasEnded)
		return content, s.remove(ctx, run.Agent, run.Task, store.TaskEnded)
	}
	return content, nil
}

func (s *Service) mergeBranch(ctx context.Context, run *orchestrator.Run) (result mergeResult, err error) {
	task, again := run.Task, ""
	if run.Message.Attempts > 1 {
		again = "again"
	}
	found := findings{"unlinked": {"."}}
	if s.hasRepository(run.Agent, task) {
		consent, _ := mergeTerms(run)
		found, err = s.git(ctx, run.Agent, task, "merge", "Finish the task "+task.Name, again, consent)
	}
	channel := notice.New("the agent's own conversation")
	if run.Agent.ChannelID != store.NoChannel {
		channel = notice.Channel(run.Agent.ChannelID)
	}
	var why notice.Notice
	switch {
	case err != nil:
		return result, err
	case found["unlinked"] != nil:
		why = notice.New("the task's folder is no longer a worktree of %s. Its files are still in %s.", notice.Code(task.Project), notice.Code(task.Folder()))
	case found["task-amid"] != nil:
		why = notice.New("the task is in the middle of a rebase or a like command. Ask the agent here to finish that.")
	case found["agent-amid"] != nil:
		why = notice.New("the agent's own tree is in the middle of a merge, a rebase or a like command. Ask it in %s to finish that.", channel)
	case found["filtered"] != nil:
		why = notice.New("%s need one of the repository's own git filters, which DisClaw does not run. Ask the agent to commit here, and then in %s to merge %s.",
			s.named(found["filtered"]), channel, notice.Code(task.Branch))
	case found["blocked"] != nil:
		why = notice.New("the agent's own tree has uncommitted work in %s, which the task changes too. Ask it in %s to commit or stash that, and press Merge again.",
			s.named(found["blocked"]), channel)
	default:
		into := notice.New("%s of %s", s.named(found["into"]), notice.Code(task.Project))
		return mergeResult{
			conflicts: found["conflict"], request: resolveMarkers, oneSided: found["one-sided"], consent: strings.Join(found["consent"], ""),
			merged: found["merged"], into: into,
		}, nil
	}
	return result, notice.New("Nothing was merged: %s", why)
}

func (s *Service) moveFiles(ctx context.Context, run *orchestrator.Run) (mergeResult, error) {
	held, err := s.opts.Instructions(ctx, run)
	if err != nil {
		return mergeResult{}, err
	}
	held = append(held, ".git", ".disclaw", store.TasksFolder, workspace.Inbox, workspace.SetAsideFolder)
	move, err := s.opts.Workspaces.MoveToTop(ctx, run.Agent.Name, run.Task.Folder(), held)
	return mergeResult{conflicts: move.Taken, request: resolveNames, merged: move.Moved, into: notice.New("the agent's folder")}, err
}

func (s *Service) askAboutOneSided(run *orchestrator.Run, result mergeResult) store.Content {
	_, seen := mergeTerms(run)
	return store.Content{
		Notice: notice.New("Nothing was merged yet. Both sides changed %s, and the task's folder holds only one side of each. "+
			"Merge them as they are there, and drop the other side's change? If not, tell the agent what to keep.", s.named(result.oneSided)),
		Buttons: []store.Button{{Label: "Merge anyway", Action: fmt.Sprintf("%s:%d:%s:%s", mergeVerb, run.Task.ID, result.consent, seen), Style: store.Danger}},
	}
}

// handOver gives the conflicts to the agent, as a message of the person who asked for the merge.
func (s *Service) handOver(ctx context.Context, run *orchestrator.Run, result mergeResult) (store.Content, error) {
	m := run.Message
	said := notice.New("Nothing was merged yet: the task conflicts with the agent's own tree in %s.", s.named(result.conflicts))
	text := result.request
	for _, name := range result.conflicts[:min(len(result.conflicts), maxConflictsTold)] {
		text += fmt.Sprintf("\n- %.200q", name)
		if slices.Contains(result.oneSided, name) {
			text += oneSidedNote
		}
	}
	if more := len(result.conflicts) - maxConflictsTold; more > 0 {
		text += fmt.Sprintf("\n- and %d more", more)
	}
	err := s.orch.Submit(ctx, orchestrator.Message{
		SourceID: m.SourceID + ":conflict", Origin: store.FromCommand, IsFollowUp: true, Text: text,
		Agent: run.Agent.Name, ChannelID: m.ChannelID, ChannelName: m.ChannelName, Conversation: m.Conversation, From: m.Author,
	})
	if err != nil {
		return store.Content{}, fmt.Errorf("%w: %w", notice.New("%s I could not ask the agent to resolve that. %s", said, orchestrator.Explain(err)), err)
	}
	return store.Content{Notice: notice.New("%s I have asked the agent to resolve that. Press Merge again once it has.", said)}, nil
}
